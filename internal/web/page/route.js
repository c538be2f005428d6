// The URL is the page's state, so that links, reloads and Back all work.

const DEFAULTS = { view: "search", q: "", stem: false, page: 1, doc: "", at: 0 };

let listener = () => {};

export function current() {
  const params = new URLSearchParams(location.search);
  const whole = (name) => Math.max(DEFAULTS[name], parseInt(params.get(name), 10) || 0);
  return {
    view: params.get("view") === "cluster" ? "cluster" : "search",
    q: params.get("q") ?? "",
    stem: params.get("stem") === "true",
    page: whole("page"),
    doc: params.get("doc") ?? "",
    at: whole("at"),
  };
}

export function href(changes) {
  const entries = Object.entries({ ...current(), ...changes }).filter(([name, value]) => value !== DEFAULTS[name]);
  return entries.length ? `/?${new URLSearchParams(entries)}` : "/";
}

/** Changes the state. With replace, Back skips the state that is left. */
export function go(changes, { replace = false, note = null } = {}) {
  const url = href(changes);
  if (replace || url === href({})) history.replaceState(note, "", url);
  else history.pushState(note, "", url);
  listener(current());
}

export const searchFor = (q, options) => go({ view: "search", q, page: 1, doc: "", at: 0 }, options);

/** Properties for a link that changes the state in place, yet still opens in a new tab. */
export function link(changes, options) {
  return {
    href: href(changes),
    onclick(event) {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      go(changes, options);
    },
  };
}

export function follow(onChange) {
  listener = onChange;
  addEventListener("popstate", () => listener(current()));
  listener(current());
}
