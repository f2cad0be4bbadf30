// The explanation: the verdict on the selection, its chain, and links to what is next to it.

import {
  bodyOf,
  framesOf,
  isDivergent,
  lineOf,
  linesOf,
  mainTopic,
  report,
  storedOf,
} from "./data.js";
import { byId, fill, html, span } from "./dom.js";
import { badge, clipped, counted, cycleWords, lineName, verdictWords, widest } from "./marks.js";
import { linkTo, onChange, select, view } from "./state.js";

/** @typedef {import("./address.js").Selection} Selection */
/** @typedef {import("./dom.js").Child} Child */

/** A longer chain shows its ends and the step in view, and a longer row of links its start. */
const [MOST_STEPS, MOST_LINKS] = [200, 40];

/**
 * @param {import("./address.js").Pick} pick
 * @param {Child[]} children
 */
function chip(pick, ...children) {
  return html(
    "a",
    { class: "chip", href: linkTo({ fn: view.selection.fn, ...pick }) },
    ...children,
  );
}

/**
 * @param {number} fn
 * @param {number} topic
 */
function topicName(fn, topic) {
  const [kind, , name] = bodyOf(fn).topics[topic];
  const variable = bodyOf(fn).variableOf.get(topic);
  const words = { value: name, branch: `branch in ${name}`, use: `use of ${name}` }[kind];
  return clipped(variable ? `${words} (${variable})` : words || "result", 120);
}

/**
 * @param {number} topic
 * @param {import("./data.js").Line} [line]
 */
function topicChip(topic, line) {
  const { fn, scope } = view.selection;
  return chip({ topic, line }, badge(bodyOf(fn).topics[topic][3], scope), topicName(fn, topic));
}

/** @param {number} block */
function blockChip(block) {
  const { blocks, text } = bodyOf(view.selection.fn);
  return chip({ row: blocks[block][0] }, clipped(text[blocks[block][0]], 120));
}

/** @param {number} block */
function branchChip(block) {
  const { topics, blockOf } = bodyOf(view.selection.fn);
  return topicChip(topics.findIndex(([kind, row]) => kind === "branch" && blockOf[row] === block));
}

/**
 * A labelled row of links, unless there are none.
 * @template T
 * @param {string} label
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} link
 */
function links(label, items, link) {
  const rest = items.length - MOST_LINKS;
  const shown = items.slice(0, MOST_LINKS).map((item) => link(item));
  const more = rest > 0 && span("quiet", `and ${rest} more`);
  return items.length > 0 && html("div", {}, html("dt", {}, label), html("dd", {}, ...shown, more));
}

/**
 * @param {string} name
 * @param {string} words
 * @param {HTMLElement} [mark]
 */
function heading(name, words, mark) {
  byId("announcer").textContent = `${name} ${words}`;
  return html("h2", { class: "bar verdict" }, mark, span("mono", name), " ", span("words", words));
}

/**
 * Sets what stands between backticks as code. A name with a backtick of its own keeps them all.
 * @param {string} words
 */
function withCode(words) {
  const pieces = words.split("`");
  if (pieces.length % 2 === 0) return [words];
  return pieces.map((piece, index) => (index % 2 ? span("mono", piece) : piece));
}

/** @param {number} index */
function stepItem(index) {
  const { fn, row, kind, words } = view.steps[index];
  const line = view.steps[index].line ?? lineOf(fn, row);
  const before = view.steps[index - 1];
  const above = before && (before.line ?? lineOf(before.fn, before.row));
  // Where several steps share a line, their instructions tell them apart.
  const isNew = line && (above?.file !== line.file || above.line !== line.line);
  const quoted = (isNew && linesOf(line.file)?.[line.line - 1]?.trim()) || bodyOf(fn).text[row];
  const elsewhere = fn !== view.selection.fn && `in ${report.functions[fn].name}`;
  const link = html(
    "a",
    { href: linkTo({ ...view.selection, step: index }), "data-step": index },
    span("step-number", `${index + 1}`),
    span("kind", kind),
    span("words", ...withCode(clipped(words, 400))),
    html("code", {}, clipped(quoted, 200)),
    span("where quiet", [elsewhere, line && lineName(line)].filter(Boolean).join(", ")),
  );
  return html("li", {}, link);
}

function chainList() {
  const { length } = view.steps;
  const stops = [0, view.selection.step, length - 1];
  /** @param {number} index */
  const isShown = (index) =>
    length <= MOST_STEPS || stops.some((stop) => Math.abs(index - stop) < MOST_STEPS / 4);
  const items = view.steps.map((_, index) => {
    if (isShown(index)) return stepItem(index);
    return isShown(index - 1) && html("li", { class: "gap quiet" }, `… of ${length} steps`);
  });
  return length > 0 && fill(html("ol", { id: "chain", "aria-label": "Chain" }), {}, items);
}

/** @param {Selection} selection */
function blockLinks({ fn, row, scope }) {
  const { blockOf, drawings, layout } = bodyOf(fn);
  const [block, { blocks, cycles }] = [blockOf[row], drawings[scope]];
  const branches = [...blocks.keys()].filter((it) => blocks[it].joins?.includes(block));
  const left = cycles.filter(({ joins }) => joins.includes(block)).map(({ header }) => header);
  const targets = layout?.edges.filter(([from]) => from === block).map(([, to]) => to) ?? [];
  const cycle = cycles[blocks[block].cycle ?? -1];
  return [
    links("Leads to", targets, blockChip),
    links("Threads meet at", blocks[block].joins ?? [], blockChip),
    links("Join of", branches, branchChip),
    links("Join after the loop", left, blockChip),
    cycle && links(`In the ${cycleWords(cycle)}`, [cycle.header], blockChip),
  ];
}

/** @param {Selection} selection */
function rowLinks(selection) {
  const { fn, row, topic, line } = selection;
  const body = bodyOf(fn);
  const rows = (line && body.lines.get(line.file)?.get(line.line)) ?? [row];
  const others = rows.flatMap((it) => body.topicsOf[it]).filter((it) => it !== topic);
  const users = [...body.operands.keys()].filter((it) => body.operands[it].includes(topic));
  const isOfBlock =
    body.topics[topic]?.[0] === "branch" || body.blocks[body.blockOf[row]]?.[0] === row;
  /** @param {number} user */
  const userChip = (user) =>
    body.topicsOf[user].length
      ? topicChip(body.topicsOf[user][0])
      : chip({ row: user }, clipped(body.text[user], 32));
  const frames = framesOf(fn, body.place[row]);
  return [
    links("Also on this line", others, (it) => topicChip(it, line)),
    links("Reads", body.operands[row], topicChip),
    links("Read by", users, userChip),
    ...(isOfBlock ? blockLinks(selection) : []),
    links("Source", frames, (it) => chip({ row, topic, line: it }, lineName(it))),
  ];
}

/** @param {Selection} selection */
function rowHeading({ fn, row, topic, scope }) {
  const body = bodyOf(fn);
  if (topic >= 0) {
    const scopes = body.topics[topic][3];
    return heading(topicName(fn, topic), `is ${verdictWords(scopes, scope)}`, badge(scopes, scope));
  }
  const [label, scopes] = body.blocks[body.blockOf[row]] ?? [row, 0];
  const words = isDivergent(scopes, scope)
    ? `may be reached by only a part of the ${report.scopes[scope]}`
    : `is reached by the whole ${widest(scopes)} together`;
  return heading(
    clipped(body.text[row], 60),
    label === row ? words : `gives no value, and ${words}`,
  );
}

/** @param {import("./data.js").Line} line */
function idleLine(line) {
  const owners = [...report.functions.keys()].filter((fn) => {
    const file = report.functions[fn].files.indexOf(line.file);
    return file >= 0 && storedOf(fn).places.some((it) => it[0] === file && it[1] === line.line);
  });
  const others = owners.filter((fn) => fn !== view.fn);
  return [
    heading(lineName(line), `has no code in ${report.functions[view.fn].name}`),
    html(
      "dl",
      {},
      links("Has code in", others, (fn) => chip({ fn, line }, report.functions[fn].name)),
    ),
  ];
}

/** @param {Selection} selection */
function overview({ fn, scope }) {
  const { name, branches, loops, divergent, files } = report.functions[fn];
  const { topics, drawings } = bodyOf(fn);
  const words =
    `has ${divergent[scope][0]} of ${counted(branches, "branch")} ` +
    (loops > 0 ? `and ${divergent[scope][1]} of ${counted(loops, "loop")} ` : "") +
    `divergent within the ${report.scopes[scope]}`;
  const parting = [...topics.keys()].filter(
    (topic) => topics[topic][0] === "branch" && isDivergent(topics[topic][3], scope),
  );
  /** @param {number} topic */
  const placedChip = (topic) => {
    const line = lineOf(fn, topics[topic][1]);
    return fill(topicChip(topic), {}, [line && span("quiet", `line ${line.line}`)]);
  };
  const headers = drawings[scope].cycles.filter((it) => it.divergent).map((it) => it.header);
  const missing = files.filter((file) => !linesOf(file));
  return [
    heading(clipped(name, 120), words),
    html("p", { class: "quiet" }, "Select a line, a value or a block to see why it is divergent."),
    html(
      "dl",
      {},
      links("Divergent branches", parting, placedChip),
      links("Divergent loops", headers, blockChip),
      links("Missing or changed", missing, (file) => span("mono", report.files[file])),
    ),
  ];
}

/** @param {import("./data.js").Finding} finding */
function findingParts({ rule, level, notes, help }) {
  const guards = notes.filter(({ kind }) => kind === "guard");
  const why = links("Why it diverges", guards, ({ fn, row }) => {
    const topic = mainTopic(bodyOf(fn), [row], view.scope);
    return chip({ fn, row }, topic < 0 ? "the branch" : topicName(fn, topic));
  });
  const advice = links("Help", help, (words) => span("advice", ...withCode(words)));
  const place = `in ${report.functions[notes[0].fn].name}`;
  return [
    heading(rule, place, span(`level ${level}`, level)),
    chainList(),
    html("dl", {}, why, advice),
  ];
}

/**
 * @param {Selection} selection
 * @returns {Child[]}
 */
function partsOf(selection) {
  if (selection.finding >= 0) return findingParts(report.findings[selection.finding]);
  if (selection.row < 0) return selection.line ? idleLine(selection.line) : overview(selection);
  return [rowHeading(selection), chainList(), html("dl", {}, ...rowLinks(selection))];
}

/** @param {number} change */
export function moveStep(change) {
  const { selection, steps } = view;
  if (steps.length === 0) return;
  const from = selection.finding >= 0 ? 0 : steps.length - 1;
  const step = (steps[selection.step] ? selection.step : from) + change;
  select({ ...selection, step: Math.max(0, Math.min(step, steps.length - 1)) }, true);
}

export function startDetails() {
  const pane = byId("details");
  onChange((before) => {
    const { selection } = view;
    const hadFocus = pane.contains(document.activeElement);
    const isSame =
      !!before && linkTo({ ...before.selection, step: -1 }) === linkTo({ ...selection, step: -1 });
    const scrolled = isSame ? pane.scrollTop : 0;
    pane.replaceChildren();
    fill(pane, {}, partsOf(selection)).scrollTop = scrolled;
    const step = pane.querySelector(`[data-step="${selection.step}"]`);
    step?.setAttribute("aria-current", "step");
    step?.scrollIntoView({ block: "nearest" });
    if (step) byId("announcer").textContent = view.steps[selection.step].words;
    if (hadFocus) (step instanceof HTMLElement ? step : pane).focus();
  });
}
