// A list of any length, of which only the rows in view exist.

import { fill, html } from "#dom";

/** As `--row` in the styles. */
const ROW = 28;
const MARGIN = 4;

/** @template T */
export class Table {
  /** @type {T[]} */
  #items = [];
  #current = -1;
  #body = html("div", { class: "rows", role: "presentation" });

  /**
   * @param {HTMLElement} port The element that scrolls.
   * @param {(item: T) => Child[]} cells
   * @param {(item: T) => void} choose
   * @param {(item: T) => void} follow What Enter and a second click do.
   */
  constructor(port, cells, choose, follow) {
    this.port = port;
    this.cells = cells;
    this.choose = choose;
    this.follow = follow;
    port.append(this.#body);
    port.addEventListener("scroll", () => this.redraw());
    port.addEventListener("keydown", (event) => this.#press(event));
    new ResizeObserver(() => this.redraw()).observe(port);
  }

  /**
   * @param {T[]} items
   * @param {T | undefined} current
   */
  show(items, current) {
    this.#items = items;
    this.#current = current === undefined ? -1 : items.indexOf(current);
    this.#body.style.height = `${items.length * ROW}px`;
    this.redraw();
  }

  /** Scrolls as little as it takes to show the current row. */
  reveal() {
    if (this.#current < 0) return;
    const top = this.#current * ROW;
    this.port.scrollTop = Math.min(top, Math.max(this.port.scrollTop, top + ROW - this.port.clientHeight));
    this.redraw();
  }

  /** @param {number} position */
  go(position) {
    const item = this.#items.at(Math.max(0, Math.min(position, this.#items.length - 1)));
    if (item !== undefined) this.choose(item);
  }

  redraw() {
    const first = Math.max(Math.floor(this.port.scrollTop / ROW) - MARGIN, 0);
    const shown = this.#items.slice(first, first + Math.ceil(this.port.clientHeight / ROW) + 2 * MARGIN);
    const rows = shown.map((item, offset) => {
      const position = first + offset;
      const attributes = {
        id: `row-${position}`,
        class: "row",
        style: `top: ${position * ROW}px`,
        role: "option",
        "aria-selected": String(position === this.#current),
        "aria-posinset": position + 1,
        "aria-setsize": this.#items.length,
      };
      const row = html("div", attributes, this.cells(item));
      row.addEventListener("click", () => (position === this.#current ? this.follow(item) : this.choose(item)));
      return row;
    });
    fill(this.#body, rows);
    this.port.setAttribute("aria-activedescendant", rows[this.#current - first]?.id ?? "");
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const [page, all] = [Math.floor(this.port.clientHeight / ROW), this.#items.length];
    /** @type {Record<string, number>} */
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -all, End: all };
    if (event.key === "Enter" && this.#current >= 0) this.follow(this.#items[this.#current]);
    if (!(event.key in steps)) return;
    event.preventDefault();
    this.go(this.#current + steps[event.key]);
  }
}
