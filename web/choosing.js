// Finds the model among the files that are picked or dropped.

/** @import { Choice } from "./engine.js" */

/**
 * A model may come with its external data. If no name tells, the engine says what the first file is.
 * @param {Choice[]} choices
 * @returns {Choice | undefined}
 */
function modelAmong(choices) {
  return choices.find(({ file }) => /\.onnx(txt|text)?$/i.test(file.name)) ?? choices[0];
}

/**
 * @param {HTMLInputElement} input
 * @param {(choice: Choice) => void} open
 */
export function acceptPicks(input, open) {
  input.addEventListener("change", () => {
    const choice = modelAmong([...(input.files ?? [])].map((file) => ({ file })));
    // Without this, picking the same file again would be no change.
    input.value = "";
    if (choice) open(choice);
  });
}

/**
 * @param {Window} target
 * @param {HTMLElement} hint Is shown while files are held over the target.
 * @param {(choice: Choice) => void} open
 */
export function acceptDrops(target, hint, open) {
  /** @type {(type: "dragenter" | "dragover" | "dragleave" | "drop", handle: (data: DataTransfer) => void) => void} */
  const onFiles = (type, handle) =>
    target.addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      handle(event.dataTransfer);
    });
  // A drag enters the next element before it leaves the last.
  let entered = 0;
  /** @param {number} count */
  const setEntered = (count) => {
    entered = Math.max(count, 0);
    hint.hidden = entered === 0;
  };
  onFiles("dragenter", () => setEntered(entered + 1));
  onFiles("dragover", () => setEntered(entered || 1));
  onFiles("dragleave", () => setEntered(entered - 1));
  onFiles("drop", ({ items }) => {
    setEntered(0);
    const choices = [...items].flatMap((item) => {
      const file = item.getAsFile();
      return file ? [{ file, isFolder: item.webkitGetAsEntry()?.isDirectory }] : [];
    });
    const choice = modelAmong(choices);
    if (choice) open(choice);
  });
}
