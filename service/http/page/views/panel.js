// A part of the page that shows results, and is marked whenever its inputs have moved on.
import { byId } from "../shared/dom.js";

export class Panel {
  #node;
  #inputs;
  #shown = null;

  // `inputs` returns the present values of all that the panel's content depends on.
  constructor(id, inputs) {
    this.#node = byId(id);
    this.#node.tabIndex = -1;
    this.#inputs = inputs;
  }

  get isCurrent() {
    return this.#inputs().every((value, at) => this.#shown && value === this.#shown[at]);
  }

  markIfStale() {
    this.#node.classList.toggle("stale", !this.isCurrent);
    this.#node.setAttribute("aria-busy", !this.isCurrent);
  }

  forget() {
    this.#shown = null;
  }

  // A new element takes over the focus and the scroll position of the old one with its `data-key`.
  show(nodes) {
    const focused = document.activeElement;
    const hadFocus = this.#node.contains(focused);
    const before = focused.getBoundingClientRect();
    const scrolled = this.#keyed().map((node) => [
      node.dataset.key,
      node.scrollLeft,
      node.scrollTop,
    ]);

    this.#node.replaceChildren(...nodes.filter(Boolean));
    const successors = new Map(this.#keyed().map((node) => [node.dataset.key, node]));
    for (const [key, left, top] of scrolled)
      if (left || top) successors.get(key)?.scrollTo(left, top);
    const anchor = hadFocus ? successors.get(focused.dataset.key) : focused;
    if (hadFocus) (anchor ?? this.#node).focus({ preventScroll: true });

    // What the visitor is using stays in place on the screen when content above it changes height.
    if (anchor && anchor !== document.body && before.bottom > 0 && before.top < innerHeight) {
      scrollBy(0, anchor.getBoundingClientRect().top - before.top);
    }
    this.#shown = this.#inputs();
    this.markIfStale();
  }

  #keyed() {
    return [...this.#node.querySelectorAll("[data-key]")];
  }
}
