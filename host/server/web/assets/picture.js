// A picture of a cited page with the cited words boxed, and the controls that turn and zoom it.

import * as api from "./api.js";
import { button, element, messageOf, notice } from "./dom.js";

/** Multiples of the panel's width. */
const ZOOMS = [1, 1.5, 2, 3];

export class PageView {
  #image = element("img");
  #boxes = element("div");
  #sheet = element("div", { className: "page" }, [this.#image, this.#boxes]);
  node = element("div", { className: "pages" });
  #label = element("span", { className: "quiet", ariaLive: "polite" });
  #previous = button("‹", () => this.#turn(-1), { ariaLabel: "Previous page" });
  #next = button("›", () => this.#turn(1), { ariaLabel: "Next page" });
  #smaller = button("−", () => this.#zoomBy(-1), { ariaLabel: "Zoom out" });
  #larger = button("+", () => this.#zoomBy(1), { ariaLabel: "Zoom in" });
  controls = element("span", { className: "bar" }, [
    this.#previous,
    this.#label,
    this.#next,
    this.#smaller,
    this.#larger,
  ]);
  #zoom = 0;
  /** Counts the requests, so that a slow one cannot replace a later one. */
  #requests = 0;
  #fetch;
  #original;
  #cited;
  #page;

  /** @param {string} session @param {number} number @param {Original} original @param {number} page The cited one. */
  constructor(session, number, original, page) {
    /** @param {number} wanted @param {"normal" | "high"} detail */
    this.#fetch = (wanted, detail) => api.picture(session, number, wanted, detail);
    this.#original = original;
    this.#cited = this.#page = page;
  }

  /** Draws the page, and throws if that cannot be done. */
  async load() {
    const request = ++this.#requests;
    const page = this.#page;
    this.#drawControls();
    this.node.ariaBusy = "true";
    try {
      const picture = await this.#fetch(page, ZOOMS[this.#zoom] > 1.5 ? "high" : "normal");
      if (request !== this.#requests) return;
      this.release();
      this.#image.src = URL.createObjectURL(picture);
      this.#image.alt = `Page ${page} of ${this.#original.name}`;
      await this.#image.decode();
      this.#boxes.replaceChildren(...(page === this.#cited ? this.#original.boxes.map(box) : []));
      if (!this.#sheet.parentNode) this.node.replaceChildren(this.#sheet);
    } catch (error) {
      if (request === this.#requests) throw error;
    } finally {
      if (request === this.#requests) this.node.ariaBusy = null;
    }
  }

  /** Scrolls to the boxes, or else to the top. */
  reveal() {
    const first = this.#boxes.firstElementChild;
    if (first) first.scrollIntoView({ block: "center", inline: "center" });
    else this.node.parentElement?.scrollTo({ top: 0 });
  }

  release() {
    URL.revokeObjectURL(this.#image.src);
  }

  get #last() {
    return this.#original.pages ?? this.#cited;
  }

  /** @param {number} step */
  async #turn(step) {
    if (this.#page + step < 1 || this.#page + step > this.#last) return;
    this.#page += step;
    await this.load().catch((error) => this.node.replaceChildren(notice("bad", messageOf(error))));
    this.reveal();
  }

  /** @param {number} step */
  async #zoomBy(step) {
    if (!ZOOMS[this.#zoom + step]) return;
    this.#zoom += step;
    this.#sheet.style.width = `${ZOOMS[this.#zoom] * 100}%`;
    if (this.#page === this.#cited) this.reveal();
    // If a sharper picture cannot be had, the one that is shown will do.
    await this.load().catch(() => undefined);
  }

  /** A button that is truly disabled would drop the keyboard's focus. */
  #drawControls() {
    this.#label.textContent = `${this.#page} of ${this.#last}`;
    this.#previous.ariaDisabled = String(this.#page === 1);
    this.#next.ariaDisabled = String(this.#page === this.#last);
    this.#smaller.ariaDisabled = String(this.#zoom === 0);
    this.#larger.ariaDisabled = String(this.#zoom === ZOOMS.length - 1);
  }
}

/** @param {Box} sides */
function box([left, top, right, bottom]) {
  const node = element("div", { className: "box" });
  node.style.inset = [top, 1 - right, 1 - bottom, left].map((side) => `${side * 100}%`).join(" ");
  return node;
}
