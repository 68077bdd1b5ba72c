// Fills in the page.

import { showBreakdown } from "#breakdown";
import { showContract } from "#contract";
import { showControls } from "#controls";
import { showDetail } from "#detail";
import { showDiagnostics } from "#diagnostics";
import { byId, fill } from "#dom";
import { showFigures } from "#figures";
import { plural } from "#format";
import { data, nodes } from "#model";
import { showPlots } from "#plots";
import { showValues } from "#values";

document.title = `${data.model} · shapecheck`;
fill(byId("model"), data.model);
fill(byId("extent"), plural(nodes.length, "node"));
fill(byId("maker"), `Made by shapecheck ${data.version}`);

byId("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});

showDiagnostics();
showControls();
showContract();
showValues();
showDetail();
if (data.cost) {
  showFigures(data.cost);
  showPlots(data.cost);
  showBreakdown(data.cost);
} else {
  for (const element of document.querySelectorAll(".of-cost")) element.remove();
}
