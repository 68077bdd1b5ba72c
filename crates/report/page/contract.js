// The model's inputs and outputs, and the conditions on their sizes.

import { abridged, badge, button, byId, code, faint, fill, html } from "#dom";
import { grouped, site } from "#format";
import { textOf, UNKNOWN } from "#formula";
import { data, inputs, outputs } from "#model";
import { asNumber, coloured } from "#shapes";
import { point, visit } from "#state";

const MAX_ROWS = 6;

const dependencies = new Map(data.cost?.outputs.map(({ name, depends_on }) => [name, depends_on]));

/**
 * @param {Value} value
 * @param {string} label
 */
function signatureRow(value, label) {
  const sizes = label === "output" ? dependencies.get(value.path) : undefined;
  const cells = [
    faint(label),
    button(value.path, () => visit(value)),
    coloured(value.type),
    coloured(value.type, asNumber),
    sizes && faint(`depends on ${sizes.join(", ") || "no input size"}`),
  ];
  return html(
    "tr",
    {},
    cells.map((cell) => html("td", {}, cell)),
  );
}

/**
 * @param {Clause} clause
 * @param {boolean} isGuarded
 */
function verdict({ condition, guard }, isGuarded) {
  const [holds, applies] = [condition, guard].map((formula) => point.value.value(formula ?? UNKNOWN));
  if (applies === 0n) return badge("not reached", "plain");
  if (holds === undefined) return badge(condition ? "undecided" : "believed", "plain");
  if (holds) return badge("holds", "good");
  return isGuarded && applies === undefined ? badge("may break", "doubtful") : badge("broken", "bad");
}

/** @param {[string, Clause]} line */
function clauseRow([verb, clause]) {
  const isGuarded = verb === "guarded";
  const where = isGuarded && (clause.guard ? [" where ", code(textOf(clause.guard))] : [" if its node runs"]);
  return html(
    "tr",
    {},
    html("td", {}, verdict(clause, isGuarded)),
    html("td", {}, faint(isGuarded ? "requires" : verb)),
    html("td", {}, code(textOf(clause.condition)), where),
    html("td", {}, faint([site(clause), clause.reason].filter(Boolean).join(": "))),
  );
}

function census() {
  if (!data.cost) return "";
  const { static: fixed, symbolic, dependent, partial } = data.cost.values;
  /** @type {[number, string][]} */
  const kinds = [
    [fixed, "static"],
    [symbolic, "formulas of the input sizes"],
    [dependent, "dependent on data or on a loop's trip"],
    [partial, "of unknown rank or type"],
  ];
  const counted = kinds.filter(([count]) => count > 0).map(([count, kind]) => `${grouped(count)} ${kind}`);
  return counted.length > 0 && `Computed values: ${counted.join(", ")}`;
}

export function showContract() {
  const [showInputs, showOutputs] = [abridged(byId("inputs"), MAX_ROWS), abridged(byId("outputs"), MAX_ROWS)];
  const showClauses = abridged(byId("clauses"), 3 * MAX_ROWS);
  const kinds = Object.entries({ requires: data.requirements, assumes: data.assumptions, guarded: data.guarded });
  const lines = kinds.flatMap(([verb, clauses]) =>
    clauses.map((clause) => /** @type {[string, Clause]} */ ([verb, clause])),
  );
  byId("no-clauses").hidden = lines.length > 0;
  fill(byId("census"), census());
  point.watch(() => {
    showInputs(inputs, (value) => signatureRow(value, "input"));
    showOutputs(outputs, (value) => signatureRow(value, "output"));
    showClauses(lines, clauseRow);
  });
}
