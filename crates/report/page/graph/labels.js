// The texts of the figures and of the edges, and the room that they take.

import { typeNow } from "#failure";
import { head, plural, tail } from "#format";
import { isNumber, sizesOf, textOf } from "#formula";
import { isBody, isTerminal, lineage, nodesIn } from "#graph/figures";
import { liesIn } from "#model";
import { asNumber, plain } from "#shapes";
import { point } from "#state";

/** @import { Point } from "#point" */

/** The characters of a title, of a line below it, and of a line on an edge. */
const [MAX_TITLE, MAX_SUBTITLE, MAX_LINE] = [34, 28, 44];

/** The types that the label of one edge spells out. */
const MAX_TYPES = 3;

export const LINE_HEIGHT = 13;

const pen = document.createElement("canvas").getContext("2d");
const mono = getComputedStyle(document.documentElement).getPropertyValue("--mono");

/**
 * @param {string} font As in the styles.
 * @returns {(text: string) => number}
 */
function ruler(font) {
  const widths = new Map();
  return (text) => {
    if (pen && !widths.has(text)) {
      pen.font = font;
      widths.set(text, Math.ceil(pen.measureText(text).width));
    }
    return widths.get(text) ?? 0;
  };
}

export const titleWidth = ruler("600 12.5px system-ui, sans-serif");
export const smallWidth = ruler(`10.5px ${mono}`);

/**
 * A module's name without that of the box around it.
 * @param {Figure} figure
 */
function ownName({ module, parent }) {
  const outer = lineage(parent).find((box) => box.kind !== "series" && box.kind !== "holder")?.module;
  const inherited = outer && outer !== module && liesIn(module, outer) ? outer.name.length : 0;
  return module.name.slice(inherited).replace(/^[./]/, "");
}

/**
 * Some names in short: `layer.0–11` if they count up, and else the first and the last.
 * @param {string[]} names
 */
function range(names) {
  const [first, last] = [names[0], names[names.length - 1]];
  if (names.every((name) => name === first)) return first;
  const numbers = [...first.matchAll(/\d+/g)].map(({ 0: start, index }) => {
    /** @param {string | number} number */
    const withNumber = (number) => `${first.slice(0, index)}${number}${first.slice(index + start.length)}`;
    const countsUp = names.every((name, at) => name === withNumber(Number(start) + at));
    return countsUp && withNumber(`${start}–${Number(start) + names.length - 1}`);
  });
  const both = `${first} … ${last}`;
  return numbers.find(Boolean) || (both.length <= MAX_TITLE ? both : `${tail(first, MAX_TITLE - 2)} …`);
}

/**
 * The operators that say most of a block: those with FLOPs or weights, and among them the most frequent.
 * @param {Figure} block
 */
function chiefOperators(block) {
  /** @param {GraphNode[]} members */
  const weight = (members) =>
    members.length * (/Conv|MatMul|Gemm|Attention|Softmax|LSTM|GRU/.test(members[0].operator) ? 100 : 1);
  const groups = [...Map.groupBy(nodesIn(block), ({ operator }) => operator).values()];
  const chief = groups.sort((a, b) => weight(b) - weight(a)).slice(0, 2);
  return chief.map(([{ operator }]) => operator.replace(/.*\./, "")).join(", ") + (groups.length > 2 ? ", …" : "");
}

/**
 * @param {Figure} figure
 * @returns {string}
 */
export function titleOf(figure) {
  const { kind, node, items, values } = figure;
  // The domain of a function is often a whole path of Python packages.
  if (node) return node.operator.length > MAX_TITLE ? node.operator.replace(/.*\./, "") : node.operator;
  if (kind === "graph") return isBody(figure) ? "body" : figure.name || "The whole model";
  if (kind === "module") return ownName(figure);
  if (kind === "series") return items[0].kind === "block" ? chiefOperators(items[0]) : range(items.map(titleOf));
  if (kind !== "block") return range(values.map(({ name }) => name));
  const named = items.filter(
    (item) => item.kind === "module" || (item.kind === "series" && item.items[0].kind === "module"),
  );
  return 2 * named.reduce((sum, { size }) => sum + size, 0) > figure.size
    ? range(named.map(titleOf))
    : chiefOperators(figure);
}

/** @param {Figure} figure */
function subtitleOf(figure) {
  const { kind, node, items, values, size, parent } = figure;
  if (isTerminal(figure)) return values.length > 1 ? `${values.length} ${kind}` : kind.slice(0, -1);
  if (kind === "series") return `${items.length} × ${plural(items[0].size, "node")}`;
  if (!node) return plural(size, "node");
  // What the box and the title say need not be said again.
  const name = node.name.replace(`${node.operator}(`, "(");
  const outer = `${parent?.module.name}/`;
  if (name.startsWith(outer)) return name.slice(outer.length);
  return node.module === parent?.module || node.name.startsWith(node.module.name) ? name : ownName(figure);
}

/** @type {WeakMap<Figure, {title: string, subtitle: string}>} */
const captions = new WeakMap();

/** @param {Figure} figure */
export function textsOf(figure) {
  const texts = captions.get(figure) ?? {
    title: (figure.kind === "block" ? head : tail)(titleOf(figure), MAX_TITLE),
    subtitle: tail(subtitleOf(figure), MAX_SUBTITLE),
  };
  captions.set(figure, texts);
  return texts;
}

/**
 * A type on as many lines as it takes. Lines break between axes, and a long formula loses its middle, so no axis is lost.
 * @param {Pieces} pieces
 * @param {(size: Formula) => string} spell
 */
function wrapped(pieces, spell) {
  const lines = [""];
  for (const piece of pieces) {
    const whole = typeof piece === "string" ? piece : spell(piece);
    const text = whole.length > MAX_LINE ? head(whole, MAX_LINE / 2) + whole.slice(-MAX_LINE / 2) : whole;
    const line = lines[lines.length - 1];
    if (typeof piece !== "string" && line.endsWith(" ") && line.length + text.length > MAX_LINE) lines.push(text);
    else lines[lines.length - 1] += text;
  }
  return lines.map((line) => line.trimEnd());
}

/**
 * @typedef {object} Label
 * @property {{text: string, isNumbers: boolean}[]} lines
 * @property {number} width
 * @property {number} height
 */

/**
 * @param {Label["lines"]} lines
 * @returns {Label}
 */
const measured = (lines) => ({
  lines,
  width: Math.max(...lines.map(({ text }) => smallWidth(text))) + 8,
  height: lines.length * LINE_HEIGHT + 2,
});

/**
 * @param {{pieces: Pieces, holds: boolean}} type
 * @param {number} times
 */
function linesOf({ pieces, holds }, times) {
  const formulas = wrapped([...pieces, times > 1 ? ` ×${times}` : ""], textOf);
  const isStatic = sizesOf(pieces).every(isNumber);
  const bare = pieces.map((piece, at) =>
    at === 0 && typeof piece === "string" ? piece.replace(/^[^([]+\[/, "[") : piece,
  );
  /** @param {Formula} size */
  const spell = (size) => asNumber(size, true);
  // The numbers keep their line where there are none, so the drawing stays put.
  const hasNumbers = holds && plain(pieces) !== plain(pieces, spell);
  const numbers = hasNumbers ? wrapped(bare, spell) : isStatic ? [] : [""];
  return [...formulas, ...numbers].map((text, at) => ({ text, isNumbers: at >= formulas.length }));
}

/**
 * The labels at the present sizes, by the values of an edge and, for an edge with one value, by its type.
 * @type {{at: Point | undefined, labels: Map<Value[] | Pieces, Label>[]}}
 */
const known = { at: undefined, labels: [] };

/**
 * The label of an edge with these values.
 * @param {Value[]} values
 */
export function labelOf(values) {
  if (known.at !== point.value) [known.at, known.labels] = [point.value, [new Map(), new Map()]];
  const { pieces, holds } = typeNow(values[0]);
  const [labels, key] = [known.labels[Number(holds)], values.length > 1 ? values : pieces];
  let label = labels.get(key);
  if (!label) {
    const groups = [...Map.groupBy(values.map(typeNow), ({ pieces }) => pieces).values()];
    const more = groups.slice(MAX_TYPES).flat().length;
    const lines = groups.slice(0, MAX_TYPES).flatMap((group) => linesOf(group[0], group.length));
    label = measured(more > 0 ? [...lines, { text: `and ${more} more`, isNumbers: false }] : lines);
    labels.set(key, label);
  }
  return label;
}
