// Draws the counts by group and file type. A click writes the filter into the query, or takes it
// out again, so the query is always the whole truth.

import { el, icon } from "./dom.js";
import { number } from "./format.js";
import * as route from "./route.js";

const SHOWN_AT_FIRST = 8;

export function facets(counts, query) {
  if (!counts?.groups.length) return null;
  return [
    section("Group", "group", counts.groups, query),
    section("File type", "ext", counts.extensions, query),
  ];
}

function section(heading, filter, counts, query) {
  const rows = counts.map((count) => row(filter, count, query));
  const rest = rows.splice(SHOWN_AT_FIRST);
  return el("section", el("h2", heading), rows, rest.length > 0 && el("details", el("summary", `${rest.length} more`), rest));
}

function row(filter, { value, count }, query) {
  const total = el("span.count", number(count));
  // The query language has no way to write these two.
  if (value === "" || value.includes('"')) return el("div.facet.muted", el("bdi", value || "none"), total);

  const term = /^[\p{L}\p{N}._-]+$/u.test(value) ? `${filter}:${value}` : `${filter}:"${value}"`;
  const padded = ` ${query.trim()} `;
  const without = padded.replace(` ${term} `, " ");
  // Beside an operator, the term is part of an expression that would break without it.
  const active = without !== padded && ![`OR ${term} `, ` ${term} OR `, `NOT ${term} `, `AND ${term} `, ` ${term} AND `].some((s) => padded.includes(s));
  return el("button.facet", {
    id: `facet-${term}`,
    type: "button",
    ariaPressed: String(active),
    onclick: () => route.searchFor((active ? without : padded + term).trim()),
  }, el("bdi", value), total, active && icon("close"));
}
