import { startCode } from "./code.js";
import { startKeys, startScopes, startTheme } from "./controls.js";
import { report } from "./data.js";
import { startDetails } from "./details.js";
import { byId, html } from "./dom.js";
import { startFunctions } from "./functions.js";
import { startGraph } from "./graph.js";
import { startPanes } from "./panes.js";
import { startSearch } from "./search.js";
import { startSource } from "./source.js";
import { followAddress } from "./state.js";

document.title = `${report.name} · wavelens`;
byId("input-name").textContent = report.name;
startTheme();
if (report.functions.length === 0) {
  document.body.classList.add("nothing");
  document.body.append(html("p", { class: "empty" }, "This file defines no function."));
} else {
  // The panes come first, since the others need their sizes.
  startPanes();
  startScopes();
  startFunctions();
  startSource();
  startCode();
  startGraph();
  startDetails();
  startSearch();
  startKeys();
  followAddress();
}
