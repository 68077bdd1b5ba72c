// Stretching a layout to the room that its cells take.

/** The least room between two cells of a row. */
const SPACING = 16;

/**
 * The middle of each cell, and the width of all. Cells keep their order from left to right, and those that were in line
 * stay in line, so a straight edge stays straight beside a box that opens.
 * @param {Layout} layout
 * @param {number[]} needs Those of the items. A lane takes no room of its own.
 */
export function stretch({ rows, xs }, needs) {
  const widths = xs.map((_, cell) => needs[cell] ?? 0);
  const columns = [...Map.groupBy(xs.keys(), (cell) => xs[cell])].sort(([a], [b]) => a - b);
  const [middles, taken] = [xs.map(() => 0), /** @type {number[]} */ ([])];
  let [middle, previous] = [0, columns[0]?.[0] ?? 0];
  for (const [x, cells] of columns) {
    const least = cells.map((cell) => (taken[rows[cell]] ?? 0) + widths[cell] / 2);
    middle = Math.max(middle + Math.min(x - previous, SPACING / 2), ...least);
    previous = x;
    for (const cell of cells) {
      middles[cell] = Math.max(middle, (taken[rows[cell]] ?? 0) + widths[cell] / 2);
      taken[rows[cell]] = middles[cell] + widths[cell] / 2 + SPACING;
    }
  }
  return { middles, width: taken.reduce((most, end) => Math.max(most, end), SPACING) - SPACING };
}
