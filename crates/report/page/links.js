// Names that lead to what they name.

import { breakable, html } from "#dom";
import { visit } from "#graph/open";
import { inputs, listing, modules, nodeAt, nodes } from "#model";

/**
 * @param {Thing | ModuleTree} thing
 * @param {string} label
 */
export function link(thing, label = thing.sort === "value" || thing.sort === "node" ? thing.path : thing.name) {
  const element = html("span", { class: "link", role: "link", tabindex: 0 }, breakable(label));
  element.addEventListener("click", () => visit(thing));
  element.addEventListener("keydown", (event) => event.key === "Enter" && visit(thing));
  return element;
}

/**
 * The node or the input at which something happens.
 * @param {{node: Site, input?: string | null}} place
 * @returns {Child[]}
 */
export function site({ node, input }) {
  const [found, value] = [nodeAt(node), inputs.find(({ name }) => name === input)];
  if (found) return [link(found)];
  return input ? ["the input ", value ? link(value) : input] : [];
}

/** @type {Map<string, (Value | GraphNode | ModuleTree)[]> | undefined} */
let byName;

/** The places in the engine's messages at which a name stands, with the sort of thing that it names. */
const MENTIONS =
  /\b(?:(node)|(module):?|initializer|input|output|value|tensor) ([^\s`]*[^\s`,;:)]\)?)|`([^`]+)`|\| (\S+): /dg;

/**
 * A message, with a link for each name in it that only one thing has.
 * @param {string} text
 * @param {(Value | GraphNode)[]} likely The things that it is about. They go before their namesakes.
 * @returns {Child[]}
 */
export function linked(text, likely = []) {
  const [children, matches] = [/** @type {Child[]} */ ([]), text.matchAll(MENTIONS)];
  let done = 0;
  for (const match of matches) {
    const group = [3, 4, 5].find((group) => match[group]) ?? 0;
    const [name, sort] = [match[group], match[1] ?? match[2] ?? "value"];
    byName ??= Map.groupBy([...listing, ...nodes, ...modules], (thing) => thing.name);
    const known = likely.find((thing) => thing.sort === sort && thing.name === name);
    const things = known ? [known] : (byName.get(name) ?? []).filter((thing) => thing.sort === sort);
    const [start, end] = match.indices?.[group] ?? [done, done];
    if (things.length !== 1) continue;
    children.push(text.slice(done, start), link(things[0], name));
    done = end;
  }
  return [...children, text.slice(done)];
}

/**
 * A node and what it needs, as in "/up/Concat: needs equal sizes".
 * @param {Clause} clause
 */
export const because = (clause) => [...site(clause), clause.node !== null && ": ", ...linked(clause.reason)];
