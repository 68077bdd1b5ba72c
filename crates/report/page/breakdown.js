// The cost by operator and by module.

import { excuse, total } from "#cost";
import { abridged, badge, byId, code, control, faint, html } from "#dom";
import { bytes, count, grouped, plural } from "#format";
import { textOf } from "#formula";
import { point } from "#state";

/**
 * @param {Cost} cost
 * @param {string} way
 */
function groups(cost, way) {
  const parts = way === "operators" ? cost.operators : cost.modules;
  return Map.groupBy(parts, ({ name }) => (way === "layers" ? name.replace(/(?<=^|[./])\d+(?=$|[./])/g, "*") : name));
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

/** @param {Cost} cost */
export function showBreakdown(cost) {
  const [way, show] = [control("way", HTMLSelectElement), abridged(byId("parts"), 10)];
  const update = () => {
    const whole = total(point.value, [cost.flops]);
    /** @param {string} name @param {string[]} kinds */
    const leftOut = (name, kinds) =>
      way.value === "operators" &&
      cost.caveats.some(({ operator, kind }) => operator === name && kinds.includes(kind)) &&
      badge("some left out", "doubtful");
    const rows = [...groups(cost, way.value)].map(([name, parts]) => {
      const [flops, parameters] = [sum(parts, "flops"), parts.reduce((all, part) => all + BigInt(part.parameters), 0n)];
      // What has no number may be the largest.
      return { name, parts, flops, parameters, rank: Number(flops.value ?? Number.MAX_VALUE) };
    });
    rows.sort((a, b) => b.rank - a.rank || Number(b.parameters - a.parameters));
    show(rows, ({ name, parts, flops, parameters }) => {
      const share = whole && flops.value !== undefined ? (100 * Number(flops.value)) / Number(whole) : undefined;
      const bar = html("span", { class: "bar" }, html("span", { style: `width: ${Math.min(share ?? 0, 100)}%` }));
      const formula = parts.length === 1 ? code(textOf(parts[0].flops)) : faint(plural(parts.length, "module"));
      return html(
        "tr",
        {},
        html("th", { scope: "row", title: name }, name || faint("(none)")),
        html("td", { class: "share" }, share !== undefined && [bar, `${share.toFixed(1)}%`]),
        cell(flops, count, leftOut(name, ["no-cost", "unknown-work"])),
        cell(sum(parts, "activation_bytes"), bytes, leftOut(name, ["unknown-bytes"])),
        cell({ amounts: [], value: parameters }, count),
        html("td", { title: formula.textContent ?? "" }, formula),
      );
    });
  };
  way.addEventListener("change", update);
  point.watch(update);
}
