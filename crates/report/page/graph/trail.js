// The names of the open boxes whose headers have moved out of the top of the view.

import { byId, faint, fill } from "#dom";
import { thingOf } from "#graph/figures";
import { textsOf } from "#graph/labels";
import { HEADER } from "#graph/scene";
import { link } from "#links";

/** @import { Shape } from "#graph/scene" */

/** @type {Figure[]} */
let shown = [];

/**
 * @param {Shape | undefined} shape
 * @param {number} x
 * @param {number} y
 * @returns {Figure[]}
 */
function around(shape, x, y) {
  const inner = shape?.items.find(
    (it) => x >= it.x && x <= it.x + it.width && y > it.y + HEADER && y < it.y + it.height,
  );
  return inner?.content ? [inner.content, ...around(inner, x - inner.x, y - inner.y)] : [];
}

/**
 * @param {Shape | undefined} root
 * @param {Rect} view
 */
export function showTrail(root, { x, y, width }) {
  const boxes = around(root, x + width / 2, y);
  if (boxes.length === shown.length && boxes.every((box, at) => box === shown[at])) return;
  shown = boxes;
  fill(
    byId("trail"),
    boxes.flatMap((box, at) => [at > 0 && faint(" › "), link(thingOf(box), textsOf(box).title)]),
  );
}
