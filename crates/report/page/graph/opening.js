// The boxes that a page opens with: the largest, as far as they fit a screen.

import { contentOf, figuresIn, isBox, isPort, opensWith } from "#graph/figures";

/** @import { Diagram } from "#graph/figures" */

/** What fits, counted in closed figures. The frame of an open box takes a part of one. */
const [ROWS, COLUMNS, FRAME] = [9.5, 7, 0.5];

/** A box with a smaller share of the nodes stays closed. */
const LEAST_SHARE = 0.1;

/**
 * @param {Figure} figure
 * @param {Set<Figure>} open
 * @returns {{rows: number, columns: number}}
 */
function extent(figure, open) {
  const content = contentOf(figure);
  if (!content.layout || (figure.parent && !open.has(content))) return { rows: 1, columns: 1 };
  const { rows } = content.layout;
  const byRow = Map.groupBy(
    [...content.items.entries()].filter(([, item]) => !isPort(item)),
    ([cell]) => rows[cell],
  );
  const lines = [...byRow.values()].map((row) => row.map(([, item]) => extent(item, open)));
  return {
    rows: lines.reduce((sum, line) => sum + Math.max(...line.map(({ rows }) => rows)), figure.parent ? FRAME : 0),
    columns: Math.max(...lines.map((line) => line.reduce((sum, { columns }) => sum + columns, 0))),
  };
}

/** @type {Map<Diagram, Set<Figure>>} */
const known = new Map();

/** @param {Diagram} diagram */
export function opening(diagram) {
  const { root } = diagram;
  const [open, waiting] = [known.get(diagram) ?? new Set(), known.has(diagram) ? [] : figuresIn(root)];
  const largest = () => waiting.sort((a, b) => a.size - b.size).pop();
  for (let box = largest(); box && isBox(box) && box.size >= LEAST_SHARE * root.size; box = largest()) {
    const before = extent(root, open);
    const after = extent(root, new Set([...open, ...opensWith(box)]));
    // A box that has nearly the whole model would leave nothing to see, so it may be higher than the screen.
    const hidesAll = box.size > (1 - 2 * LEAST_SHARE) * root.size && box.kind !== "series" && before.rows < ROWS;
    if (after.columns > Math.max(COLUMNS, before.columns)) continue;
    if (after.rows > Math.max(ROWS, before.rows) && !hidesAll) continue;
    for (const opened of opensWith(box)) open.add(opened);
    waiting.push(
      ...opensWith(box)
        .flatMap(figuresIn)
        .filter((item) => !open.has(contentOf(item))),
    );
  }
  known.set(diagram, open);
  return open;
}
