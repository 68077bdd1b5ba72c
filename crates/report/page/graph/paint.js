// Drawing the part of a scene that is in view.

import { svg } from "#dom";
import { caption } from "#graph/colours";
import { isBox, isPort } from "#graph/figures";
import { LINE_HEIGHT, textsOf, titleOf } from "#graph/labels";
import { HEADER, HEIGHT, PAGER } from "#graph/scene";

/** @import { Edge, Spot, Tag } from "#graph/routing" */
/** @import { Shape } from "#graph/scene" */

/**
 * What a click on an element is about.
 * @typedef {{figure?: Figure, value?: Value, act?: "toggle" | "previous" | "next"}} Target
 */

/** @type {WeakMap<Element, Target>} */
const targets = new WeakMap();

/**
 * @param {EventTarget | null} element
 * @returns {Target | undefined}
 */
export const targetOf = (element) =>
  element instanceof Element ? (targets.get(element) ?? targetOf(element.parentElement)) : undefined;

/**
 * @template {Element} E
 * @param {E} element
 * @param {Target} target
 */
function aimed(element, target) {
  targets.set(element, target);
  return element;
}

/**
 * @typedef {object} Marks
 * @property {Figure | undefined} chosen
 * @property {Set<Value>} lit The values of what is chosen.
 * @property {Set<Figure>} faulty The nodes that fail, and the boxes around them.
 * @property {(figure: Figure) => string | undefined} complaint
 * @property {(figure: Figure) => number} shade
 * @property {boolean} hasText Far out, text is too small to read.
 */

/** @param {(string | false | undefined)[]} names */
const classes = (...names) => names.filter(Boolean).join(" ");

/**
 * @param {Rect} a
 * @param {Rect} b
 */
export const overlap = (a, b) =>
  a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height && b.y <= a.y + a.height;

/** @param {Spot[]} strand */
function trace(strand) {
  const steps = strand.map(([x, y], at) => {
    if (at === 0) return `M${x},${y}`;
    const [fromX, fromY] = strand[at - 1];
    return fromX === x ? `V${y}` : `C${fromX},${(fromY + y) / 2} ${x},${(fromY + y) / 2} ${x},${y}`;
  });
  return steps.join("");
}

/**
 * @param {Edge} edge
 * @param {Rect} view
 * @param {Marks} marks
 */
function drawEdge({ wire, strands, arrows }, view, { lit, hasText }) {
  const inView = strands.filter(
    (strand) => strand[0][1] <= view.y + view.height && strand[strand.length - 1][1] >= view.y,
  );
  if (inView.length === 0) return undefined;
  const d = inView.map(trace).join("");
  if (!hasText) return svg("g", { class: "edge" }, svg("path", { d }));
  const element = svg(
    "g",
    { class: classes("edge", wire.values.some((value) => lit.has(value)) && "lit") },
    svg("title", {}, wire.values[0].path),
    svg("path", { class: "grip", d }),
    svg("path", { d }),
    svg("path", { class: "arrow", d: arrows.map(([x, y]) => `M${x},${y}l-3.5,-6h7z`).join("") }),
  );
  return aimed(element, { value: wire.values[0] });
}

/**
 * @param {Tag} tag
 * @param {Marks} marks
 */
function drawTag({ label, values, isFaulty, x, y, width }, { lit }) {
  const lines = label.lines.filter(({ text }) => text);
  const texts = lines.map(({ text, isNumbers }, at) =>
    svg("text", { class: isNumbers && "numbers", x: x + width / 2, y: y + LINE_HEIGHT * (at + 1) - 2 }, text),
  );
  const kind = classes("tag", isFaulty && "faulty", values.some((value) => lit.has(value)) && "lit");
  const backing = svg("rect", { x, y, width, height: lines.length * LINE_HEIGHT + 2, rx: 4 });
  return aimed(svg("g", { class: kind }, svg("title", {}, values[0].path), backing, texts), { value: values[0] });
}

/**
 * @param {Shape} shape
 * @param {Marks} marks
 */
function marked({ figure, content }, { chosen, faulty }) {
  const isChosen = figure === chosen || (content !== undefined && content === chosen);
  return classes(figure.kind, isChosen && "chosen", faulty.has(figure) && "faulty");
}

/**
 * @param {Shape} shape
 * @param {Marks} marks
 */
function drawClosed(shape, marks) {
  const { figure, x, y, width, height } = shape;
  const [{ title, subtitle }, complaint] = [textsOf(figure), marks.complaint(figure)];
  const body = { width, height, rx: figure.values.length > 0 ? HEIGHT / 2 : 7 };
  const inset = figure.values.length > 0 ? { x: width / 2, "text-anchor": "middle" } : { x: 12 };
  const element = svg(
    "g",
    {
      class: `shape ${marked(shape, marks)}`,
      transform: `translate(${x} ${y})`,
      style: `--shade: ${marks.shade(figure).toFixed(2)}`,
    },
    svg("title", {}, figure.node?.path ?? (figure.kind === "module" ? figure.module.name : titleOf(figure))),
    figure.kind === "series" && [8, 4].map((shift) => svg("rect", { ...body, x: shift, y: -shift / 2 })),
    svg("rect", body),
    marks.hasText && [
      svg("text", { class: "title", ...inset, y: 17 }, title),
      svg("text", { class: complaint && "complaint", ...inset, y: 32 }, complaint ?? subtitle),
      svg("text", { class: "amount", x: width - 10, y: 32 }, caption(figure)),
      isBox(figure) && svg("path", { class: "sign", d: `M${width - 19},12.5h9m-4.5,-4.5v9` }),
    ],
  );
  return aimed(element, { figure, act: isBox(figure) ? "toggle" : undefined });
}

/**
 * @param {Figure} series
 * @param {Figure} member
 * @param {number} left
 */
function drawPager(series, member, left) {
  /** @type {(act: "previous" | "next", x: number, d: string) => Element} */
  const turner = (act, x, d) => {
    const parts = [
      svg("title", {}, `The ${act} one`),
      svg("rect", { y: 4, width: 20, height: 20, rx: 10 }),
      svg("path", { class: "sign", d }),
    ];
    return aimed(svg("g", { class: `turner ${act}`, transform: `translate(${x} 0)` }, parts), { figure: series, act });
  };
  return [
    turner("previous", left, "M12,10l-4,4l4,4"),
    svg(
      "text",
      { class: "page", x: left + PAGER / 2, y: 18 },
      `${series.items.indexOf(member) + 1} of ${series.items.length}`,
    ),
    turner("next", left + PAGER - 20, "M8,10l4,4l-4,4"),
  ];
}

/**
 * @param {Shape} shape
 * @param {Figure} content
 */
function drawHeader({ figure, width }, content) {
  const pager = figure.kind === "series" ? PAGER : 0;
  const header = svg(
    "g",
    { class: "header" },
    svg("rect", { width, height: HEADER, rx: 10 }),
    svg("circle", { cx: 15.5, cy: HEADER / 2, r: 8 }),
    svg("path", { class: "sign", d: "M11,14h9" }),
    svg("text", { class: "title", x: 27, y: 18.5 }, textsOf(content).title),
    svg("text", { class: "amount", x: width - pager - 12, y: 18 }, caption(content)),
    pager > 0 && drawPager(figure, content, width - pager - 6),
  );
  return aimed(header, { figure, act: "toggle" });
}

/**
 * @param {Shape} shape
 * @param {Rect} outerView In the terms of the box around it.
 * @param {Marks} marks
 * @returns {Element | undefined}
 */
export function draw(shape, outerView, marks) {
  const { figure, content, x, y, width, height } = shape;
  if (isPort(figure) || !overlap(shape, outerView)) return undefined;
  if (!content) return drawClosed(shape, marks);
  const [view, hasFrame] = [{ ...outerView, x: outerView.x - x, y: outerView.y - y }, figure.parent !== undefined];
  const { edges, tags } = shape.wiring();
  const backs = figure.kind === "series" ? [8, 4, 0] : [0];
  return svg(
    "g",
    { class: `frame ${marked(shape, marks)}`, transform: `translate(${x} ${y})` },
    hasFrame && backs.map((shift) => aimed(svg("rect", { x: shift, y: shift, width, height, rx: 10 }), { figure })),
    edges.map((edge) => drawEdge(edge, view, marks)),
    hasFrame && marks.hasText && drawHeader(shape, content),
    shape.items.map((item) => draw(item, view, marks)),
    marks.hasText && tags.filter((tag) => overlap(tag, view)).map((tag) => drawTag(tag, marks)),
  );
}
