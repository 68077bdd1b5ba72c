// Formulas and conditions, with Python's meaning over integers of any size. Each is a position in a table of trees.

import { data } from "#model";

const { formulas } = data;

/** The formula of which nothing is known. */
export const UNKNOWN = 0;

/** @type {(a: bigint, b: bigint) => bigint} */
export const modulo = (a, b) => ((a % b) + b) % b;

/**
 * The operations that need a value for every operand. True is 1 and false is 0.
 * @type {Record<string, (...operands: bigint[]) => bigint | boolean | undefined>}
 */
const OPERATIONS = {
  "?": () => undefined,
  neg: (a) => -a,
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "//": (a, b) => (b === 0n ? undefined : (a - modulo(a, b)) / b),
  "%": (a, b) => (b === 0n ? undefined : modulo(a, b)),
  min: (...all) => all.reduce((a, b) => (a < b ? a : b)),
  max: (...all) => all.reduce((a, b) => (a > b ? a : b)),
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  in: (size, ...options) => options.includes(size),
  not: (a) => a === 0n,
};

/**
 * A formula has no value if a name lacks one, or on a division by zero.
 * @param {Formula} formula
 * @param {Lookup} lookup
 * @returns {bigint | undefined}
 */
export function evaluate(formula, lookup) {
  const [operation, operands, text] = formulas[formula];
  if (operation === "int") return BigInt(text);
  if (operation === "name") return lookup(text);
  const values = operands.map((operand) => evaluate(operand, lookup));
  const known = values.filter((value) => value !== undefined);
  if (operation === "and" || operation === "or") {
    // One operand can decide it while others have no value.
    const decisive = operation === "or";
    if (known.some((value) => (value !== 0n) === decisive)) return BigInt(decisive);
    return known.length < values.length ? undefined : BigInt(!decisive);
  }
  const result = known.length < values.length ? undefined : OPERATIONS[operation](...known);
  return result === undefined ? undefined : BigInt(result);
}

/** @param {Formula | null} formula */
export const textOf = (formula) => (formula === null ? "" : formulas[formula][2]);

/** @param {Formula} formula */
export const operationOf = (formula) => formulas[formula][0];

/** @param {Formula} formula */
export const isNumber = (formula) => operationOf(formula) === "int";

/** @param {Formula} formula */
export const operandsOf = (formula) => formulas[formula][1];

/**
 * A formula and all that it is made of, each once.
 * @param {Formula} formula
 */
export function partsOf(formula) {
  const [seen, pending] = [new Set(/** @type {Formula[]} */ ([])), [formula]];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    if (!seen.has(next)) pending.push(...operandsOf(next).toReversed());
    seen.add(next);
  }
  return [...seen];
}

/** @param {Formula} formula */
export const namesIn = (formula) =>
  partsOf(formula)
    .filter((part) => operationOf(part) === "name")
    .map(textOf);

/** @param {Pieces} pieces */
export const sizesOf = (pieces) => pieces.filter((piece) => typeof piece !== "string");

/**
 * The terms of a sum.
 * @param {Formula} formula
 * @returns {Formula[]}
 */
export function summands(formula) {
  const [operation, operands] = formulas[formula];
  return operation === "+" || operation === "-" ? operands.flatMap(summands) : [formula];
}

/**
 * The formula's text, with a number for each name that has one.
 * @param {Formula} formula
 * @param {Lookup} lookup
 */
export function substitute(formula, lookup) {
  return textOf(formula).replace(/[^-+*/%(),<>=!\s]+/g, (word) => String(lookup(word) ?? word));
}
