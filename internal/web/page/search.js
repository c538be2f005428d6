// Runs the search that the URL holds, and keeps the URL in step with typing.

import * as api from "./api.js";
import { byId, el, fill, refill } from "./dom.js";
import { facets } from "./facets.js";
import { duration, plural } from "./format.js";
import { hitList, PAGE_SIZE } from "./hits.js";
import { answerNotices, failure, malformed, noHits, welcome } from "./messages.js";
import * as route from "./route.js";

const TYPING_DELAY_MS = 70;
/** After a pause this long, more typing is a new step for Back. */
const NEW_STEP_MS = 2000;

const input = byId("q");
let typingTimer, lastTyped = -Infinity, lastTypedUrl;
let shown, running;

input.oninput = () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => {
    const replace = location.href === lastTypedUrl && performance.now() - lastTyped < NEW_STEP_MS;
    route.searchFor(input.value, { replace });
    [lastTyped, lastTypedUrl] = [performance.now(), location.href];
  }, TYPING_DELAY_MS);
};

byId("search-form").onsubmit = (event) => {
  event.preventDefault();
  lastTypedUrl = undefined;
  again();
};

byId("stem").onchange = (event) => route.go({ q: input.value, stem: event.target.checked, page: 1 });

byId("help-button").onclick = () => {
  byId("help").hidden = !byId("help").hidden;
  byId("help-button").ariaExpanded = String(!byId("help").hidden);
};

function again() {
  shown = undefined;
  if (input.value === route.current().q) route.go({});
  else route.searchFor(input.value);
}

export async function showSearch(state) {
  clearTimeout(typingTimer);
  if (input.value !== state.q) input.value = state.q;
  byId("stem").checked = state.stem;
  if (state.view !== "search") {
    shown = undefined; // the cluster may have changed by the time that we are back
    running?.abort();
    return;
  }
  const wanted = JSON.stringify([state.q, state.stem, state.page]);
  if (wanted === shown) return;
  shown = wanted;

  running?.abort();
  const { signal } = (running = new AbortController());
  if (!state.q.trim()) return draw({ results: welcome() });
  byId("answer").ariaBusy = "true";
  try {
    const params = { q: state.q, stem: state.stem, facets: true, limit: PAGE_SIZE, offset: (state.page - 1) * PAGE_SIZE };
    drawAnswer(await api.get("/api/search", params, signal), state);
  } catch (error) {
    if (signal.aborted) return;
    // A query is often malformed while it is typed, so nothing jumps: the last answer stays, faded.
    fill(byId("summary"), error.status === 400 && malformed(error, state.q));
    fill(byId("search-problem"), error.status !== 400 && failure(error, again));
    Object.assign(byId("answer"), { ariaBusy: null, inert: true });
  }
}

function drawAnswer(result, state) {
  if (result.total > 0 && result.hits.length === 0 && state.page > 1) {
    return route.go({ page: Math.min(state.page - 1, Math.ceil(result.total / PAGE_SIZE)) }, { replace: true });
  }
  draw({
    summary: [
      el("strong", plural(result.total, "document")),
      !result.complete && el("span.partial", " (incomplete)"),
      ` in ${duration(result.took_ms)} for `,
      el("code", { title: "The query as it was understood" }, result.query),
    ],
    notices: answerNotices(result, again),
    filters: facets(result.facets, state.q),
    results: result.total > 0 ? hitList(result, state) : noHits(result, state),
  });
}

function draw({ summary, notices, filters, results }) {
  fill(byId("search-problem"));
  fill(byId("summary"), summary);
  fill(byId("notices"), notices);
  refill(byId("facets"), filters);
  refill(byId("results"), results);
  Object.assign(byId("answer"), { ariaBusy: null, inert: false });
  scrollTo(0, 0);
}
