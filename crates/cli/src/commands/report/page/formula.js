// Formulas and conditions as shapecheck prints them, with Python's meaning over integers of any size.

const TOKEN = /\/\/|[=!<>]=|[-+*%(),<>?]|[^-+*%(),<>?/=!\s]+/g;
const KEYWORDS = new Set(["and", "or", "not", "in", "min", "max"]);

/** @typedef {(a: bigint, b: bigint) => bigint | undefined} Operation */

/** @type {Operation} */
const modulo = (a, b) => (b === 0n ? undefined : ((a % b) + b) % b);

/** @type {Record<string, Operation>} */
const PRODUCTS = {
  "*": (a, b) => a * b,
  "//": (a, b) => (b === 0n ? undefined : (a - (modulo(a, b) ?? 0n)) / b),
  "%": modulo,
};

/** @type {Record<string, Operation>} */
const SUMS = { "+": (a, b) => a + b, "-": (a, b) => a - b };

/** @type {Record<string, Operation>} */
const COMPARISONS = {
  "==": (a, b) => BigInt(a === b),
  "!=": (a, b) => BigInt(a !== b),
  "<": (a, b) => BigInt(a < b),
  "<=": (a, b) => BigInt(a <= b),
  ">": (a, b) => BigInt(a > b),
  ">=": (a, b) => BigInt(a >= b),
};

/** @type {Record<string, Operation>} */
const EXTREMES = { min: (a, b) => (a < b ? a : b), max: (a, b) => (a > b ? a : b) };

/** @param {string} token */
const isNumber = (token) => /^\d/.test(token);

/** @param {string} token */
const isName = (token) => /^[^-+*%(),<>?/=!\d]/.test(token) && !KEYWORDS.has(token);

/**
 * A loop and no tree, so that a long sum needs no deep stack.
 * @param {Evaluator} first
 * @param {[Operation, Evaluator][]} rest
 * @returns {Evaluator}
 */
function chain(first, rest) {
  if (rest.length === 0) return first;
  return (lookup) => {
    let result = first(lookup);
    for (const [operation, operand] of rest) {
      const next = operand(lookup);
      if (result === undefined || next === undefined) return undefined;
      result = operation(result, next);
    }
    return result;
  };
}

class Parser {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
    this.tokens = text.match(TOKEN) ?? [];
    this.position = 0;
  }

  /** @param {string | undefined} token */
  accept(token) {
    const isThere = this.tokens[this.position] === token;
    if (isThere) this.position++;
    return isThere;
  }

  /** @param {string | undefined} token */
  expect(token) {
    if (!this.accept(token)) throw new SyntaxError(`expected ${token ?? "the end"} in ${this.text}`);
  }

  /** @returns {Evaluator} */
  disjunction() {
    return this.junction("or", () => this.junction("and", () => this.negation()));
  }

  /**
   * One operand can decide it while others have no value.
   * @param {"and" | "or"} word
   * @param {() => Evaluator} operand
   * @returns {Evaluator}
   */
  junction(word, operand) {
    const operands = [operand()];
    while (this.accept(word)) operands.push(operand());
    if (operands.length === 1) return operands[0];
    const decisive = BigInt(word === "or");
    return (lookup) => {
      const truths = operands.map((each) => each(lookup));
      if (truths.includes(decisive)) return decisive;
      return truths.includes(undefined) ? undefined : 1n - decisive;
    };
  }

  /** @returns {Evaluator} */
  negation() {
    if (this.accept("not")) return chain(this.negation(), [[COMPARISONS["=="], () => 0n]]);
    const subject = this.series(COMPARISONS, () => this.series(SUMS, () => this.series(PRODUCTS, () => this.atom())));
    if (!this.accept("in")) return subject;
    const options = this.list();
    return (lookup) => {
      const [value, values] = [subject(lookup), options.map((option) => option(lookup))];
      return value === undefined || values.includes(undefined) ? undefined : BigInt(values.includes(value));
    };
  }

  /**
   * @param {Record<string, Operation>} operations
   * @param {() => Evaluator} operand
   */
  series(operations, operand) {
    const first = operand();
    /** @type {[Operation, Evaluator][]} */
    const rest = [];
    while (Object.hasOwn(operations, this.tokens[this.position])) {
      rest.push([operations[this.tokens[this.position++]], operand()]);
    }
    return chain(first, rest);
  }

  list() {
    const items = [];
    this.expect("(");
    while (!this.accept(")")) {
      items.push(this.disjunction());
      this.accept(",");
    }
    return items;
  }

  /** @returns {Evaluator} */
  atom() {
    const token = this.tokens[this.position++] ?? "";
    if (token === "?") return () => undefined;
    if (token === "-") return chain(() => 0n, [[SUMS["-"], this.atom()]]);
    if (token === "(") {
      const inner = this.disjunction();
      this.expect(")");
      return inner;
    }
    if (Object.hasOwn(EXTREMES, token)) {
      const [first, ...rest] = this.list();
      return chain(
        first,
        rest.map((operand) => [EXTREMES[token], operand]),
      );
    }
    if (isName(token)) return (lookup) => lookup(token);
    if (!isNumber(token)) throw new SyntaxError(`unexpected ${token || "end"} in ${this.text}`);
    const number = BigInt(token);
    return () => number;
  }
}

/** @type {Map<string, Evaluator>} */
const parsed = new Map();

/**
 * @param {Amount} formula
 * @param {Lookup} lookup
 */
export function evaluate(formula, lookup) {
  if (typeof formula === "number") return BigInt(formula);
  let evaluator = parsed.get(formula);
  if (!evaluator) {
    const parser = new Parser(formula);
    evaluator = parser.disjunction();
    parser.expect(undefined);
    parsed.set(formula, evaluator);
  }
  return evaluator(lookup);
}

/** @param {Amount} formula */
const tokensOf = (formula) => [...new Set(String(formula).match(TOKEN))];

/** @param {Amount} formula */
export const namesIn = (formula) => tokensOf(formula).filter(isName);

/** @param {Amount} formula */
export const numbersIn = (formula) => tokensOf(formula).filter(isNumber).map(BigInt);

/**
 * The formula with a number for each name that has one.
 * @param {string} formula
 * @param {Lookup} lookup
 */
export function substitute(formula, lookup) {
  return formula.replace(TOKEN, (token) => String((isName(token) ? lookup(token) : undefined) ?? token));
}
