// Runs the WebAssembly on one file. The other side of these calls is crates/web/src/exports.rs.

/** @typedef {{ page: string } | { error: string }} Outcome */
/** @typedef {{ file: File, isFolder?: boolean }} Choice */
/**
 * @typedef {object} Exports
 * @property {WebAssembly.Memory} memory
 * @property {(nameLength: number, size: bigint) => number} reserve
 * @property {(file: number) => void} report
 * @property {(file: number) => void} refuse_folder
 */

const CHUNK_BYTES = 16 << 20;

/**
 * The page of `shapecheck report`, or the error that the command gives.
 * @param {WebAssembly.Module} module
 * @param {Choice} choice
 * @returns {Promise<Outcome>}
 */
export async function runEngine(module, { file, isFolder }) {
  const name = new TextEncoder().encode(file.name);
  /** @type {Outcome} */
  let outcome = { error: `${file.name}: shapecheck gave no answer` };
  let room = { start: 0, length: 0 };
  let panic = "";

  /** @type {(start: number, length: number) => Uint8Array} Addresses past 2 GiB arrive as negative numbers. */
  const bytesAt = (start, length) => new Uint8Array(engine.memory.buffer, start >>> 0, length);
  /** @type {(receive: (text: string) => void) => (start: number, length: number) => void} */
  const withText = (receive) => (start, length) =>
    receive(new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytesAt(start, length)));
  const host = {
    /** @type {(nameStart: number, start: number, length: number) => void} */
    on_room(nameStart, start, length) {
      bytesAt(nameStart, name.length).set(name);
      room = { start, length };
    },
    on_page: withText((page) => (outcome = { page })),
    on_error: withText((error) => (outcome = { error })),
    on_panic: withText((message) => (panic = message)),
  };

  /** @type {Exports} */
  let engine;
  try {
    engine = /** @type {Exports} */ (
      (await WebAssembly.instantiate(module, { ...unusedImports(module), host })).exports
    );
    const reserved = engine.reserve(name.length, BigInt(file.size));
    if (isFolder) {
      engine.refuse_folder(reserved);
    } else {
      await copy(file, bytesAt(room.start, room.length));
      engine.report(reserved);
    }
    return outcome;
  } catch (thrown) {
    return { error: `${file.name}: ${panic ? `shapecheck has a bug: ${panic}` : cause(thrown)}` };
  }
}

/**
 * The clock that egg depends on imports the glue of wasm-bindgen. The solver uses a mock clock, so none of it is called.
 * @param {WebAssembly.Module} module
 */
function unusedImports(module) {
  /** @type {WebAssembly.Imports} */
  const imports = {};
  for (const { module: group, name } of WebAssembly.Module.imports(module)) {
    imports[group] ??= {};
    imports[group][name] = () => {
      throw new WebAssembly.LinkError(`${name} was called`);
    };
  }
  return imports;
}

/**
 * Fills the target from the start of a file, without a second copy of it.
 * @param {Blob} file
 * @param {Uint8Array} target
 */
async function copy(file, target) {
  for (let start = 0; start < target.length; start += CHUNK_BYTES) {
    const chunk = file.slice(start, Math.min(start + CHUNK_BYTES, target.length));
    target.set(new Uint8Array(await chunk.arrayBuffer()), start);
  }
}

/** @param {unknown} thrown */
function cause(thrown) {
  if (thrown instanceof DOMException) return `the file cannot be read: ${thrown.message}`;
  if (thrown instanceof WebAssembly.LinkError) return `shapecheck has a bug: ${thrown.message}`;
  // A failed allocation is a trap without a message, and browsers report a full stack in different ways.
  return `the browser has too little memory or stack for this model: use \`shapecheck report\` instead (${thrown})`;
}
