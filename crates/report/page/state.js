// What the reader has chosen.

import { byId } from "#dom";
import { outputs, values } from "#model";
import { startingPoint } from "#point";

/** @template T */
class Choice {
  /** @type {(() => void)[]} */
  #watchers = [];

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    this.value = value;
    for (const watcher of this.#watchers) watcher();
  }

  /**
   * Calls a function now, and after each change.
   * @param {() => void} watcher
   */
  watch(watcher) {
    this.#watchers.push(watcher);
    watcher();
  }
}

export const point = new Choice(startingPoint());
export const chosen = new Choice(outputs.at(0) ?? values.at(0));

/**
 * Chooses a value from elsewhere on the page, and goes to its details.
 * @param {Value | undefined} value
 */
export function visit(value) {
  if (!value) return;
  chosen.set(value);
  byId("detail").focus({ preventScroll: true });
  byId("detail").scrollIntoView({ block: "nearest" });
}
