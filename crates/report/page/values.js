// The table of values, with its search.

import { byId, control, fill, html } from "#dom";
import { grouped, plural } from "#format";
import { sourceOf, values } from "#model";
import { asNumber, byteCount, coloured, plain, weight } from "#shapes";
import { chosen, point } from "#state";
import { Table } from "#table";

/** @type {string[] | undefined} */
let haystacks;

/**
 * The values that have every word in their name, type, operator, node or module. Constants must be asked for.
 * @param {string} query
 * @param {string} kind
 */
function search(query, kind) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  /** @param {Value} value */
  const isOfKind = ({ role, precision }) => {
    if (role === "constant") return kind === role || (!kind && words.length > 0);
    return !kind || kind === precision;
  };
  if (words.length === 0) return values.filter(isOfKind);
  haystacks ??= values.map((value) =>
    [value.path, plain(value.type), sourceOf(value), value.node?.name, value.node?.module].join(" ").toLowerCase(),
  );
  return values.filter((value, place) => isOfKind(value) && words.every((word) => haystacks?.[place].includes(word)));
}

/**
 * What has no number may be the largest, and comes first.
 * @param {Value[]} found
 */
function largestFirst(found) {
  const weighed = found.map((value) => ({ value, bytes: Number(byteCount(value) ?? Number.MAX_VALUE) }));
  return weighed.sort((a, b) => b.bytes - a.bytes).map(({ value }) => value);
}

/** @param {Value} value */
const cells = (value) => [
  html("span", { class: "name", title: value.path }, html("bdi", {}, value.path)),
  html("span", { class: "faint" }, sourceOf(value)),
  coloured(value.type),
  coloured(value.type, asNumber),
  html("span", { class: "number" }, weight(value)),
];

export function showValues() {
  const [query, kind] = [control("search", HTMLInputElement), control("kind", HTMLSelectElement)];
  const isSorted = control("largest", HTMLInputElement);
  const table = new Table(byId("table"), cells, (value) => chosen.set(value));
  let found = search("", "");
  const list = () => {
    table.show(isSorted.checked ? largestFirst(found) : found, chosen.value);
    fill(byId("found"), `${grouped(found.length)} of ${plural(values.length, "value")}`);
  };
  for (const input of [query, kind, isSorted]) {
    input.addEventListener("input", () => {
      found = search(query.value, kind.value);
      table.port.scrollTop = 0;
      list();
    });
  }
  query.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    table.go(0);
    table.port.focus();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === query || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    query.focus();
    query.select();
  });
  point.watch(list);
  chosen.watch(() => {
    list();
    table.reveal();
  });
}
