// The IR pane.

import { cycleHeadedBy, isDivergent, joinsOf, report, scopesOf } from "./data.js";
import { byId, classes, fill, html, numberAt, span } from "./dom.js";
import { List, LONGEST_ROW } from "./list.js";
import { badge, branchSign, clipped, counted, cycleWords, stepSign, widest } from "./marks.js";
import { onChange, select, view } from "./state.js";

/** @type {Map<number, number>} For each row, the first step of the chain on it. */
const stepOfRow = new Map();
/** @type {Set<number>} */
let relatedRows = new Set();

/**
 * Where `name` stands in `text` as a whole word.
 * @param {string} text
 * @param {string} name
 */
function occurrences(text, name) {
  const starts = [];
  const goesOn = /[\w$-]|\.\w/y;
  for (let at = text.indexOf(name); name && at >= 0; at = text.indexOf(name, at + name.length)) {
    goesOn.lastIndex = at + name.length;
    if (!goesOn.test(text) && !/\w/.test(text[at - 1] ?? "")) starts.push(at);
  }
  return starts;
}

/**
 * A row's text, in which the values that it defines and reads can be clicked.
 * @param {number} row
 */
function codeText(row) {
  const { body, scope } = view;
  const text = clipped(body.text[row], LONGEST_ROW);
  const values = body.topicsOf[row].filter((topic) => body.topics[topic][0] === "value");
  const tokens = [...values, ...body.operands[row].slice(0, LONGEST_ROW)].flatMap((topic) =>
    occurrences(text, body.topics[topic][2]).map((start) => ({ start, topic })),
  );
  const parts = [];
  let done = 0;
  for (const { start, topic } of tokens.sort((a, b) => a.start - b.start)) {
    if (start < done) continue;
    const [, , name, scopes] = body.topics[topic];
    const look = classes({
      [`token ${widest(scopes)}`]: true,
      divergent: isDivergent(scopes, scope),
      chosen: topic === view.topic,
    });
    parts.push(text.slice(done, start), html("span", { class: look, "data-topic": topic }, name));
    done = start + name.length;
  }
  const variable = values.map((topic) => body.variableOf.get(topic)).find(Boolean);
  const hint = variable && `${variable} in the source`;
  return fill(span("text", ...parts, text.slice(done)), { title: hint });
}

/** @param {number} block */
function labelText(block) {
  const drawing = view.body.drawings[view.scope];
  const cycle = cycleHeadedBy(drawing, block);
  return span(
    "text",
    `${clipped(view.body.text[view.body.blocks[block][0]], LONGEST_ROW)}:`,
    cycle && span("tag", span(cycle.divergent ? "sign-loop" : "", "↻"), ` ${cycleWords(cycle)}`),
    joinsOf(drawing).has(block) && span("tag", span("sign-join", "◎"), " join"),
  );
}

/** @param {number} row */
function codeRow(row) {
  const { body, scope } = view;
  const block = body.blockOf[row];
  const isLabel = body.blocks[block]?.[0] === row;
  const scopes = scopesOf(body, body.topicsOf[row]);
  const divergent = body.topicsOf[row].filter((it) => isDivergent(body.topics[it][3], scope));
  const look = classes({
    row: true,
    label: isLabel,
    [widest(scopes)]: scopes >= 0,
    divergent: divergent.length,
    related: relatedRows.has(row),
  });
  const isBranch = divergent.some((topic) => body.topics[topic][0] === "branch");
  return html(
    "div",
    { class: look },
    span("gutter", stepSign(stepOfRow.get(row)), badge(scopes, scope), branchSign(isBranch)),
    isLabel ? labelText(block) : codeText(row),
  );
}

export function startCode() {
  const list = new List(byId("code"), 20, codeRow, (row, click) => {
    const topic = click ? numberAt(click, "data-topic") : -1;
    select(topic < 0 ? { row } : { topic }, !click);
  });
  onChange((before) => {
    const { symbol, values, divergent } = report.functions[view.fn];
    const isNew = before?.fn !== view.fn;
    if (isNew) list.fitWidth(view.body.text);
    byId("function-name").textContent = symbol;
    const counts = `${divergent[view.scope][2]} of ${counted(values, "value")} divergent`;
    byId("function-counts").textContent = counts;
    relatedRows = new Set(view.related);
    stepOfRow.clear();
    view.steps.forEach(({ fn, row }, step) => {
      if (fn === view.fn && !stepOfRow.has(row)) stepOfRow.set(row, step);
    });
    list.show(view.body.text.length, view.row, view.row < 0 && isNew ? 0 : view.row);
  });
}
