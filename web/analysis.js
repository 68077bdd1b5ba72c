// Has a file analysed off the page's thread.

/** @import { Choice, Outcome } from "./engine.js" */

// A worker has the page's content security policy only if it starts from a blob.
const WORKER = URL.createObjectURL(
  new Blob([`import ${JSON.stringify(new URL("worker.js", import.meta.url))};`], { type: "text/javascript" }),
);

/** @type {Promise<WebAssembly.Module> | undefined} */
let compiled;

/**
 * One of the site's own files.
 * @param {string} name
 */
export async function download(name) {
  const response = await fetch(new URL(name, import.meta.url));
  if (!response.ok) throw new Error(`the server answers ${response.status} for ${name}`);
  return response.arrayBuffer();
}

/** Gets the engine once, or again after a failure. Streaming would need a server that knows the type of `.wasm`. */
function engine() {
  compiled ??= download("shapecheck.wasm")
    .then((bytes) => WebAssembly.compile(bytes))
    .catch((error) => {
      compiled = undefined;
      throw error;
    });
  return compiled;
}

/**
 * Each file gets a new worker, which gives all its memory back and leaves nothing of a crash behind.
 * @param {Choice} choice
 * @param {AbortSignal} signal
 * @returns {Promise<Outcome>}
 */
export async function analyse(choice, signal) {
  const module = await engine();
  signal.throwIfAborted();
  const worker = new Worker(WORKER, { type: "module" });
  try {
    return await new Promise((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      worker.addEventListener("message", ({ data }) => resolve(data));
      worker.addEventListener("error", ({ message }) => reject(new Error(message ?? "its worker does not start")));
      worker.postMessage({ module, choice });
    });
  } finally {
    worker.terminate();
  }
}
