// The paths of the edges in one box, and the places of their labels.

import { isPort } from "#graph/figures";
import { labelOf } from "#graph/labels";

/** @import { Label } from "#graph/labels" */
/** @import { Shape } from "#graph/scene" */

const [LABEL_GAP, STUB, SOCKET_GAP] = [14, 8, 22];

/** @typedef {[number, number]} Spot */

/**
 * An edge. Each strand is a line from spot to spot, and one that ends on a closed figure has an arrow.
 * @typedef {{wire: Wire, strands: Spot[][], arrows: Spot[]}} Edge
 */

/** @typedef {Rect & {label: Label, values: Value[], isFaulty: boolean}} Tag A label in its place. */

/**
 * A box whose items have their places.
 * @typedef {object} Grid
 * @property {Shape[]} items
 * @property {number[]} rows By cell.
 * @property {number[]} middles By cell.
 * @property {number[]} tops By row.
 * @property {number[]} bottoms By row.
 * @property {Wire[][]} above By item, the wires that have a label there.
 * @property {Wire[][]} below
 */

/**
 * The width of the labels of some wires, side by side.
 * @param {Wire[]} wires
 */
export const widthOf = (wires) =>
  wires.reduce((sum, { values }) => sum + labelOf(values).width + LABEL_GAP, -LABEL_GAP);

/**
 * The room between an item and those labels. Several fan out, and need more.
 * @param {Wire[]} wires
 */
export const stubOf = (wires) => (wires.length > 1 ? 3 * STUB : STUB);

/**
 * The cells through which a wire passes the rows between its ends.
 * @param {Wire} wire
 * @param {number[]} rows
 */
export function laneOf({ source, targets, lane }, rows) {
  const length = Math.max(0, ...targets.map((target) => rows[target])) - rows[source] - 1;
  return Array.from({ length }, (_, step) => lane + step);
}

/**
 * The cell from which a wire comes into a row.
 * @param {Wire} wire
 * @param {number[]} rows
 * @param {number} row
 */
export const cellBefore = ({ source, lane }, rows, row) =>
  row === rows[source] + 1 ? source : lane + row - rows[source] - 2;

/**
 * Where each of the wires that enter an open box, or that leave it, crosses its frame.
 *
 * A series shows one member. Its input comes from the member before it, so that port has no wire of its own, and takes
 * that of the same port of another member.
 * @param {Shape} shape
 * @param {"entry" | "exit"} kind
 * @param {Wire[]} wires
 */
export function crossings({ figure, items, x }, kind, wires) {
  const [ports, places] = [
    items.filter((item) => item.figure.kind === kind),
    wires.map(() => /** @type {number[]} */ ([])),
  ];
  if (ports.length === 0) return places;
  const carriers = new Map(wires.flatMap(({ values }, at) => values.map((value) => [value, at])));
  /** @param {Figure[]} figures */
  const wiresOf = (figures) => figures.flatMap(({ values }) => values.flatMap((value) => carriers.get(value) ?? []));
  const members =
    figure.kind === "series" ? figure.items.map(({ items }) => items.filter((item) => item.kind === kind)) : [];
  const alike = members.filter(({ length }) => length === ports.length);
  for (const [at, port] of ports.entries()) {
    const own = wiresOf([port.figure]);
    for (const wire of new Set(own.length > 0 ? own : wiresOf(alike.map((member) => member[at]))))
      places[wire].push(x + port.x);
  }
  return places;
}

/**
 * Where one of some edges meets a figure that has no port for it.
 * @param {Shape} shape
 * @param {number} position
 * @param {number} count
 */
function socket({ figure, x, width }, position, count) {
  const pitch = isPort(figure) ? 0 : Math.min(SOCKET_GAP, (width - SOCKET_GAP) / count);
  return x + width / 2 + (position - (count - 1) / 2) * pitch;
}

class Router {
  /** @type {Tag[]} */
  tags = [];
  /**
   * Where each wire leaves the row of its source.
   * @type {Map<Wire, number>}
   */
  #necks = new Map();

  /** @param {Grid} grid */
  constructor(grid) {
    this.grid = grid;
  }

  /**
   * Puts the labels of some wires side by side, and gives the middle of each.
   * @param {Wire[]} wires
   * @param {number} at
   * @param {boolean} areAbove
   */
  #label(wires, at, areAbove) {
    const [item, middles] = [this.grid.items[at], /** @type {Map<Wire, number>} */ (new Map())];
    let x = this.grid.middles[at] - widthOf(wires) / 2;
    for (const wire of wires) {
      const label = labelOf(wire.values);
      const y = areAbove ? item.y - stubOf(wires) - label.height : item.y + item.height + stubOf(wires);
      this.tags.push({
        label,
        values: wire.values,
        isFaulty: areAbove,
        x,
        y,
        width: label.width,
        height: label.height,
      });
      middles.set(wire, x + label.width / 2);
      x += label.width + LABEL_GAP;
    }
    return middles;
  }

  /**
   * Where a wire is at the end of the row before this one.
   * @param {Wire} wire
   * @param {number} row
   * @returns {Spot}
   */
  #from(wire, row) {
    const { rows, middles, bottoms } = this.grid;
    const cell = cellBefore(wire, rows, row);
    return [cell === wire.source ? (this.#necks.get(wire) ?? 0) : middles[cell], bottoms[row - 1]];
  }

  /**
   * Draws the edges of an item as far as the end of its row, and then along their lanes.
   * @param {number} at
   * @param {Edge[]} edges
   */
  leave(at, edges) {
    const { items, rows, middles, tops, bottoms, below } = this.grid;
    const [item, end] = [items[at], bottoms[rows[at]]];
    /** @param {Edge} edge */
    const onward = ({ wire }) => middles[laneOf(wire, rows)[0] ?? wire.targets[0] ?? at];
    const sorted = edges.toSorted((a, b) => onward(a) - onward(b));
    const labels = this.#label(
      sorted.map(({ wire }) => wire).filter((wire) => below[at].includes(wire)),
      at,
      false,
    );
    const places = crossings(
      item,
      "exit",
      sorted.map(({ wire }) => wire),
    );
    for (const [position, { wire, strands }] of sorted.entries()) {
      const [exits, foot, lane] = [places[position], item.y + item.height, laneOf(wire, rows)];
      const starts = exits.length > 0 ? exits : [socket(item, position, sorted.length)];
      const neck = labels.get(wire) ?? starts[0];
      const knee = labels.has(wire) ? foot + stubOf(below[at]) : end;
      this.#necks.set(wire, neck);
      for (const start of wire.targets.length > 0 ? starts : [])
        strands.push([
          [start, foot],
          [neck, knee],
          [neck, end],
        ]);
      /** @type {(cell: number) => Spot[]} */
      const through = (cell) => [tops, bottoms].map((ys) => [middles[cell], ys[rows[cell]]]);
      if (lane.length > 0) strands.push([[neck, end], ...lane.flatMap(through)]);
    }
  }

  /**
   * Draws the last stretch of each edge that ends at an item.
   * @param {number} at
   * @param {Edge[]} edges
   */
  arrive(at, edges) {
    const { items, rows, tops, above } = this.grid;
    const [item, row] = [items[at], rows[at]];
    const sorted = edges.toSorted((a, b) => this.#from(a.wire, row)[0] - this.#from(b.wire, row)[0]);
    const labels = this.#label(above[at].length > 0 ? sorted.map(({ wire }) => wire) : [], at, true);
    const places = crossings(
      item,
      "entry",
      sorted.map(({ wire }) => wire),
    );
    for (const [position, { wire, strands, arrows }] of sorted.entries()) {
      const [entries, label] = [places[position], labels.get(wire)];
      const past = /** @type {Spot[]} */ (label === undefined ? [] : [[label, item.y - stubOf(above[at])]]);
      for (const end of entries.length > 0 ? entries : [socket(item, position, sorted.length)]) {
        strands.push([this.#from(wire, row), [label ?? end, tops[row]], ...past, [end, item.y]]);
        if (entries.length === 0 && !isPort(item.figure)) arrows.push([end, item.y]);
      }
    }
  }
}

/**
 * @param {Wire[]} wires
 * @param {Grid} grid
 */
export function route(wires, grid) {
  const router = new Router(grid);
  const edges = wires.map((wire) => /** @type {Edge} */ ({ wire, strands: [], arrows: [] }));
  const arriving = grid.items.map(() => /** @type {Edge[]} */ ([]));
  for (const edge of edges) for (const target of edge.wire.targets) arriving[target].push(edge);
  for (const [at, leaving] of Map.groupBy(edges, ({ wire }) => wire.source)) router.leave(at, leaving);
  for (const [at, own] of arriving.entries()) router.arrive(at, own);
  return { edges, tags: router.tags };
}
