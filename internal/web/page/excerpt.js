// The stretch of a document that is on the page. It grows at the end that the reader nears and
// shrinks at the other, so a 50 MB file costs the browser no more than a short one.

import { chunkOf } from "./chunk.js";
import { fill } from "./dom.js";

const CHUNK_BYTES = 24 << 10;
const MAX_CHUNKS = 4;
/** Text shown before a place. Too short to hold more matches than one answer may. */
const LEAD_BYTES = 4 << 10;
/** How near the reader comes to an end, in screens, before more is read. */
const NEAR = 1;

export class Excerpt {
  #scroller;
  #container;
  #read;
  #chunks = [];
  #size = 0;

  /** read(params) fetches a window of the document. */
  constructor(scroller, container, read) {
    this.#scroller = scroller;
    this.#container = container;
    this.#read = read;
  }

  /** Shows the text around a byte offset, and returns the window that holds it. */
  async showOffset(offset) {
    const window = await this.#replace({ offset: Math.max(0, offset - LEAD_BYTES) });
    const fraction = (offset - window.offset) / Math.max(1, window.end - window.offset);
    this.#scroller.scrollTop = fraction * this.#scroller.scrollHeight;
    return window;
  }

  /** Scrolls to the match with that number, makes it the current one, and returns it. */
  async showMatch(number) {
    if (!this.#find(number)) await this.#replace({ match: number });
    const { match, mark } = this.#find(number);
    this.#container.querySelector("mark.current")?.classList.remove("current");
    mark.classList.add("current");
    mark.scrollIntoView({ block: "center" });
    return match;
  }

  /**
   * If the reader has scrolled away from the current match, the number of the next (1) or previous
   * (-1) one from there, which may be one past either end. Otherwise, or with none to go by, undefined.
   */
  matchFromScreen(direction) {
    const { top, bottom } = this.#scroller.getBoundingClientRect();
    const current = this.#container.querySelector("mark.current")?.getBoundingClientRect();
    const marks = this.#chunks.flatMap((chunk) => [...chunk.marks.values()]);
    if (marks.length === 0 || (current?.bottom > top && current.top < bottom)) return undefined;
    const edge = direction > 0 ? top : bottom;
    const above = marks.filter(({ mark }) => mark.getBoundingClientRect().top < edge).length;
    return marks[0].match.number + above - (direction > 0 ? 0 : 1);
  }

  /** Reads on if the reader is near an end of the excerpt. */
  async extend() {
    const { scrollTop, scrollHeight, clientHeight } = this.#scroller;
    const near = NEAR * clientHeight;
    if (scrollHeight - scrollTop - clientHeight < near && this.#chunks.at(-1).end < this.#size) await this.#append();
    if (scrollTop < near && this.#chunks[0].offset > 0) await this.#prepend();
  }

  /** Roughly how far into the whole text the reader is, from 0 to 1. */
  position() {
    const { scrollTop, scrollHeight, clientHeight } = this.#scroller;
    const [start, end] = [this.#chunks[0].offset, this.#chunks.at(-1).end];
    return (start + ((end - start) * scrollTop) / Math.max(1, scrollHeight - clientHeight)) / Math.max(1, this.#size);
  }

  #find(number) {
    return this.#chunks.find((chunk) => chunk.marks.has(number))?.marks.get(number);
  }

  async #replace(params) {
    const window = await this.#read({ ...params, length: CHUNK_BYTES });
    this.#size = window.size;
    this.#chunks = [chunkOf(window)];
    fill(this.#container, this.#chunks[0].element);
    return window;
  }

  async #append() {
    const last = this.#chunks.at(-1);
    const chunk = chunkOf(await this.#read({ offset: last.end, length: CHUNK_BYTES }));
    this.#chunks.push(chunk);
    this.#container.append(chunk.element);
    this.#keepingPlace(() => {
      while (this.#chunks.length > MAX_CHUNKS) this.#chunks.shift().element.remove();
    });
  }

  async #prepend() {
    const until = this.#chunks[0].offset;
    const earlier = [];
    // A window ends early at a character's edge or where matches are dense, so one may not be enough.
    for (let offset = Math.max(0, until - CHUNK_BYTES); offset < until; offset = earlier.at(-1).end) {
      earlier.push(chunkOf(await this.#read({ offset, length: until - offset + 4 }), until));
    }
    this.#chunks.unshift(...earlier);
    this.#keepingPlace(() => this.#container.prepend(...earlier.map((chunk) => chunk.element)));
    while (this.#chunks.length > Math.max(MAX_CHUNKS, earlier.length + 2)) this.#chunks.pop().element.remove();
  }

  /** Makes a change above the reader without moving what is on the screen. */
  #keepingPlace(change) {
    const below = this.#scroller.scrollHeight - this.#scroller.scrollTop;
    change();
    this.#scroller.scrollTop = this.#scroller.scrollHeight - below;
  }
}
