// The cost by operator, and by module as a tree.

import { bind, word } from "#choices";
import { excuse, total } from "#cost";
import { badge, button, byId, code, control, faint, fill, html } from "#dom";
import { bytes, count, grouped, pattern, plural } from "#format";
import { textOf } from "#formula";
import { link } from "#links";
import { modules, nodeAt } from "#model";
import { point, query, view, watchIn } from "#state";

/** The rows under one parent that are shown until all are asked for. */
const MAX_ROWS = 12;

/** A module with this share of the FLOPs starts open. */
const OPEN_SHARE = 0.9;

/**
 * @typedef {object} Row
 * @property {() => Child[]} name
 * @property {Part[]} parts All that it adds up.
 * @property {Row[]} children
 * @property {string} [operator]
 * @property {boolean} [isOpen]
 * @property {boolean} [isWhole] Whether all its children are shown.
 */

/**
 * @param {Cost} cost
 * @returns {Row[]}
 */
function operatorRows(cost) {
  /** @param {string} operator */
  const search = (operator) => {
    query.set(`op:${operator}`);
    view.set("values");
  };
  return cost.operators.map(([operator, part]) => ({
    name: () => [button(operator, () => search(operator))],
    parts: [part],
    children: [],
    operator,
  }));
}

/**
 * The rows below some modules that count as one.
 * @param {ModuleTree[]} parents
 * @param {(label: string) => string} key The same for the modules that are added up.
 * @returns {Row[]}
 */
function moduleRows(parents, key) {
  const groups = Map.groupBy(
    parents.flatMap(({ children }) => children),
    ({ label }) => key(label),
  );
  const rows = [...groups].map(([common, members]) => {
    const [children, copies] = [moduleRows(members, key), members.length / parents.length];
    const own = members.flatMap(({ cost }) => cost ?? []);
    const label = members.every(({ label }) => label === members[0].label) ? members[0].label : common;
    const name = () => [link(members[0], label), copies > 1 && faint(` ×${Number(copies.toFixed(1))}`)];
    // A module that only holds another shares its row.
    if (children.length === 1) return { ...children[0], name: () => [...name(), faint(" › "), ...children[0].name()] };
    return { name, children, parts: children.length > 0 ? children.flatMap(({ parts }) => parts) : own };
  });
  const [counted, own] = [rows.filter(({ parts }) => parts.length > 0), parents.flatMap(({ cost }) => cost ?? [])];
  const label = parents[0].parent ? "its own nodes" : "in no module";
  const hasOwnRow = own.length > 0 && (counted.length > 0 || !parents[0].parent);
  return hasOwnRow ? [...counted, { name: () => [faint(label)], parts: own, children: [] }] : counted;
}

/**
 * @param {Part[]} parts
 * @param {"flops" | "activation_bytes"} key
 */
function sum(parts, key) {
  const amounts = parts.map((part) => part[key]);
  return { amounts, value: total(point.value, amounts) };
}

/**
 * @param {ReturnType<typeof sum>} figure
 * @param {(amount: bigint) => string} round
 * @param {Child} mark
 */
function cell({ amounts, value }, round, mark = false) {
  const title = value === undefined ? excuse(point.value, amounts) : grouped(value);
  return html("td", { class: "number", title }, mark, " ", value === undefined ? "–" : round(value));
}

class Breakdown {
  /**
   * The row whose button gets the focus when the table is drawn again.
   * @type {Row | undefined}
   */
  #touched;

  /** @param {Cost} cost */
  constructor(cost) {
    this.cost = cost;
  }

  /** @param {Row} root */
  show(root) {
    const redraw = (/** @type {Row} */ row) => {
      this.#touched = row;
      this.show(root);
      /** @type {HTMLElement | null} */ (byId("parts").querySelector(".touched"))?.focus();
    };
    fill(byId("parts"), this.#below(root, 0, redraw));
  }

  /**
   * @param {Row} parent
   * @param {number} depth
   * @param {(row: Row) => void} redraw
   * @returns {HTMLElement[]}
   */
  #below(parent, depth, redraw) {
    const whole = total(point.value, [this.cost.flops]);
    const rows = parent.children.map((row) => {
      const [flops, parameters] = [
        sum(row.parts, "flops"),
        row.parts.reduce((all, part) => all + BigInt(part.parameters), 0n),
      ];
      const share = whole && flops.value !== undefined ? Number(flops.value) / Number(whole) : undefined;
      // What has no number may be the largest.
      return { row, flops, parameters, share, rank: Number(flops.value ?? Number.MAX_VALUE) };
    });
    rows.sort((a, b) => b.rank - a.rank || Number(b.parameters - a.parameters));
    const indent = `padding-left: ${16 * depth}px`;
    const lines = rows.slice(0, parent.isWhole ? undefined : MAX_ROWS).flatMap(({ row, flops, parameters, share }) => {
      row.isOpen ??= rows.length === 1 || (share ?? 0) >= OPEN_SHARE;
      const bar = html("span", { class: "bar" }, html("span", { style: `width: ${100 * Math.min(share ?? 0, 1)}%` }));
      const formula =
        row.parts.length === 1 ? code(textOf(row.parts[0].flops)) : faint(plural(row.parts.length, "module"));
      const line = html(
        "tr",
        {},
        html(
          "th",
          { scope: "row", style: indent },
          row.operator === undefined && this.#toggle(row, redraw),
          row.name(),
        ),
        html("td", { class: "share" }, share !== undefined && [bar, `${(100 * share).toFixed(1)}%`]),
        cell(flops, count, this.#leftOut(row, ["no-cost", "unknown-work"])),
        cell(sum(row.parts, "activation_bytes"), bytes, this.#leftOut(row, ["unknown-bytes"])),
        cell({ amounts: [], value: parameters }, count),
        html("td", { title: formula.textContent ?? "" }, formula),
      );
      return [line, ...(row.isOpen ? this.#below(row, depth + 1, redraw) : [])];
    });
    if (parent.isWhole || rows.length <= MAX_ROWS) return lines;
    const more = button(`Show all ${rows.length}`, () => {
      parent.isWhole = true;
      redraw(parent);
    });
    return [...lines, html("tr", {}, html("td", { colspan: 2, style: indent }, more))];
  }

  /**
   * @param {Row} row
   * @param {(row: Row) => void} redraw
   */
  #toggle(row, redraw) {
    if (row.children.length === 0) return html("span", { class: "toggle" });
    const flip = () => {
      row.isOpen = !row.isOpen;
      redraw(row);
    };
    const toggle = button(row.isOpen ? "▾" : "▸", flip, row === this.#touched ? "toggle touched" : "toggle");
    toggle.ariaExpanded = String(row.isOpen);
    toggle.ariaLabel = "Its modules";
    return toggle;
  }

  /**
   * @param {Row} row
   * @param {string[]} kinds
   */
  #leftOut({ operator }, kinds) {
    const isLeftOut = this.cost.caveats.some(
      ({ node, kind }) => nodeAt(node)?.operator === operator && kinds.includes(kind),
    );
    return operator !== undefined && isLeftOut && badge("some left out", "doubtful");
  }
}

/** @param {Cost} cost */
export function showBreakdown(cost) {
  /** @type {Record<string, () => Row[]>} */
  const ways = {
    layers: () => moduleRows([modules[0]], pattern),
    modules: () => moduleRows([modules[0]], String),
    operators: () => operatorRows(cost),
  };
  const way = word("breakdown", modules.length > 1 ? Object.keys(ways) : Object.keys(ways).reverse());
  const [table, roots] = [new Breakdown(cost), /** @type {Record<string, Row>} */ ({})];
  bind(control("way", HTMLSelectElement), way);
  watchIn(["cost"], [point, way], () => {
    roots[way.value] ??= { name: () => [], parts: [], children: ways[way.value]() };
    table.show(roots[way.value]);
  });
}
