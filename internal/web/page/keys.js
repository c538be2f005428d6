// The page's keyboard shortcuts. Each presses a control that the mouse can reach too.

import { byId } from "./dom.js";
import * as route from "./route.js";

const IN_VIEWER = { n: "next-match", p: "previous-match" };

export function listenForKeys() {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const action = byId("viewer").open ? viewerAction(event) : pageAction(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
}

function viewerAction({ key }) {
  return Object.hasOwn(IN_VIEWER, key) && (() => byId(IN_VIEWER[key]).click());
}

function pageAction({ key, target }) {
  const typing = target === byId("q");
  const searching = !byId("search").hidden;
  if (key === "ArrowDown" && searching) return stepThroughHits(target, 1);
  if (key === "ArrowUp" && searching && !typing) return stepThroughHits(target, -1);
  if (key === "?" && searching && !typing) return () => byId("help-button").click();
  if (key === "/" && !typing) return focusQuery;
  return null;
}

function focusQuery() {
  if (byId("search").hidden) route.go({ view: "search" });
  byId("q").focus();
  byId("q").select();
}

function stepThroughHits(from, step) {
  const hits = [...document.querySelectorAll(".hit")];
  const at = hits.indexOf(from.closest(".hit"));
  if (at < 0 && from !== byId("q")) return null; // elsewhere, the arrows scroll
  const to = hits[at + step];
  if (!to) return step < 0 && (() => byId("q").focus());
  return () => {
    to.querySelector(".open").focus({ preventScroll: true });
    to.scrollIntoView({ block: "nearest" });
  };
}
