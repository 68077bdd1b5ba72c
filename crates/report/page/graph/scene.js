// Where everything is, given which boxes are open.
//
// A row of a box has its items, each with the labels of its edges below it. Edges run straight down through a row, and
// bend only in the gaps between rows, so none crosses an item.

import { hasAmount } from "#graph/colours";
import { isBox, isPort } from "#graph/figures";
import { labelOf, smallWidth, textsOf, titleWidth } from "#graph/labels";
import { shownIn } from "#graph/open";
import { cellBefore, crossings, laneOf, route, stubOf, widthOf } from "#graph/routing";
import { stretch } from "#graph/stretch";

/** @import { Edge, Tag } from "#graph/routing" */

export const [HEIGHT, HEADER, PAGER] = [40, 28, 104];
const [PADDING, GAP, AMOUNT, COMPLAINT] = [14, 18, 64, 150];

/**
 * A figure and, if it is open, all that is in it. What it holds is placed from its own upper left corner. Its
 * span is its width with that of its labels.
 * @typedef {Rect & {span: number, figure: Figure, content: Figure | undefined, items: Shape[], wiring: () => {edges: Edge[], tags: Tag[]}}} Shape
 */

const NO_WIRING = () => ({ edges: [], tags: [] });

/**
 * @param {Figure} figure
 * @param {boolean} isFaulty
 * @returns {Shape}
 */
function closed(figure, isFaulty) {
  const shape = {
    figure,
    content: undefined,
    items: [],
    wiring: NO_WIRING,
    span: 0,
    x: 0,
    y: 0,
    width: 0,
    height: 0,
  };
  if (isPort(figure)) return shape;
  const { title, subtitle } = textsOf(figure);
  const second = smallWidth(subtitle) + (hasAmount(figure) ? AMOUNT : 0);
  const width = Math.max(titleWidth(title) + (isBox(figure) ? 18 : 0), second, isFaulty ? COMPLAINT : 64) + 24;
  return { ...shape, width, height: HEIGHT };
}

/**
 * For each item, the wires whose labels lie above it and those whose labels lie below it.
 *
 * A label lies where its edge starts, which for an open box or a port is in another box. A faulty node also has the
 * labels of its operands right above it.
 * @param {Figure} content
 * @param {Shape[]} items
 * @param {number[]} rows
 * @param {Set<Figure>} faulty
 */
function labelled({ wires }, items, rows, faulty) {
  const [above, below] = [0, 1].map(() => items.map(() => /** @type {Wire[]} */ ([])));
  for (const wire of wires) {
    const { figure, content } = items[wire.source];
    const marked = wire.targets.filter((target) => faulty.has(items[target].figure));
    for (const target of marked) above[target].push(wire);
    const startsElsewhere = figure.kind === "entry" || (content !== undefined && figure.kind !== "holder");
    const wouldRepeat = marked.length === 1 && wire.targets.length === 1 && rows[marked[0]] === rows[wire.source] + 1;
    if (!startsElsewhere && !wouldRepeat) below[wire.source].push(wire);
  }
  return { above, below };
}

/** @param {Wire[]} wires */
const heightOf = (wires) =>
  wires.reduce((most, { values }) => Math.max(most, labelOf(values).height + stubOf(wires)), 0);

/**
 * The height of the gap above each row. An edge that goes far to the side needs a higher one to bend in.
 * @param {Wire[]} wires
 * @param {number[]} rows
 * @param {number[]} middles
 * @param {Shape[]} items
 */
function gapsOf(wires, rows, middles, items) {
  /** @type {(port: number, box: number) => boolean} */
  const areAligned = (port, box) =>
    port < items.length && isPort(items[port].figure) && items[box]?.content !== undefined;
  /** @type {number[]} */
  const gaps = [];
  for (const wire of wires) {
    for (const cell of [...laneOf(wire, rows), ...wire.targets]) {
      const before = cellBefore(wire, rows, rows[cell]);
      const swerve =
        areAligned(before, cell) || areAligned(cell, before) ? 0 : Math.abs(middles[cell] - middles[before]);
      gaps[rows[cell]] = Math.max(gaps[rows[cell]] ?? 0, GAP + Math.min(swerve / 12, 2 * GAP));
    }
  }
  return gaps;
}

/**
 * Moves each port in line with the port of an open box that it leads to, so an edge runs straight through nested frames.
 * @param {Wire[]} wires
 * @param {Shape[]} items
 * @param {number[]} rows
 * @param {number[]} middles
 */
function alignPorts(wires, items, rows, middles) {
  for (const wire of wires) {
    for (const target of wire.targets.filter((target) => rows[target] === rows[wire.source] + 1)) {
      const isEntry = items[wire.source].figure.kind === "entry";
      const [port, box] = isEntry ? [wire.source, target] : [target, wire.source];
      const [[place]] = isPort(items[port].figure) ? crossings(items[box], isEntry ? "entry" : "exit", [wire]) : [[]];
      if (place !== undefined) middles[port] = items[port].x = place;
    }
  }
}

/**
 * @param {Figure} figure
 * @param {Figure} content
 * @param {Layout} layout
 * @param {Set<Figure>} faulty
 * @returns {Shape}
 */
function opened(figure, content, layout, faulty) {
  const [items, { rows }] = [content.items.map((item) => shapeOf(item, faulty)), layout];
  const { above, below } = labelled(content, items, rows, faulty);

  const needs = items.map(({ width }, at) => Math.max(width, widthOf(above[at]), widthOf(below[at])));
  const inner = stretch(layout, needs);
  const heading = titleWidth(textsOf(content).title) + 44 + AMOUNT + (figure.kind === "series" ? PAGER : 0);
  const width = Math.max(inner.width + 2 * PADDING, figure.parent ? heading : 0);
  const middles = inner.middles.map((middle) => middle + (width - inner.width) / 2);
  for (const [at, item] of items.entries()) [item.x, item.span] = [middles[at] - item.width / 2, needs[at]];
  alignPorts(content.wires, items, rows, middles);

  const talls = items.map(
    (item, at) => heightOf(above[at]) + item.height + (heightOf(below[at]) || (item.content ? GAP / 2 : 0)),
  );
  const [hasEntries, hasExits] = ["entry", "exit"].map((kind) => content.items.some((item) => item.kind === kind));
  const heights = Array.from({ length: Math.max(-1, ...rows.slice(0, items.length)) + 1 }, () => 0);
  for (const [at, tall] of talls.entries()) heights[rows[at]] = Math.max(heights[rows[at]], tall);
  if (hasEntries) heights[0] = HEADER - GAP / 2;
  const [gaps, tops, bottoms] = [
    gapsOf(content.wires, rows, middles, items),
    /** @type {number[]} */ ([]),
    /** @type {number[]} */ ([]),
  ];
  for (const [row, height] of heights.entries()) {
    tops.push(
      row > 0 ? bottoms[row - 1] + (gaps[row] ?? GAP) : hasEntries ? 0 : figure.parent ? HEADER + GAP / 2 : PADDING,
    );
    bottoms.push(tops[row] + height);
  }
  for (const [at, item] of items.entries()) {
    // A source lies close to its readers, and anything else in the middle of its row.
    const share = { entry: 0, outputs: 0, inputs: 1 }[String(item.figure.kind)] ?? 0.5;
    item.y = tops[rows[at]] + share * (heights[rows[at]] - talls[at]) + heightOf(above[at]);
  }

  const height = (bottoms.at(-1) ?? HEADER) + (hasExits ? 0 : PADDING);
  // Most boxes of a large drawing are never in view.
  const wiring = () => route(content.wires, { items, rows, middles, tops, bottoms, above, below });
  return { figure, content, items, wiring, span: 0, x: 0, y: 0, width, height };
}

/**
 * @param {Figure} figure
 * @param {Set<Figure>} faulty The nodes that fail.
 * @returns {Shape}
 */
export function shapeOf(figure, faulty) {
  const content = shownIn(figure);
  return content?.layout ? opened(figure, content, content.layout, faulty) : closed(figure, faulty.has(figure));
}

/**
 * Where each figure that shows is in the whole drawing. The member that a series shows is where the series is.
 * @param {Shape} root
 */
export function placesIn(root) {
  /** @type {Map<Figure, Rect & {shape: Shape}>} */
  const places = new Map();
  /** @type {(shape: Shape, x: number, y: number) => void} */
  const add = (shape, x, y) => {
    const place = { shape, x, y, width: shape.width, height: shape.height };
    places.set(shape.figure, place).set(shape.content ?? shape.figure, place);
    for (const item of shape.items) add(item, x + item.x, y + item.y);
  };
  add(root, 0, 0);
  return places;
}
