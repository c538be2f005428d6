// Keeps the picture of the cluster, and the light beside its tab, current.

import * as api from "./api.js";
import { byId, el, fill, notice, refill } from "./dom.js";
import { sentence } from "./format.js";
import { health, picture } from "./picture.js";

const WATCHED_MS = 1500;
const UNWATCHED_MS = 5000;
const SKIPPED_SHOWN = 100;
/** A browser has six connections to a host; silent members must not take them all. */
const STATUS_LANES = 3;

let cluster, drawn, timer, asking;
const statuses = new Map();

const watched = () => !byId("cluster").hidden;

document.addEventListener("visibilitychange", () => timer && poll());

export function showCluster({ view }) {
  if (view === "cluster" || !timer) poll();
  if (view !== "cluster") asking?.abort();
}

async function poll() {
  clearTimeout(timer);
  timer = setTimeout(poll, watched() ? WATCHED_MS : UNWATCHED_MS);
  if (document.hidden) return;
  try {
    cluster = await api.get("/api/cluster", {}, AbortSignal.timeout(UNWATCHED_MS));
  } catch (error) {
    const message = error instanceof api.ApiError ? sentence(error.message) : "This peer does not answer.";
    return showHealth({ tone: "bad", text: message }, notice("bad", el("p", message, " What is shown may be out of date.")));
  }
  showHealth(health(cluster));
  if (!watched()) return;
  draw();
  if (!asking) askMembers();
}

function showHealth({ tone, text }, problem) {
  Object.assign(byId("health"), { className: `dot ${tone}`, title: text, ariaLabel: text });
  if (problem?.textContent !== byId("cluster-problem").textContent) fill(byId("cluster-problem"), problem);
}

async function askMembers() {
  const { signal } = (asking = new AbortController());
  const waiting = cluster.members.filter(({ status }) => status === "alive").map(({ name }) => name);
  const lane = async () => {
    while (waiting.length > 0 && !signal.aborted) {
      const member = waiting.shift();
      try {
        const { progress, folders, skipped, skipped_total, problems } = await api.get("/api/status", { member, skipped: SKIPPED_SHOWN }, signal);
        statuses.set(member, { progress, folders, skipped, skipped_total, problems });
      } catch {
        statuses.delete(member); // its row still shows what gossip knows
      }
    }
  };
  await Promise.all(Array.from({ length: STATUS_LANES }, lane));
  asking = null;
  draw();
}

// Drawing only on a change leaves a selection, or a scrolled list, alone.
function draw() {
  const facts = JSON.stringify([cluster, [...statuses].sort()]);
  if (facts === drawn) return;
  drawn = facts;
  const opened = [...byId("picture").querySelectorAll("details[open] > summary")].map(({ id }) => id);
  refill(byId("picture"), picture(cluster, statuses));
  for (const id of opened) byId(id)?.parentElement.toggleAttribute("open", true);
}
