// The findings, and the functions in the order of their divergence.

import { ranking, report } from "./data.js";
import { byId, classes, fill, html, numberAt, span } from "./dom.js";
import { List } from "./list.js";
import { counted, lineName } from "./marks.js";
import { onChange, select, view } from "./state.js";

/** @param {number} rank */
function functionRow(rank) {
  const order = ranking(view.scope);
  const { name, symbol, entry, divergent, branches, loops } = report.functions[order[rank]];
  const [divergentBranches, divergentLoops] = divergent[view.scope];
  const words =
    `${name}: ${divergentBranches} of ${counted(branches, "branch")} ` +
    `and ${divergentLoops} of ${counted(loops, "loop")} divergent`;
  /** @type {(count: number, look: string, sign: string) => HTMLElement} */
  const tally = (count, look, sign) =>
    span(classes({ tally: true, zero: count === 0 }), `${count} `, span(look, sign));
  return html(
    "div",
    { class: "row function", title: words, "aria-label": words },
    span("name", name),
    span("where quiet", entry ? "entry point" : symbol !== name && symbol),
    divergentLoops > 0 && tally(divergentLoops, "sign-loop", "↻"),
    tally(divergentBranches, "sign-branch", "◆"),
  );
}

/** @param {number} finding */
function findingItem(finding) {
  const { rule, level, notes } = report.findings[finding];
  const { line } = notes[0];
  const where = line ? lineName(line) : report.functions[notes[0].fn].name;
  const parts = [span(`level ${level}`, level), span("name", rule), span("where quiet", where)];
  return html("li", {}, html("button", { "data-finding": finding }, ...parts));
}

export function startFunctions() {
  const list = new List(byId("functions"), 42, functionRow, (rank, click) =>
    select({ fn: ranking(view.scope)[rank] }, !click),
  );
  const findings = [...report.findings.keys()].map(findingItem);
  fill(byId("findings"), {}, findings).addEventListener("click", (event) => {
    const finding = numberAt(event, "data-finding");
    if (finding < 0) return;
    const { scope, notes } = report.findings[finding];
    const { fn, row } = notes[0];
    select({ fn, row, finding, scope, step: 0 });
  });
  byId("findings-part").hidden = findings.length === 0;
  onChange((before) => {
    findings.forEach((item, finding) => {
      fill(item.children[0], { "aria-current": finding === view.selection.finding });
    });
    if (before?.fn === view.fn && before.scope === view.scope) return;
    const diverging = report.functions.filter((it) => it.divergent[view.scope][0] > 0).length;
    byId("totals").textContent = `${diverging} of ${report.functions.length} diverge`;
    list.show(report.functions.length, ranking(view.scope).indexOf(view.fn));
  });
}
