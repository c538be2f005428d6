// Shows the document that the URL names, and steps through its matches.

import * as api from "./api.js";
import { byId, el, fill, notice } from "./dom.js";
import { Excerpt } from "./excerpt.js";
import { kindOf, number, place, plural, sentence, size } from "./format.js";
import { FROM_HITS, title } from "./hits.js";
import { locations } from "./locations.js";
import * as route from "./route.js";

const dialog = byId("viewer");
const slider = byId("viewer-position");

/** The open document: its excerpt, facts, current match and queue of moves. */
let open = null;

byId("viewer-close").onclick = () => dialog.close();
dialog.onmousedown = (event) => event.target === dialog && dialog.close(); // only the backdrop is the dialog itself
dialog.onclose = () => {
  if (dialog.open || !route.current().doc) return;
  if (history.state === FROM_HITS) history.back();
  else route.go({ doc: "", at: 0 }, { replace: true });
};
byId("next-match").onclick = () => enqueue((doc) => step(doc, 1));
byId("previous-match").onclick = () => enqueue((doc) => step(doc, -1));
slider.onchange = () => {
  const fraction = slider.value / slider.max;
  enqueue((doc) => doc.excerpt.showOffset(Math.floor(fraction * doc.facts.size)));
};
byId("viewer-scroll").onscroll = () => {
  if (!open?.facts || open.extending) return;
  open.extending = true;
  enqueue((doc) => {
    doc.extending = false;
    return doc.excerpt.extend();
  });
};

export function showDocument({ doc: id, at, q, stem }) {
  const key = id && JSON.stringify([id, at, q, stem]);
  if (key === (open?.key ?? "")) return;
  open?.abort.abort();
  open = null;
  for (const part of ["title", "locations", "place", "size", "problem", "text"]) fill(byId(`viewer-${part}`));
  if (!id) return dialog.close();

  const abort = new AbortController();
  const read = (params) => api.get(`/api/documents/${encodeURIComponent(id)}`, { q: q.trim(), stem, ...params }, abort.signal);
  open = { key, abort, excerpt: new Excerpt(byId("viewer-scroll"), byId("viewer-text"), read), queue: Promise.resolve() };
  byId("next-match").disabled = byId("previous-match").disabled = slider.hidden = true;
  fill(byId("viewer-title"), el("span.muted", "Opening…"));
  if (!dialog.open) dialog.showModal();
  enqueue((doc) => begin(doc, at));
}

/** Moves run one after another, since each starts from where the last one ended. */
function enqueue(move) {
  const doc = open;
  if (!doc) return;
  doc.queue = doc.queue.then(async () => {
    if (doc !== open) return;
    try {
      await move(doc);
      fill(byId("viewer-problem"));
      if (!slider.matches(":active, :focus-visible")) slider.value = slider.max * doc.excerpt.position();
    } catch (error) {
      if (doc !== open) return;
      if (!doc.facts) fill(byId("viewer-title"), "This document cannot be opened");
      fill(byId("viewer-problem"), notice("bad", el("p", sentence(error.message))));
    }
  });
}

async function begin(doc, at) {
  const facts = (doc.facts = await doc.excerpt.showOffset(at));
  byId("viewer-text").className = kindOf(facts.path);
  fill(byId("viewer-title"), title(facts.path));
  fill(byId("viewer-locations"), locations(facts.locations));
  fill(byId("viewer-size"), `${size(facts.size)} of text`);
  slider.hidden = facts.end - facts.offset === facts.size;
  byId("next-match").disabled = byId("previous-match").disabled = facts.total_matches === 0;
  if (facts.size === 0) fill(byId("viewer-text"), el("p.empty", "No text could be read from this file. It was found by its name."));
  const match = facts.matches.find(({ start }) => start >= at);
  if (match) await select(doc, match.number);
  else fill(byId("viewer-place"), facts.total_matches ? plural(facts.total_matches, "match", "matches") : "No matches in the text");
}

function step(doc, direction) {
  const total = doc.facts.total_matches;
  const wanted = doc.excerpt.matchFromScreen(direction) ?? (doc.match ?? (direction > 0 ? 0 : 1)) + direction;
  return select(doc, ((wanted - 1 + total) % total) + 1);
}

async function select(doc, wanted) {
  const match = await doc.excerpt.showMatch(wanted);
  doc.match = wanted;
  fill(byId("viewer-place"),
    el("strong", `Match ${number(wanted)} of ${number(doc.facts.total_matches)}`),
    el("span.muted", ` · ${place(doc.facts.unit, match)}`));
}
