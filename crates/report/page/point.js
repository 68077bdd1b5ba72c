// A choice of sizes, and what the contract says to it.

import { evaluate, namesIn, numbersIn, UNKNOWN } from "#formula";
import { data } from "#model";

export const MAX_SIZE = 2n ** 31n - 1n;

/** How far from a refused size, and from each number in a broken condition, others are tried one by one. */
const SEARCHED = 512n;

/** The sizes that a page may open with, from the most wanted. */
const STARTS = [128n, 512n, 32n, 16n, 8n, 2n, 16384n];

/** The input sizes that follow a formula of others until the reader sets them. */
export const derived = new Map(data.derived);

export const freeSizes = data.input_sizes.filter((name) => !derived.has(name));

/**
 * The names that some formulas depend on, directly or through derived sizes.
 * @param {Formula[]} formulas
 */
function reach(formulas) {
  const names = new Set(formulas.flatMap(namesIn));
  for (const name of names) for (const further of namesIn(derived.get(name) ?? UNKNOWN)) names.add(further);
  return names;
}

/** All that sizes must meet. A guarded requirement counts where its guard is known to hold. */
const checks = [
  ...data.requirements,
  ...data.assumptions,
  ...data.guarded.filter(({ guard }) => guard !== null),
  ...data.limits,
].map((clause) => {
  const formulas = [clause.guard, clause.condition].filter((formula) => formula !== null);
  return { clause, formulas, names: reach(formulas) };
});

/**
 * @param {Clause} clause
 * @param {(formula: Formula) => bigint | undefined} value
 */
const isBroken = ({ condition, guard }, value) =>
  value(condition ?? UNKNOWN) === 0n && (guard === null || value(guard) === 1n);

export class Point {
  /** @type {Map<Formula, bigint | undefined>} */
  #known = new Map();
  /** @type {Clause[] | undefined} */
  #broken;

  /** @param {Map<string, bigint>} given The free input sizes, and the other sizes that the reader has set. */
  constructor(given) {
    this.given = given;
  }

  /** @type {Lookup} */
  lookup = (name) => {
    const formula = derived.get(name);
    return this.given.get(name) ?? (formula === undefined ? undefined : this.value(formula));
  };

  /** @param {Formula} formula */
  value(formula) {
    if (!this.#known.has(formula)) this.#known.set(formula, evaluate(formula, this.lookup));
    return this.#known.get(formula);
  }

  /**
   * @param {string} name
   * @param {bigint | undefined} size
   */
  with(name, size) {
    const given = new Map(this.given);
    if (size === undefined) given.delete(name);
    else given.set(name, size);
    return new Point(given);
  }

  #failed() {
    return checks.filter(({ clause }) => isBroken(clause, (formula) => this.value(formula)));
  }

  get broken() {
    this.#broken ??= this.#failed().map(({ clause }) => clause);
    return this.#broken;
  }

  /** The guarded requirements that fail if their node runs, where the sizes do not tell whether it does. */
  get risks() {
    return data.guarded.filter(
      ({ condition, guard }) => this.value(condition ?? UNKNOWN) === 0n && this.value(guard ?? UNKNOWN) === undefined,
    );
  }

  /** Where they are refused, the formulas promise nothing. */
  get isAccepted() {
    return this.broken.length === 0;
  }

  /** The given sizes that take part in a broken condition. */
  get suspects() {
    const broken = this.#failed();
    return [...this.given.keys()].filter((name) => broken.some(({ names }) => names.has(name)));
  }

  /**
   * The names for want of which these formulas have no value.
   * @param {Formula[]} formulas
   */
  missing(formulas) {
    return [...new Set(formulas.flatMap(namesIn))].filter((name) => this.lookup(name) === undefined);
  }

  /**
   * Gives a test of whether a value of one size meets every condition on it, if the others stay.
   * @param {string} name
   * @returns {(size: bigint) => boolean}
   */
  #tester(name) {
    const relevant = checks.filter(({ names }) => names.has(name));
    return (size) => {
      /** @type {Lookup} */
      const lookup = (other) => {
        const formula = derived.get(other);
        if (other === name) return size;
        return this.given.get(other) ?? (formula === undefined ? undefined : evaluate(formula, lookup));
      };
      /** @param {Formula} formula */
      const value = (formula) => evaluate(formula, lookup);
      return size >= 0n && size <= MAX_SIZE && !relevant.some(({ clause }) => isBroken(clause, value));
    };
  }

  /**
   * The accepted value of a size that is closest to a wanted one, within a distance.
   * @param {string} name
   * @param {bigint} wanted
   * @param {bigint} distance
   */
  snap(name, wanted, distance) {
    const accepts = this.#tester(name);
    for (let step = 0n; step <= distance && step <= SEARCHED; step++) {
      const found = [wanted - step, wanted + step].find(accepts);
      if (found !== undefined) return found;
    }
    return undefined;
  }

  /**
   * Accepted values of a size near its present one: one below and one above, where they are found.
   * @param {string} name
   */
  alternatives(name) {
    const [accepts, present] = [this.#tester(name), this.given.get(name) ?? 0n];
    const numbers = checks
      .filter(({ names }) => names.has(name))
      .flatMap(({ formulas }) => formulas.flatMap(numbersIn));
    const starts = [...new Set([present, ...numbers])].sort((a, b) => Number(a - b));
    return [-1n, 1n].flatMap((direction) => {
      const onward = starts.filter((start) => (start - present) * direction >= 0n);
      for (const start of direction < 0n ? onward.reverse() : onward) {
        for (let step = 0n; step <= SEARCHED; step++) {
          if (accepts(start + step * direction)) return [start + step * direction];
        }
      }
      return [];
    });
  }
}

/** Everyday sizes that the model accepts, if some are found. */
export function startingPoint() {
  const uniform = STARTS.map(
    (size) => new Point(new Map(freeSizes.map((name) => [name, /batch/i.test(name) ? 1n : size]))),
  );
  let risky;
  for (let point of uniform) {
    for (const name of point.suspects) {
      const size = point.suspects.includes(name) ? point.alternatives(name).at(-1) : undefined;
      if (size) point = point.with(name, size);
    }
    if (point.isAccepted && point.risks.length === 0) return point;
    if (point.isAccepted) risky ??= point;
  }
  return risky ?? uniform[0];
}
