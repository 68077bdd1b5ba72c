// Holds the site's engine against the command, byte for byte: node tests/web/compare.js SITE SHAPECHECK MODEL...

import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { runEngine } from "../../web/engine.js";

const [site, shapecheck, ...models] = process.argv.slice(2);
const module = await WebAssembly.compile(readFileSync(join(site, "shapecheck.wasm")));

/** What the command makes of a file that is alone in its folder, as a dropped one is. */
function runCommand(name, bytes) {
  const cwd = mkdtempSync(join(tmpdir(), "shapecheck-"));
  try {
    writeFileSync(join(cwd, name), bytes);
    const { status, stderr } = spawnSync(resolve(shapecheck), ["report", "-o", "page", name], { cwd });
    if (status === 0 || status === 1) return { page: readFileSync(join(cwd, "page"), "utf8") };
    return { error: `${stderr}`.replace(/^error: /, "").trimEnd() };
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

function printDifference(model, outcomes) {
  const texts = outcomes.map(({ page, error }) => page ?? error);
  let first = 0;
  while (first < texts[0].length && texts[0][first] === texts[1][first]) first++;
  const [command, engine] = texts.map((text) => text.slice(Math.max(first - 100, 0), first + 200));
  console.log(`${model}\n  command: ${command}\n  site:    ${engine}`);
}

let equal = 0;
for (const model of models) {
  const [name, bytes] = [basename(model), readFileSync(model)];
  const outcomes = [runCommand(name, bytes), await runEngine(module, { file: new File([bytes], name) })];
  if (isDeepStrictEqual(...outcomes)) equal++;
  else printDifference(model, outcomes);
}
console.log(`${equal} of ${models.length} are equal`);
process.exitCode = equal > 0 && equal === models.length ? 0 : 1;
