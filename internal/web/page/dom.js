// Builds elements. A string always becomes a text node, so nothing that a document, a file or a
// peer is called can become markup.

export const byId = (id) => document.getElementById(id);

/** el("p.muted", {title}, "text", child) makes an element. The properties may be left out. */
export function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  return fill(element, ...children);
}

/** Replaces an element's children, flattening lists and leaving out false, null and undefined. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** Fills an element as fill does, and keeps the keyboard on the child with the same id. */
export function refill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.id;
  fill(element, ...children);
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

export function icon(name) {
  const svg = "http://www.w3.org/2000/svg";
  const use = document.createElementNS(svg, "use");
  use.setAttribute("href", `#i-${name}`);
  const picture = document.createElementNS(svg, "svg");
  picture.classList.add("icon");
  picture.ariaHidden = "true";
  return fill(picture, use);
}

/** A boxed message. tone is "note", "warn" or "bad". */
export function notice(tone, ...children) {
  return el(`div.notice.${tone}`, icon(tone === "note" ? "info" : "warning"), el("div", ...children));
}

export function button(label, onclick, spec = "button") {
  return el(spec, { type: "button", onclick }, label);
}
