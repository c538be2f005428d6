// Draws one page of hits.

import { el } from "./dom.js";
import { date, kindOf, number, place, splitPath } from "./format.js";
import { locations } from "./locations.js";
import * as route from "./route.js";

export const PAGE_SIZE = 10;

/** Marks a step in history as "opened from the hits", so that closing the document can go back. */
export const FROM_HITS = "from-hits";

export function hitList(result, state) {
  return [el("ol.hits", result.hits.map(hit)), pager(result.total, state.page)];
}

/** A path with its folder fainter than its name. */
export function title(path) {
  const { folder, name } = splitPath(path);
  return [el("bdi.folder", folder), el("bdi.name", name)];
}

function hit(found) {
  const open = (at) => route.link({ doc: found.id, at }, { note: FROM_HITS });
  return el("li.hit",
    badge(found.path),
    el("div.body",
      el("div.heading",
        el("h3", el("a.open", open(found.snippets[0]?.offset ?? 0), title(found.path))),
        el("bdi.tag", { title: "Group" }, found.group),
        found.modified && el("time.muted", { dateTime: found.modified, title: "Last changed" }, date(found.modified)),
      ),
      locations(found.locations),
      found.snippets.map((snippet) =>
        el("a.snippet", { ...open(snippet.offset), tabIndex: -1 },
          el("span.passage", { dir: "auto" }, snippet.parts.map((part) => (part.match ? el("mark", part.text) : part.text))),
          el("span.place", place(found.unit, snippet)),
        )),
    ));
}

function badge(path) {
  const { extension } = splitPath(path);
  return el(`span.badge.${kindOf(path)}`, { ariaHidden: "true" }, extension && extension.length <= 4 ? extension : "file");
}

function pager(total, page) {
  if (total <= PAGE_SIZE) return null;
  const first = (page - 1) * PAGE_SIZE + 1;
  const last = Math.min(total, page * PAGE_SIZE);
  const step = (id, label, to, possible) => el("a.button", possible ? { id, ...route.link({ page: to }) } : { id }, label);
  return el("nav.pager", { ariaLabel: "Pages" },
    step("previous-page", "← Previous", page - 1, page > 1),
    el("span.muted", `${number(first)}–${number(last)} of ${number(total)}`),
    step("next-page", "Next →", page + 1, last < total));
}
