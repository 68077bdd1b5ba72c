// The tree of all that the graph can draw, and where each node and value is in it.

import { data, liesIn, modules, nodes, valuesAt } from "#model";

/**
 * @typedef {object} Diagram
 * @property {Figure} root
 * @property {Figure[]} boxes
 * @property {Map<GraphNode | Value, Figure>} homes Those of the nodes, and of the inputs and outputs of graphs.
 */

/**
 * @param {Partial<Figure>} traits
 * @returns {Figure}
 */
const figure = (traits) => ({
  sort: "figure",
  kind: "node",
  parent: undefined,
  place: -1,
  name: "",
  module: modules[0],
  node: undefined,
  values: [],
  items: [],
  wires: [],
  layout: undefined,
  size: 0,
  ...traits,
});

/**
 * @param {Item} item
 * @param {Figure[]} boxes
 */
function itemOf(item, boxes) {
  if (typeof item === "number") return figure({ node: nodes[item], module: nodes[item].module, size: 1 });
  if ("box" in item) return boxes[item.box];
  const [[kind, places]] = Object.entries(item);
  return figure({ kind: /** @type {Figure["kind"]} */ (kind), values: valuesAt(places) });
}

/**
 * @param {BoxKind} kind
 * @returns {Partial<Figure>}
 */
function traitsOf(kind) {
  if (typeof kind === "number") return { kind: "holder", node: nodes[kind], size: 1 };
  return typeof kind === "string" ? { kind } : { kind: "graph", name: kind.graph };
}

/**
 * @param {BoxRow[]} rows
 * @returns {Diagram}
 */
function build(rows) {
  const [boxes, homes] = [/** @type {Figure[]} */ ([]), new Map()];
  for (const [place, [kind, module, items, bundles, layoutPlace]] of rows.entries()) {
    const layout = kind === "series" ? undefined : data.layouts[layoutPlace];
    const wires = layout?.routes.map(([source, targets, lane], at) => ({
      values: valuesAt(bundles[at]),
      source,
      targets,
      lane,
    }));
    const box = figure({ place, module: modules[module], layout, wires: wires ?? [], ...traitsOf(kind) });
    box.items = items.map((item) => itemOf(item, boxes));
    for (const item of box.items) {
      item.parent = box;
      box.size += item.size;
      if (item.node) homes.set(item.node, item);
      if (isTerminal(item)) for (const value of item.values) if (!homes.has(value)) homes.set(value, item);
    }
    boxes.push(box);
  }
  return { root: boxes[boxes.length - 1], boxes, homes };
}

/** @type {Map<boolean, Diagram>} */
const diagrams = new Map();

/** @param {boolean} wantsArithmetic */
export function diagram(wantsArithmetic) {
  const rows = wantsArithmetic ? data.full_boxes : null;
  const built = diagrams.get(rows !== null) ?? build(rows ?? data.plain_boxes);
  diagrams.set(rows !== null, built);
  return built;
}

/** @param {Figure} figure */
export const isBox = ({ place }) => place >= 0;

/** @param {Figure} figure */
export const isTerminal = ({ kind }) => kind === "inputs" || kind === "outputs";

/** @param {Figure} figure */
export const isPort = ({ kind }) => kind === "entry" || kind === "exit";

/**
 * What a box shows when it is first opened.
 * @param {Figure} box
 */
export const contentOf = (box) => (box.kind === "series" ? box.items[0] : box);

/** @param {Figure} box */
export const figuresIn = (box) => contentOf(box).items.filter((item) => !isPort(item));

/**
 * The boxes that open together with one: the graphs in a node, and a box that is all there is in it.
 * @param {Figure} box
 * @returns {Figure[]}
 */
export function opensWith(box) {
  const inner = figuresIn(box);
  return [
    contentOf(box),
    ...(box.kind === "holder" || inner.length === 1 ? inner.filter(isBox).flatMap(opensWith) : []),
  ];
}

/**
 * A figure and the boxes around it, from the innermost.
 * @param {Figure | undefined} figure
 * @returns {Figure[]}
 */
export const lineage = (figure) => (figure ? [figure, ...lineage(figure.parent)] : []);

/**
 * @param {Figure} figure
 * @returns {GraphNode[]}
 */
export const nodesIn = ({ node, items }) => [...(node ? [node] : []), ...items.flatMap(nodesIn)];

/**
 * What choosing a figure chooses.
 * @param {Figure} figure
 * @returns {Thing}
 */
export const thingOf = (figure) => figure.node ?? figure.values[0] ?? figure;

/**
 * The figure that stands for a thing. A constant is not drawn, and stands with the first node that reads it.
 * @param {Diagram} diagram
 * @param {Thing} thing
 * @returns {Figure | undefined}
 */
export function homeOf(diagram, thing) {
  const { boxes, homes } = diagram;
  if (thing.sort === "figure") return boxes[thing.place] === thing ? thing : undefined;
  const own = homes.get(thing) ?? (thing.sort === "value" && thing.node ? homes.get(thing.node) : undefined);
  const value = thing.sort === "value" ? thing : thing.results[0];
  return (
    own ?? (value?.role === "constant" ? value.readers.map((reader) => homes.get(reader)).find(Boolean) : undefined)
  );
}

/**
 * The largest box of a module, or its node if it has no box.
 * @param {Diagram} diagram
 * @param {ModuleTree} module
 * @returns {Thing | undefined}
 */
export function standIn({ boxes, homes }, module) {
  /** @type {(module: ModuleTree) => GraphNode[]} */
  const within = ({ nodes, children }) => [...nodes, ...children.flatMap(within)];
  const own = boxes.filter((box) => box.kind !== "holder" && liesIn(box.module, module));
  const largest = own.reduce((best, box) => (box.size >= best.size ? box : best), own[0]);
  return largest ?? within(module).find((node) => homes.has(node));
}

/**
 * Whether a figure is the body of a function.
 * @param {Figure} figure
 */
export const isBody = ({ kind, name, parent }) => kind === "graph" && name === parent?.node?.operator;

/**
 * A function's body is drawn in its first call. For another call, this is that body.
 * @param {Diagram} diagram
 * @param {GraphNode} node
 */
export const bodyOf = ({ boxes }, node) =>
  boxes.find((box) => isBody(box) && box.name === node.operator && box.parent?.node !== node);

/**
 * The other values that share a value's edge, or its place among the inputs or outputs.
 * @param {Diagram} diagram
 * @param {Value} value
 */
export function companionsOf(diagram, value) {
  const home = homeOf(diagram, value);
  const wires = lineage(home).flatMap(({ parent }) => parent?.wires.find(({ values }) => values.includes(value)) ?? []);
  const bundles = home && isTerminal(home) ? [home] : wires;
  return [...new Set(bundles.flatMap(({ values }) => values))].filter((other) => other !== value);
}

/**
 * The values that go into a box, and those that come out of it.
 * @param {Figure} box
 */
export function crossing(box) {
  /** @type {(figure: Figure, kinds: string[]) => Value[]} */
  const ends = ({ items }, kinds) => items.filter(({ kind }) => kinds.includes(kind)).flatMap(({ values }) => values);
  const members = box.kind === "series" ? box.items : [box];
  const [entering, leaving] = [
    ["entry", "inputs"],
    ["exit", "outputs"],
  ].map((kinds) => new Set(members.flatMap((member) => ends(member, kinds))));
  if (box.kind !== "series") return [[...entering], [...leaving]];
  // What passes from one member to the next stays inside.
  const wires = box.parent?.wires.filter(({ source }) => box.parent?.items[source] === box) ?? [];
  return [[...entering].filter((value) => !leaving.has(value)), wires.flatMap(({ values }) => values)];
}
