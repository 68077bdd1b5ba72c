// A line chart, with a cursor that the pointer and the arrow keys move.

import { fill, html, svg } from "#dom";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [350, 168, 54, 340, 8, 146];

/**
 * @typedef {object} Plot
 * @property {number[]} xs In rising order.
 * @property {{label: string, colour: string, ys: number[]}[]} series The first is the largest, and is shaded.
 * @property {number} mark The position in `xs` at which the cursor rests.
 * @property {(y: number) => string} round
 * @property {number} base The factor between the units of `round`.
 * @property {(position: number) => string} describe
 * @property {(position: number) => void} pick
 */

/**
 * Round numbers from 0 that reach the largest value.
 * @param {number} largest
 * @param {number} base
 * @param {number} most The most steps between them.
 */
function ticks(largest, base, most) {
  const rough = Math.max(largest / most, 1);
  const unit = base ** Math.floor(Math.log(rough) / Math.log(base));
  const multiples = base === 1024 ? [1, 2, 4, 8, 16, 32, 64, 128, 256, 512] : [1, 2, 5, 10, 20, 50, 100, 200, 500];
  const step = unit * (multiples.find((multiple) => multiple * unit >= rough) ?? base);
  return Array.from({ length: Math.max(Math.ceil(largest / step), 1) + 1 }, (_, tick) => tick * step);
}

/**
 * The line through some points. Of those that share a pixel, the highest stands for all.
 * @param {number[]} xs
 * @param {number[]} ys
 */
function trace(xs, ys) {
  /** @type {Map<number, number>} */
  const columns = new Map();
  xs.forEach((x, position) => {
    columns.set(Math.round(x), Math.min(ys[position], columns.get(Math.round(x)) ?? BOTTOM));
  });
  const isDense = columns.size < xs.length;
  const points = isDense ? [...columns] : xs.map((x, position) => [x, ys[position]]);
  return `M${points.map(([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`).join("L")}`;
}

/**
 * The layers of a plot, and where its points lie.
 * @param {Plot} plot
 */
function draw({ xs, series, round, base }) {
  const last = Math.max(xs[xs.length - 1], 1);
  const highest = series[0].ys.reduce((a, b) => Math.max(a, b));
  const levels = ticks(highest, base, 5);
  /** @param {number} x */
  const across = (x) => LEFT + ((RIGHT - LEFT) * x) / last;
  /** @param {number} y */
  const up = (y) => BOTTOM - ((BOTTOM - TOP) * y) / levels[levels.length - 1];
  const columns = xs.map(across);
  const lines = series.map(({ ys }) => trace(columns, ys.map(up)));
  const layers = [
    ...levels.flatMap((y) => [
      svg("line", { class: "grid", x1: LEFT, x2: RIGHT, y1: up(y), y2: up(y) }),
      svg("text", { x: LEFT - 7, y: up(y) + 3.5, "text-anchor": "end" }, round(y)),
    ]),
    ...ticks(last, 1000, last < 1e5 ? 6 : 3)
      .filter((x) => x <= last)
      .map((x) => svg("text", { x: across(x), y: HEIGHT - 6, "text-anchor": "middle" }, String(x))),
    svg("path", { class: `area ${series[0].colour}`, d: `${lines[0]}V${BOTTOM}H${columns[0]}Z` }),
    ...series.map(({ colour }, line) => svg("path", { class: `line ${colour}`, d: lines[line] })).reverse(),
  ];
  return { layers, columns, rows: series[0].ys.map(up) };
}

export class Chart {
  /** @type {{plot: Plot, columns: number[], rows: number[]} | undefined} */
  #shown;
  #position = 0;
  #cursor = svg("g", { class: "cursor" });
  #caption = html("figcaption");

  /**
   * @param {HTMLElement} container
   * @param {string} label
   */
  constructor(container, label) {
    const attributes = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, tabindex: 0, role: "slider", "aria-label": label };
    this.drawing = svg("svg", { class: "chart", ...attributes });
    container.append(this.drawing, this.#caption);
    this.drawing.addEventListener("pointermove", (event) => this.#follow(event));
    this.drawing.addEventListener("pointerleave", () => this.#move(this.#shown?.plot.mark ?? 0));
    // A click has its place in whole pixels, which may be that of another point than the cursor shows.
    this.drawing.addEventListener("pointerdown", (event) => this.#follow(event));
    this.drawing.addEventListener("pointerup", (event) => event.button === 0 && this.#shown?.plot.pick(this.#position));
    this.drawing.addEventListener("keydown", (event) => this.#press(event));
  }

  /** @param {Plot | string} plot Or why there is none. */
  show(plot) {
    if (typeof plot === "string") {
      this.#shown = undefined;
      this.drawing.ariaValueText = plot;
      fill(this.drawing);
      fill(this.#caption, `No plot: ${plot}`);
      return;
    }
    const { layers, ...places } = draw(plot);
    this.#shown = { plot, ...places };
    fill(this.drawing, layers, this.#cursor);
    this.#move(plot.mark);
  }

  /** @param {PointerEvent} event */
  #follow(event) {
    const { left, width } = this.drawing.getBoundingClientRect();
    const x = ((event.clientX - left) * WIDTH) / width;
    const distances = this.#shown?.columns.map((column) => Math.abs(column - x)) ?? [];
    this.#move(distances.reduce((best, distance, position) => (distance < distances[best] ? position : best), 0));
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const length = this.#shown?.columns.length ?? 0;
    const page = Math.ceil(length / 16);
    /** @type {Record<string, number>} */
    const steps = { ArrowLeft: -1, ArrowRight: 1, PageDown: -page, PageUp: page, Home: -length, End: length };
    if (event.key === "Enter") this.#shown?.plot.pick(this.#position);
    else if (event.key in steps) this.#move(this.#position + steps[event.key]);
    else return;
    event.preventDefault();
  }

  /** @param {number} wanted */
  #move(wanted) {
    if (!this.#shown) return;
    const { plot, columns, rows } = this.#shown;
    const position = Math.max(0, Math.min(wanted, columns.length - 1));
    const [x, y] = [columns[position], rows[position]];
    this.#position = position;
    fill(this.#cursor, svg("line", { x1: x, x2: x, y1: TOP, y2: BOTTOM }), svg("circle", { cx: x, cy: y, r: 3.5 }));
    const readings = plot.series.map(({ label, colour, ys }) =>
      html("span", { class: `key ${colour}` }, `${label} `, html("b", {}, plot.round(ys[position]))),
    );
    fill(this.#caption, html("p", {}, plot.describe(position)), readings);
    this.drawing.ariaValueNow = String(plot.xs[position]);
    this.drawing.ariaValueText = `${plot.describe(position)}: ${plot.round(plot.series[0].ys[position])}`;
  }
}
