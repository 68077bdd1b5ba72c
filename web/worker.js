// The worker, which answers one file.

import { runEngine } from "./engine.js";

addEventListener("message", async ({ data: { module, choice } }) => postMessage(await runEngine(module, choice)));
