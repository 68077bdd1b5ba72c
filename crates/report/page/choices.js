// The reader's choices live in the page's address, so a view can be reloaded and shared, and Back undoes a step.

/** Browsers refuse a page that rewrites its address too often: Safari allows 100 times in 10 seconds. */
const [MAX_WRITES, PERIOD] = [60, 10_000];
const DELAY = 400;

/** @typedef {[string, string][]} Entries */

/** @type {Choice<any>[]} */
const stored = [];

/** @type {{choices: Choice<any>[], run: () => void, isDue: () => boolean, seen: unknown[] | undefined}[]} */
const effects = [];

/** Changes that follow each other on one topic, such as the digits of a number, are one step of the history. */
let [lastTopic, isNewStep, isPending] = ["", false, false];

/** @type {number[]} */
let writes = [];
let timer = 0;

const parameters = () => new URLSearchParams(location.hash.slice(1));

/** @template T */
export class Choice {
  /**
   * @param {(parameters: URLSearchParams) => T} read
   * @param {(value: T) => Entries} write Gives nothing for what a page opens with.
   */
  constructor(read, write) {
    this.read = read;
    this.write = write;
    this.value = read(parameters());
    stored.push(this);
  }

  /**
   * Takes a step that Back undoes.
   * @param {T} value
   */
  set(value, topic = "") {
    isNewStep ||= topic === "" || topic !== lastTopic;
    lastTopic = topic;
    this.adjust(value);
  }

  /**
   * Changes the present step.
   * @param {T} value
   */
  adjust(value) {
    this.value = value;
    if (!isPending) queueMicrotask(settle);
    isPending = true;
  }
}

/**
 * A choice of a text. If only some texts are allowed, the first is the default.
 * @param {string} key
 * @param {string[]} [options]
 */
export function word(key, options) {
  const usual = options?.[0] ?? "";
  /** @param {string | null} text */
  const allowed = (text) => (text !== null && (options?.includes(text) ?? true) ? text : usual);
  return new Choice(
    (parameters) => allowed(parameters.get(key)),
    (text) => (text === usual ? [] : [[key, text]]),
  );
}

/** @param {string} key */
export const flag = (key) =>
  new Choice(
    (parameters) => parameters.has(key),
    (isSet) => (isSet ? [[key, "1"]] : []),
  );

/**
 * Calls a function once the page is set up, and after each change of these choices, but only while it is due.
 * @param {Choice<any>[]} choices
 * @param {() => void} run
 */
export function watch(choices, run, isDue = () => true) {
  effects.push({ choices, run, isDue, seen: undefined });
}

/**
 * Keeps a form control and a choice the same.
 * @param {HTMLSelectElement | HTMLInputElement} control
 * @param {Choice<string>} choice
 */
export function bind(control, choice) {
  control.addEventListener("input", () => choice.set(control.value, control.id));
  watch([choice], () => {
    if (control.value !== choice.value) control.value = choice.value;
  });
}

/**
 * The same for a checkbox.
 * @param {HTMLInputElement} box
 * @param {Choice<boolean>} choice
 */
export function bindBox(box, choice) {
  box.addEventListener("input", () => choice.set(box.checked));
  watch([choice], () => {
    box.checked = choice.value;
  });
}

/** What is adjusted next is a step of its own. */
export function beginStep() {
  [lastTopic, isNewStep] = ["", true];
}

/** The next change is a step of its own, whatever its topic. */
export function endTopic() {
  lastTopic = "";
}

/** Brings the page and its address up to date now. Otherwise that waits for the end of the present event. */
export function settle() {
  isPending = true;
  /** @param {(typeof effects)[number]} effect */
  const isStale = ({ choices, seen, isDue }) =>
    isDue() && (!seen || choices.some(({ value }, at) => value !== seen[at]));
  for (let effect = effects.find(isStale); effect; effect = effects.find(isStale)) {
    effect.seen = effect.choices.map(({ value }) => value);
    effect.run();
  }
  isPending = false;
  clearTimeout(timer);
  writes = writes.filter((time) => time > performance.now() - PERIOD);
  if (writes.length < MAX_WRITES) record();
  else timer = setTimeout(record, DELAY);
}

function record() {
  const wanted = String(new URLSearchParams(stored.flatMap((choice) => choice.write(choice.value))));
  if (wanted === String(parameters())) {
    // A change that changes nothing has begun no step for the next one to go on with.
    if (isNewStep) [lastTopic, isNewStep] = ["", false];
    return;
  }
  const address = new URL(location.href);
  // A slash is common in names, and needs no escape here.
  address.hash = wanted.replaceAll("%2F", "/");
  // A notebook holds the page in a frame without an address, and its Back button is not ours.
  if (isNewStep && address.protocol !== "about:") history.pushState(null, "", address);
  else history.replaceState(null, "", address);
  isNewStep = false;
  writes.push(performance.now());
}

addEventListener("popstate", () => {
  [lastTopic, isNewStep] = ["", false];
  for (const choice of stored) {
    const value = choice.read(parameters());
    if (String(choice.write(value)) !== String(choice.write(choice.value))) choice.value = value;
  }
  settle();
});
