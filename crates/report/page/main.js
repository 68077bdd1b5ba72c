// Fills in the page.

import { showBreakdown } from "#breakdown";
import { settle, watch, word } from "#choices";
import { showContract } from "#contract";
import { showControls } from "#controls";
import { showDetail } from "#detail";
import { showDiagnostics } from "#diagnostics";
import { byId, fill } from "#dom";
import { showFigures } from "#figures";
import { plural } from "#format";
import { showGraph } from "#graph/view";
import { data, nodes } from "#model";
import { showPlots } from "#plots";
import { view } from "#state";
import { showValues } from "#values";
import { showVerdict } from "#verdict";

document.title = `${data.model} · shapecheck`;
fill(byId("model"), data.model);
fill(byId("extent"), plural(nodes.length, "node"));
fill(byId("maker"), `Made by shapecheck ${data.version}`);

const theme = word("theme", ["", "light", "dark"]);
byId("theme").addEventListener("click", () => {
  const isDark = theme.value ? theme.value === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  theme.set(isDark ? "light" : "dark");
});
watch([theme], () => {
  document.documentElement.style.colorScheme = theme.value;
});

if (!data.cost) for (const element of document.querySelectorAll(".of-cost")) element.remove();

for (const tab of byId("views").querySelectorAll("button")) {
  tab.addEventListener("click", () => view.set(tab.value));
  watch([view], () => {
    tab.ariaCurrent = String(tab.value === view.value);
    byId(tab.value).hidden = tab.value !== view.value;
  });
}

showDiagnostics();
showControls();
showVerdict();
if (data.cost) {
  showFigures(data.cost);
  showPlots(data.cost);
  showBreakdown(data.cost);
}
showDetail();
showContract();
// These come last, since they fit themselves to the room that the rest leaves.
showValues();
showGraph();
settle();
