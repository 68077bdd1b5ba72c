// A choice of sizes, and what the contract says to it.

import { evaluate, namesIn, numbersIn } from "#formula";
import { data } from "#model";

export const MAX_SIZE = 2n ** 31n - 1n;

/** How far from a refused size, and from each number in a broken condition, others are tried one by one. */
const SEARCHED = 512n;

/** The sizes that a page may open with, from the most wanted. */
const STARTS = [128n, 512n, 32n, 16n, 8n, 2n, 16384n];

/**
 * The input sizes that the contract ties to others, as in `total >= past + seq`. Each follows its formula until the
 * reader sets it, so that moving one size does not at once break the tie.
 * @type {Map<string, string>}
 */
export const derived = new Map();

const inputSizes = new Set(data.input_sizes);

/**
 * The names that a formula depends on, directly or through derived sizes.
 * @param {string} formula
 */
function reach(formula) {
  const names = new Set(namesIn(formula));
  for (const name of names) for (const further of namesIn(derived.get(name) ?? "")) names.add(further);
  return names;
}

/**
 * The ways to read a condition, or its first alternative, as `name == formula` or `name >= formula`.
 * @param {string} condition
 * @param {"==" | ">="} sign
 */
function ties(condition, sign) {
  const [first, ...others] = condition.split(" or ");
  const sides = first.split(` ${sign} `);
  /** @param {string} side */
  const isFormula = (side) => !/[<>=]| (and|in) |^not /.test(side) && side.split("(").length === side.split(")").length;
  if (sides.length !== 2 || !sides.every(isFormula)) return [];
  const isCertain = sign === "==" && others.length === 0;
  const readings = sign === "==" ? [sides, sides.toReversed()] : [sides];
  return readings.filter(([name, formula]) => inputSizes.has(name) && (isCertain || namesIn(formula).length > 0));
}

for (const sign of /** @type {const} */ (["==", ">="])) {
  for (const { condition } of [...data.requirements, ...data.assumptions]) {
    const tie = ties(condition ?? "", sign).find(([name, formula]) => !derived.has(name) && !reach(formula).has(name));
    if (tie) derived.set(tie[0], tie[1]);
  }
}

export const freeSizes = data.input_sizes.filter((name) => !derived.has(name));

/**
 * @param {string} condition
 * @param {string} reason
 * @returns {Clause}
 */
const limit = (condition, reason) => ({ condition, reason, guard: null, node: null, operator: null, scope: [] });

/** All that sizes must meet. A guarded requirement counts where its guard is known to hold. */
const checks = [
  ...data.requirements,
  ...data.assumptions,
  ...data.guarded.filter((clause) => clause.guard),
  ...[...derived.keys()].map((name) => limit(`${name} >= 0`, "a size is not negative")),
  ...[...derived.keys()].map((name) => limit(`${name} <= ${MAX_SIZE}`, "a size is below 2^31")),
  ...data.unknowns.flatMap(({ name, at_least, at_most }) => [
    ...(at_least === null ? [] : [limit(`${name} >= ${at_least}`, "its lower bound")]),
    ...(at_most === null ? [] : [limit(`${name} <= ${at_most}`, "its upper bound")]),
  ]),
].flatMap((clause) => {
  if (!clause.condition) return [];
  const formula = clause.guard ? `not (${clause.guard}) or (${clause.condition})` : clause.condition;
  return [{ clause, formula, names: reach(formula) }];
});

export class Point {
  /** @type {Map<Amount, bigint | undefined>} */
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

  /** @param {Amount} formula */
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

  get broken() {
    this.#broken ??= checks.filter(({ formula }) => this.value(formula) === 0n).map(({ clause }) => clause);
    return this.#broken;
  }

  /** The guarded requirements that fail if their node runs, where the sizes do not tell whether it does. */
  get risks() {
    return data.guarded.filter(
      ({ condition, guard }) => this.value(condition ?? 1) === 0n && this.value(guard ?? "?") === undefined,
    );
  }

  /** Where they are refused, the formulas promise nothing. */
  get isAccepted() {
    return this.broken.length === 0;
  }

  /** The given sizes that take part in a broken condition. */
  get suspects() {
    const broken = checks.filter(({ formula }) => this.value(formula) === 0n);
    return [...this.given.keys()].filter((name) => broken.some(({ names }) => names.has(name)));
  }

  /**
   * The names for want of which these formulas have no value.
   * @param {Amount[]} formulas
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
      return size >= 0n && size <= MAX_SIZE && relevant.every(({ formula }) => evaluate(formula, lookup) !== 0n);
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
    const numbers = checks.filter(({ names }) => names.has(name)).flatMap(({ formula }) => numbersIn(formula));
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
