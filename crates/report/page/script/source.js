// The source pane.

import { framesOf, isDivergent, lineOf, linesOf, report, scopesOf } from "./data.js";
import { byId, classes, html, span } from "./dom.js";
import { List, LONGEST_ROW } from "./list.js";
import { badge, branchSign, clipped, fileName, stepSign, widest } from "./marks.js";
import { onChange, select, view } from "./state.js";

let shownFile = -1;
/** @type {Map<number, number>} For each line, the first step of the chain on it. */
const stepOfLine = new Map();

/** @param {number} index */
function sourceRow(index) {
  const { body, scope } = view;
  const rows = body.lines.get(shownFile)?.get(index + 1) ?? [];
  const topics = rows.flatMap((row) => body.topicsOf[row]);
  const scopes = scopesOf(body, topics);
  const divergent = topics.filter((topic) => isDivergent(body.topics[topic][3], scope));
  const look = classes({
    "row line": true,
    [widest(scopes)]: scopes >= 0,
    divergent: divergent.length,
    idle: rows.length === 0,
  });
  return html(
    "div",
    { class: look },
    span(
      "gutter",
      stepSign(stepOfLine.get(index + 1)),
      span("number", `${index + 1}`),
      badge(scopes, scope),
      branchSign(divergent.some((topic) => body.topics[topic][0] === "branch")),
    ),
    span("text", clipped(linesOf(shownFile)?.[index] ?? "", LONGEST_ROW)),
  );
}

/**
 * The first line of a file that the function in view has code from.
 * @param {number} file
 */
function firstLine(file) {
  const own = lineOf(view.fn, -1);
  const lines = [...(view.body.lines.get(file)?.keys() ?? [])];
  return own?.file === file ? own.line : lines.reduce((a, b) => Math.min(a, b), lines[0] ?? 1);
}

function numberSteps() {
  stepOfLine.clear();
  view.steps.forEach(({ fn, row, line: own }, step) => {
    const place = fn === view.fn ? view.body.place[row] : -1;
    const line = (own ? [own] : framesOf(fn, place)).find(({ file }) => file === shownFile)?.line;
    if (line && !stepOfLine.has(line)) stepOfLine.set(line, step);
  });
}

export function startSource() {
  const list = new List(byId("source"), 20, sourceRow, (index, click) =>
    select({ line: { file: shownFile, line: index + 1 } }, !click),
  );
  const chooser = /** @type {HTMLSelectElement} */ (byId("files"));
  chooser.addEventListener("change", () => {
    const file = Number(chooser.value);
    select({ line: { file, line: firstLine(file) } });
  });
  onChange((before) => {
    const { files } = report.functions[view.fn];
    const isNew = before?.fn !== view.fn;
    const wanted = [view.line?.file ?? -1, isNew ? -1 : shownFile, ...files];
    const file = wanted.find((it) => linesOf(it)) ?? -1;
    const lines = linesOf(file) ?? [];
    if (file !== shownFile) list.fitWidth(lines);
    if (file !== shownFile || isNew) {
      const offered = [...new Set([...files, file])].filter((it) => linesOf(it));
      /** @param {number} value */
      const option = (value) =>
        html("option", { value, title: report.files[value] }, fileName(value));
      chooser.replaceChildren(...offered.map(option));
      [chooser.value, chooser.hidden] = [`${file}`, file < 0];
    }
    const start = file !== shownFile || isNew ? firstLine(file) - 1 : -1;
    shownFile = file;
    numberSteps();
    const current = view.line?.file === file ? view.line.line - 1 : -1;
    list.show(lines.length, current, current < 0 ? start : current);
  });
}
