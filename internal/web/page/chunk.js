// Draws one window of a document's text, with its matches marked and its pages ruled off.

import { el } from "./dom.js";
import { place } from "./format.js";

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** Returns the window's element, bounds, and marks by match number. Text from until on is left out. */
export function chunkOf(window, until = Infinity) {
  const bytes = encoder.encode(window.text); // the peer counts in bytes, and JavaScript does not
  const end = Math.min(window.end, until);
  const element = el("span");
  const marks = new Map();
  const pages = window.pages.filter(({ offset }) => offset >= window.offset && offset < end);
  let at = window.offset;

  const appendText = (parent, to) => {
    if (to <= at) return;
    parent.append(decoder.decode(bytes.subarray(at - window.offset, to - window.offset)));
    at = to;
  };
  const appendPages = (parent, to) => {
    while (pages[0]?.offset < to) {
      const { offset, number, name } = pages.shift();
      appendText(parent, offset);
      parent.append(el("span.page", place(window.unit, { page: number, page_name: name })));
    }
  };

  for (const match of window.matches.filter(({ start }) => start < end)) {
    appendPages(element, match.start + 1);
    appendText(element, match.start);
    const mark = element.appendChild(el("mark"));
    appendPages(mark, Math.min(match.end, end));
    appendText(mark, Math.min(match.end, end));
    const name = window.pages.find(({ number }) => number === match.page)?.name;
    marks.set(match.number, { match: { ...match, page_name: name }, mark });
  }
  appendPages(element, end);
  appendText(element, end);
  return { element, offset: window.offset, end, marks };
}
