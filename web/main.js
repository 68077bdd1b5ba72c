// Moves the page between its states: waiting, working, failed and showing a report.

import { analyse, download } from "./analysis.js";
import { acceptDrops, acceptPicks } from "./choosing.js";

/** @import { Choice } from "./engine.js" */

const EXAMPLE = "example.onnxtxt";
const TITLE = document.title;

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const picker = /** @type {HTMLInputElement} */ (element("picker"));
const save = /** @type {HTMLAnchorElement} */ (element("save"));

let latest = new AbortController();

/**
 * @param {"waiting" | "working" | "failed" | "report"} state
 * @param {string} message
 */
function enter(state, message = "") {
  document.body.dataset.state = state;
  element("status").textContent = state === "working" ? message : "";
  element("error").textContent = state === "failed" ? message : "";
}

/** Ends the work on the last file, and lets go of its report. */
function clear() {
  latest.abort();
  latest = new AbortController();
  document.querySelector("iframe")?.remove();
  URL.revokeObjectURL(save.href);
  document.title = TITLE;
  enter("waiting");
}

/**
 * @param {string} name
 * @param {string} page
 */
function showReport(name, page) {
  save.href = URL.createObjectURL(new Blob([page], { type: "text/html;charset=utf-8" }));
  save.download = `${name.replace(/\.[^.]*$/, "")}.html`;
  document.title = `${name} · shapecheck`;
  element("name").textContent = name;
  // A new frame, since loading into an old one would add a step to the history.
  const frame = Object.assign(document.createElement("iframe"), { src: save.href, title: `The report of ${name}` });
  frame.addEventListener("load", () => {
    if (frame.contentWindow) acceptDrops(frame.contentWindow, element("hint"), open);
    frame.contentWindow?.focus();
  });
  enter("report");
  element("report").append(frame);
}

/**
 * @param {string} name
 * @param {Choice | Promise<Choice>} choice
 */
async function work(name, choice) {
  clear();
  const { signal } = latest;
  enter("working", `Analysing ${name}`);
  try {
    const outcome = await analyse(await choice, signal);
    if ("page" in outcome) return showReport(name, outcome.page);
    enter("failed", `error: ${outcome.error}`);
  } catch (thrown) {
    if (signal.aborted) return;
    enter("failed", `error: shapecheck cannot be loaded: ${thrown instanceof Error ? thrown.message : thrown}`);
  }
  element("choose").focus();
}

/** @param {Choice} choice */
function open(choice) {
  work(choice.file.name, choice);
}

async function example() {
  return { file: new File([await download(EXAMPLE)], EXAMPLE) };
}

function cancel() {
  clear();
  element("choose").focus();
}

acceptPicks(picker, open);
acceptDrops(window, element("hint"), open);
element("choose").addEventListener("click", () => picker.click());
element("another").addEventListener("click", () => picker.click());
element("example").addEventListener("click", () => work(EXAMPLE, example()));
element("cancel").addEventListener("click", cancel);
element("home").addEventListener("click", cancel);
enter("waiting");
