// The page's data, with its tables joined into a graph.

import { byId } from "#dom";

/** @type {Data} */
export const data = JSON.parse(byId("data").textContent ?? "");

const { texts } = data;

/** @type {ModuleTree[]} */
export const modules = [];
for (const [ending, place] of data.modules) {
  const parent = modules.at(place);
  const [name, label] = [(parent?.name ?? "") + ending, ending.replace(/^[./](?=.)/, "")];
  modules.push({ sort: "module", name, label, parent, children: [], nodes: [], cost: undefined });
  parent?.children.push(modules[modules.length - 1]);
}

/**
 * A size without a formula need not depend on data: it may follow from the input sizes through a rounded float.
 * @param {string[]} causes
 */
function kindOfUnknown(causes) {
  if (causes.includes("data")) return "data";
  return causes.length > 0 && causes.every((cause) => cause === "no-formula") ? "no-formula" : "other";
}

/** @type {Value[]} */
export const values = data.values.map(([name, scope, role, precision, type, bytes, content, origins, places]) => {
  const gaps = places.map((place) => data.gaps[place]);
  return {
    sort: "value",
    name,
    path: texts[scope] ? `${texts[scope]} > ${name}` : name,
    isInMainGraph: !texts[scope],
    role: texts[role],
    kind: texts[precision] === "dependent" ? kindOfUnknown(gaps.map(({ cause }) => cause)) : texts[precision],
    type: data.types[type],
    bytes,
    content: content === null ? undefined : data.contents[content],
    origins,
    gaps,
    node: undefined,
    readers: [],
  };
});

/**
 * The words for each kind of value.
 * @type {Record<string, string>}
 */
export const KINDS_OF_VALUES = {
  static: "static",
  symbolic: "a formula of the input sizes",
  "no-formula": "follows from the input sizes, by no formula",
  data: "depends on data",
  other: "unknown for another reason",
  partial: "of unknown rank or type",
  unreachable: "never computed",
};

/** @param {Value} value */
export const isExact = ({ kind }) => kind === "static" || kind === "symbolic" || kind === "unreachable";

/** @param {number[]} places */
export const valuesAt = (places) => places.map((place) => values[place]);

export const inputs = valuesAt(data.inputs);
export const outputs = valuesAt(data.outputs);
export const listing = valuesAt(data.listing);

/** @type {GraphNode[]} */
export const nodes = data.nodes.map(([name, scope, operator, attributes, module, operands, results]) => ({
  sort: "node",
  name,
  path: texts[scope] ? `${name} in ${texts[scope]}` : name,
  operator: texts[operator],
  attributes: attributes.map((line) => texts[line]),
  module: modules[module],
  operands: valuesAt(operands),
  results: valuesAt(results),
  step: undefined,
  flops: undefined,
}));

export const mainNodes = data.main_nodes.map((place) => nodes[place]);

for (const [step, node] of mainNodes.entries()) node.step = step;
for (const [place, flops] of data.cost?.nodes ?? []) nodes[place].flops = flops;
for (const [place, part] of data.cost?.modules ?? []) modules[place].cost = part;
for (const node of nodes) {
  node.module.nodes.push(node);
  for (const result of node.results) result.node = node;
  for (const operand of node.operands) if (operand.readers.at(-1) !== node) operand.readers.push(node);
}

/** @param {Site} site */
export const nodeAt = (site) => (site === null ? undefined : nodes[site]);

/**
 * What makes a value, in a word.
 * @param {Value} value
 */
export const sourceOf = (value) => value.node?.operator ?? (value.role === "constant" ? "initializer" : "input");

/**
 * Whether a module is another, or lies in it.
 * @param {ModuleTree | undefined} module
 * @param {ModuleTree} outer
 * @returns {boolean}
 */
export const liesIn = (module, outer) => module !== undefined && (module === outer || liesIn(module.parent, outer));
