// The page's data, with its tables joined into a graph.

import { byId } from "#dom";

/** @type {Data} */
export const data = JSON.parse(byId("data").textContent ?? "");

const { texts } = data;

/** @type {Value[]} */
export const values = data.values.map(([name, scope, role, precision, type, content, origins, gaps]) => ({
  path: texts[scope] ? `${texts[scope]} > ${name}` : name,
  role: texts[role],
  precision: texts[precision],
  type: data.types[type][0],
  bytes: data.types[type][1],
  content: content === null ? undefined : data.contents[content],
  origins,
  gaps: gaps.map((gap) => data.gaps[gap]),
  isOutput: false,
  node: undefined,
  readers: [],
}));

/** @param {number[]} places */
const valuesAt = (places) => places.map((place) => values[place]);

export const inputs = valuesAt(data.inputs);
export const outputs = valuesAt(data.outputs);

/** @type {GraphNode[]} */
export const nodes = data.nodes.map(([name, operator, module, operands, results]) => ({
  name: texts[name],
  operator: texts[operator],
  module: texts[module],
  operands: valuesAt(operands),
  results: valuesAt(results),
}));

for (const output of outputs) output.isOutput = true;
for (const node of nodes) {
  for (const result of node.results) result.node = node;
  for (const operand of new Set(node.operands)) operand.readers.push(node);
}

/**
 * The first result of the main graph's node of this name.
 * @param {string} name
 */
export function resultOf(name) {
  const place = data.nodes.findIndex((row) => texts[row[0]] === name && !texts[data.values[row[4][0]][1]]);
  return nodes[place]?.results.at(0);
}

/**
 * What makes a value, in a word.
 * @param {Value} value
 */
export const sourceOf = (value) => value.node?.operator ?? (value.role === "constant" ? "initializer" : "input");
