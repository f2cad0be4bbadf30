// A selection as the part of an address after `#`. Names come before numbers, so that a link still
// works after the report is made again.

import { bodyOf, mainTopic, ranking, report } from "./data.js";

/**
 * @typedef {object} Selection What the reader has picked. -1 stands for nothing.
 * @property {number} scope
 * @property {number} fn
 * @property {number} row
 * @property {number} topic
 * @property {import("./data.js").Line} [line] If it was picked in the source.
 * @property {number} finding
 * @property {number} step The step of the chain, or note of the finding, that the panes show.
 *
 * @typedef {Partial<Selection>} Pick
 */

/** @type {Map<string, number>} */
const functionOfKey = new Map();
/** Some IRs let functions share a name. */
const functionKeys = report.functions.map(({ symbol }, fn) => {
  const key = functionOfKey.has(symbol) ? `${symbol}~${fn}` : symbol;
  functionOfKey.set(key, fn);
  return key;
});

/**
 * Fills in what follows from a pick: the main topic of a row or line, and the row of a topic.
 * @param {Pick & {scope: number, fn: number}} pick
 * @returns {Selection}
 */
export function complete({ scope, fn, line, row = -1, topic = -1, finding = -1, step = -1 }) {
  const body = bodyOf(fn);
  const ofLine = (line && body.lines.get(line.file)?.get(line.line)) ?? [];
  const rows = row >= 0 ? [row] : ofLine;
  if (topic < 0) topic = mainTopic(body, rows, scope);
  row = body.topics[topic]?.[1] ?? rows[0] ?? -1;
  return { scope, fn, row, topic, line, finding, step };
}

/** @param {Selection} selection */
export function addressOf({ scope, fn, row, topic, line, finding, step }) {
  const fields = new URLSearchParams({ function: functionKeys[fn], scope: report.scopes[scope] });
  const body = bodyOf(fn);
  if (line) {
    fields.set("file", report.files[line.file]);
    fields.set("line", `${line.line}`);
  }
  if (topic >= 0) fields.set(body.topics[topic][0], body.topics[topic][2]);
  else if (body.blocks[body.blockOf[row]]?.[0] === row) fields.set("block", body.text[row]);
  for (const [name, number] of Object.entries({ row, finding, step })) {
    if (number >= 0) fields.set(name, `${number + 1}`);
  }
  return `#${fields}`;
}

/**
 * What cannot be found is left out.
 * @param {string} address
 */
export function selectionAt(address) {
  const fields = new URLSearchParams(address.slice(1));
  /** @type {(name: string, count?: number) => number} */
  const index = (name, count = Infinity) => {
    const number = Number(fields.get(name));
    return Number.isInteger(number) && number >= 1 && number <= count ? number - 1 : -1;
  };
  const named = report.scopes.indexOf(fields.get("scope") ?? "");
  const scope = named < 0 ? report.scope : named;
  const name = fields.get("function");
  const path = fields.get("file");
  /** @param {number} fn */
  const lineFor = (fn) => {
    const file = path === null ? (report.functions[fn].files[0] ?? -1) : report.files.indexOf(path);
    return file >= 0 && index("line") >= 0 ? { file, line: index("line") + 1 } : undefined;
  };
  /** @param {number} fn */
  const hasLine = (fn) => {
    const line = lineFor(fn);
    return line && bodyOf(fn).lines.get(line.file)?.has(line.line);
  };
  const fn =
    functionOfKey.get(name ?? "") ??
    ranking(scope).find((it) => report.functions[it].name === name) ??
    ranking(scope).find(hasLine) ??
    ranking(scope)[0];

  const body = bodyOf(fn);
  const labelled = body.blocks
    .map(([row]) => row)
    .filter((it) => body.text[it] === fields.get("block"));
  const given = index("row", body.text.length);
  const row = labelled.includes(given) ? given : (labelled[0] ?? given);
  /** @param {number} topic */
  const isNamed = (topic) => fields.get(body.topics[topic][0]) === body.topics[topic][2];
  const topic = body.topicsOf[row]?.find(isNamed) ?? [...body.topics.keys()].find(isNamed);
  const line = lineFor(fn);
  const finding = index("finding", report.findings.length);
  return complete({ scope, fn, row, topic, line, finding, step: index("step") });
}
