// Moving through the graph by keyboard.

import { isBox, isPort, isTerminal, lineage } from "#graph/figures";
import { shownIn } from "#graph/open";

/**
 * The figure that shows for a box. For a member of a series, that is the series.
 * @param {Figure | undefined} box
 */
export const faceOf = (box) => (box?.parent?.kind === "series" ? box.parent : box);

/**
 * The items of an open box in the order in which they are read: row by row, each from the left.
 * @param {Figure} box
 */
function inOrder(box) {
  const { items = [], layout } = shownIn(box) ?? {};
  const [rows, xs] = [layout?.rows ?? [], layout?.xs ?? []];
  const cells = [...items.keys()].sort((a, b) => rows[a] - rows[b] || xs[a] - xs[b]);
  return cells.map((cell) => items[cell]).filter((item) => !isPort(item));
}

/**
 * The nearest figure that reads from this one, or that it reads from. An input or an output is the last choice, since
 * the way ends there. Where there is none in its box, the way goes on outside the box.
 * @param {Figure} figure
 * @param {boolean} isDown
 * @returns {Figure | undefined}
 */
function along(figure, isDown) {
  const { parent } = figure;
  if (!parent?.layout) return undefined;
  const [{ rows, xs }, at] = [parent.layout, parent.items.indexOf(figure)];
  const cells = parent.wires.flatMap(({ source, targets }) => {
    if (isDown) return source === at ? targets : [];
    return targets.includes(at) ? [source] : [];
  });
  /** @param {number} cell */
  const distance = (cell) =>
    1e9 * Number(isTerminal(parent.items[cell])) + 1e6 * Math.abs(rows[cell] - rows[at]) + Math.abs(xs[cell] - xs[at]);
  const next = cells
    .sort((a, b) => distance(a) - distance(b))
    .map((cell) => parent.items[cell])
    .find((item) => !isPort(item));
  const outer = parent.parent && faceOf(parent);
  if (next || !outer) return next;
  return isDown ? along(outer, true) : outer;
}

/**
 * The figure before or after this one in its box.
 * @param {Figure} figure
 * @param {number} step
 */
function beside(figure, step) {
  const siblings = figure.parent ? inOrder(figure.parent) : [];
  return siblings[siblings.indexOf(figure) + step];
}

/**
 * Where a key leads from a figure.
 * @type {Record<string, (figure: Figure) => Figure | undefined>}
 */
export const MOVES = {
  ArrowDown: (figure) => (isBox(figure) && inOrder(figure)[0]) || along(figure, true),
  ArrowUp: (figure) => along(figure, false),
  ArrowLeft: (figure) => beside(figure, -1),
  ArrowRight: (figure) => beside(figure, 1),
  Escape: ({ parent }) => parent?.parent && faceOf(parent),
  Home: (figure) => inOrder(lineage(figure).at(-1) ?? figure)[0],
  End: (figure) => inOrder(lineage(figure).at(-1) ?? figure).at(-1),
};
