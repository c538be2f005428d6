// Draws where a document's files are, each with a button that copies its path.

import { el, fill, icon } from "./dom.js";

const SHOWN_AT_FIRST = 2;
const CONFIRM_MS = 1500;

export function locations(all) {
  const list = el("ul.locations", all.slice(0, SHOWN_AT_FIRST).map(location));
  if (all.length > SHOWN_AT_FIRST) {
    const more = { type: "button", onclick: () => fill(list, all.map(location)) };
    list.append(el("li", el("button.quiet", more, `and ${all.length - SHOWN_AT_FIRST} more`)));
  }
  return list;
}

function location({ node, file, online }) {
  const path = el("bdi.file", file);
  return el("li",
    el("span.node", icon("machine"), el("bdi", node)),
    el("span.path", path, copyButton(path)),
    !online && el("span.tag.warn", { title: "That machine or its folder is away. This is the text that it last had." }, "offline"));
}

function copyButton(path) {
  const button = el("button.copy", { type: "button", title: "Copy the path", ariaLabel: "Copy the path" }, icon("copy"));
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(path.textContent);
      fill(button, icon("check"));
      setTimeout(() => fill(button, icon("copy")), CONFIRM_MS);
    } catch {
      getSelection().selectAllChildren(path); // the browser said no, so leave it one key away
    }
  };
  return button;
}
