// What the search view says around the hits, or instead of them.

import { button, el, notice } from "./dom.js";
import { sentence, sliceName } from "./format.js";
import * as route from "./route.js";

export function welcome() {
  const tip = (example, meaning) => el("li.card", el("code", example), el("span.muted", meaning));
  return el("div.empty",
    el("h2", "Every machine’s documents, in one search"),
    el("p", "Hits appear as you type."),
    el("ul.tips",
      tip('"force majeure"', "an exact phrase"),
      tip("invoice ext:pdf -draft", "PDFs, without a word"),
      tip("indemn* after:2024-01-31", "any ending, recently changed")));
}

export function answerNotices(result, again) {
  return [
    !result.complete && incomplete(result.missing, again),
    result.warnings.length > 0 && notice("note", el("p", result.warnings.join(" · "), " · ", clusterLink("Details"))),
  ];
}

const clusterLink = (label) => el("a", route.link({ view: "cluster" }), label);

function incomplete(missing, again) {
  const banner = notice("warn",
    el("p", el("strong", "This answer is incomplete."), " Documents may be missing or out of date in:"),
    el("ul", missing.map(({ group, shard, reason }) => el("li", el("strong", el("bdi", sliceName(group, shard) || "the cluster")), `: ${reason}`))),
    el("p.actions", button("Search again", again), clusterLink("See the cluster")));
  banner.id = "incomplete";
  return banner;
}

export function noHits(result, state) {
  const offer = (query) => el("a", route.link({ q: query, page: 1 }), el("bdi", query));
  const typed = state.q.trim();
  const endsInWord = /(^|\s)[\p{L}\p{N}]{2,}$/u.test(typed);
  return el("div.empty",
    el("h2", result.complete ? "No document matches" : "No hits in the groups that answered"),
    result.suggestion && el("p.suggestion", "Did you mean ", offer(result.suggestion), "?"),
    el("p", "A document must hold every word, whole. ", endsInWord ? ["For any ending, try ", offer(`${typed}*`), "."] : "Try fewer words or filters."),
    !state.stem && el("p", el("a", route.link({ stem: true }), "Match other forms of the words")));
}

export function failure(error, again) {
  return notice("bad", el("p", sentence(error.message)), el("p.actions", button("Try again", again)));
}

export function malformed(error, query) {
  return el("span.malformed", sentence(error.message), " ", error.offset !== undefined && pointAt(query, error.offset));
}

function pointAt(query, offset) {
  const before = new TextDecoder().decode(new TextEncoder().encode(query).subarray(0, offset));
  const [fault = " ", ...after] = query.slice(before.length);
  return el("code.fault", before, el("mark", fault), after.join(""));
}
