// A choice of sizes, and what the contract says to it.

import { evaluate, namesIn, UNKNOWN } from "#formula";
import { data } from "#model";

export const MAX_SIZE = 2n ** 31n - 1n;

/** The input sizes that follow a formula of others until the reader sets them. */
export const derived = new Map(data.derived);

export const freeSizes = data.input_sizes.filter((name) => !derived.has(name));

export const unknownNames = new Set(data.unknowns.map(({ name }) => name));

/**
 * The upper bound of each unknown that has one below the largest size. Where bounds rest on each other in a circle, the last is left out.
 * @type {Map<string, Formula>}
 */
export const bounds = new Map();

/**
 * The names that some formulas depend on, directly or through derived sizes and bounds.
 * @param {Formula[]} formulas
 */
function reach(formulas) {
  const names = new Set(formulas.flatMap(namesIn));
  for (const name of names)
    for (const next of namesIn(derived.get(name) ?? bounds.get(name) ?? UNKNOWN)) names.add(next);
  return names;
}

for (const { name, at_most } of data.unknowns) {
  const isUseful = at_most !== null && (evaluate(at_most, () => undefined) ?? 0n) <= MAX_SIZE;
  if (isUseful && !reach([at_most]).has(name)) bounds.set(name, at_most);
}

/** All that sizes must meet. A guarded requirement counts where its guard is known to hold. */
export const checks = [
  ...data.requirements,
  ...data.assumptions,
  ...data.guarded.filter(({ guard }) => guard !== null),
  ...data.limits,
].map((clause) => {
  const formulas = [clause.guard, clause.condition].filter((formula) => formula !== null);
  return { clause, formulas, names: reach(formulas) };
});

/**
 * The number that a text stands for, or else why it cannot be this size. An unknown may be negative.
 * @param {string} name
 * @param {string} text
 */
export function readSize(name, text) {
  const number = Number(text);
  if (text.trim() === "") return "has no value";
  if (!Number.isInteger(number)) return "must be a whole number";
  if (number < 0 && !unknownNames.has(name)) return "cannot be negative";
  return Math.abs(number) > MAX_SIZE ? `must be at most ${MAX_SIZE}` : BigInt(number);
}

export class Point {
  /** @type {Map<Formula, bigint | undefined>} */
  #known = new Map();
  /** @type {typeof checks | undefined} */
  #failed;

  /**
   * @param {Map<string, bigint>} given The free input sizes, and the other sizes that the reader has set.
   * @param {Map<string, string>} mistyped What stands in the fields that hold no size.
   * @param {boolean} takesBounds Whether an unknown that is not set is at its upper bound.
   * @param {[string, bigint]} [trial] A size that goes before `given`, so that a search need not copy that.
   */
  constructor(given, mistyped = new Map(), takesBounds = false, trial = undefined) {
    this.given = given;
    this.mistyped = mistyped;
    this.takesBounds = takesBounds;
    this.trial = trial;
  }

  /** @type {Lookup} */
  lookup = (name) => {
    const size = this.trial?.[0] === name ? this.trial[1] : this.given.get(name);
    if (size !== undefined) return size;
    const bound = this.takesBounds ? this.value(bounds.get(name) ?? UNKNOWN) : undefined;
    return bound !== undefined && bound <= MAX_SIZE ? bound : this.value(derived.get(name) ?? UNKNOWN);
  };

  /** @param {Formula} formula */
  value(formula) {
    if (!this.#known.has(formula)) this.#known.set(formula, evaluate(formula, this.lookup));
    return this.#known.get(formula);
  }

  /**
   * @param {string} name
   * @param {bigint | string | undefined} size A text is read as the reader's input.
   */
  with(name, size) {
    const [given, mistyped] = [new Map(this.given), new Map(this.mistyped)];
    const read = typeof size === "string" ? readSize(name, size) : size;
    mistyped.delete(name);
    if (read === undefined) given.delete(name);
    else if (typeof read === "bigint") given.set(name, read);
    else mistyped.set(name, String(size));
    return new Point(given, mistyped, this.takesBounds);
  }

  /** @param {boolean} takesBounds */
  withBounds(takesBounds) {
    return new Point(this.given, this.mistyped, takesBounds);
  }

  /**
   * @param {string} name
   * @param {bigint} size
   */
  trying(name, size) {
    return new Point(this.given, this.mistyped, this.takesBounds, [name, size]);
  }

  /** @param {{condition: Formula | null, guard: Formula | null}} clause */
  breaks({ condition, guard }) {
    return this.value(condition ?? UNKNOWN) === 0n && (guard === null || this.value(guard) === 1n);
  }

  get #brokenChecks() {
    this.#failed ??= checks.filter(({ clause }) => this.breaks(clause));
    return this.#failed;
  }

  get broken() {
    return this.#brokenChecks.map(({ clause }) => clause);
  }

  /** The formulas then promise nothing, but the model need not fail. */
  get breaksOnlyAssumptions() {
    const { broken } = this;
    return data.consistent && broken.length > 0 && broken.every((clause) => data.assumptions.includes(clause));
  }

  /** The guarded requirements that fail if their node runs, where the sizes do not tell whether it does. */
  get risks() {
    return data.guarded.filter(
      ({ condition, guard }) => this.value(condition ?? UNKNOWN) === 0n && this.value(guard ?? UNKNOWN) === undefined,
    );
  }

  /** Whether every field holds a size. If not, nothing may be said of the sizes. */
  get isComplete() {
    return this.mistyped.size === 0;
  }

  /** Where they are refused, the formulas promise nothing. */
  get isAccepted() {
    return this.isComplete && this.#brokenChecks.length === 0;
  }

  /** The given sizes that take part in a broken condition. */
  get suspects() {
    const names = new Set(this.#brokenChecks.flatMap(({ names }) => [...names]));
    return [...this.given.keys()].filter((name) => names.has(name));
  }

  /**
   * The names for want of which these formulas have no value.
   * @param {Formula[]} formulas
   */
  missing(formulas) {
    return [...new Set(formulas.flatMap(namesIn))].filter((name) => this.lookup(name) === undefined);
  }
}
