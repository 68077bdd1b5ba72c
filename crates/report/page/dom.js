// Making elements. Strings only ever become text nodes, so no name from a model is read as markup.

/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

/**
 * Replaces an element's children.
 * @template {Element} E
 * @param {E} element
 * @param {(Child | Child[])[]} children
 */
export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat()) if (child) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 */
function withAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(name, String(value));
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(withAttributes(document.createElement(tag), attributes), ...children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);
}

/**
 * @template {HTMLElement} E
 * @param {string} id
 * @param {new () => E} kind
 */
export function control(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new TypeError(`the page has no ${kind.name} named ${id}`);
  return element;
}

/** @param {string} id */
export const byId = (id) => control(id, HTMLElement);

/**
 * @param {string} label
 * @param {() => void} act
 */
export function button(label, act, className = "link") {
  const element = html("button", { type: "button", class: className }, label);
  element.addEventListener("click", act);
  return element;
}

/** @param {(Child | Child[])[]} children */
export const code = (...children) => html("code", {}, ...children);

/** @param {(Child | Child[])[]} children */
export const faint = (...children) => html("span", { class: "faint" }, ...children);

/**
 * A long name, so that it breaks between its parts and not within one.
 * @param {string} name
 */
export const breakable = (name) =>
  name.split(/(?<=.[/*]|.\.(?!\d))/).flatMap((part, at) => [at > 0 && html("wbr"), part]);

/**
 * @param {string} label
 * @param {"good" | "doubtful" | "bad" | "plain"} tone
 */
export const badge = (label, tone) => html("span", { class: `badge ${tone}` }, label);

/**
 * Gives a function that shows the first items of a list in a container, and the others once they are asked for.
 * @param {HTMLElement} container
 * @param {number} limit
 */
export function abridged(container, limit) {
  let isWhole = false;
  /**
   * @template T
   * @param {T[]} items
   * @param {(item: T) => HTMLElement} render
   */
  function show(items, render) {
    const rows = (isWhole ? items : items.slice(0, limit)).map(render);
    const more = button(`Show all ${items.length}`, () => {
      isWhole = true;
      show(items, render);
      container.tabIndex = -1;
      container.focus({ preventScroll: true });
    });
    const last =
      container instanceof HTMLTableSectionElement
        ? html("tr", {}, html("td", { colspan: rows[0]?.childElementCount }, more))
        : html("li", { class: "more" }, more);
    fill(container, rows, rows.length < items.length && last);
  }
  return show;
}
