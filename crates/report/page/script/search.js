// Search over the whole report: functions, then names in them, then source, then IR.

import { bodyOf, linesOf, ranking, report, storedOf } from "./data.js";
import { byId, fill, html, numberAt, span } from "./dom.js";
import { clipped, counted, lineName } from "./marks.js";
import { revealPane } from "./panes.js";
import { select, view } from "./state.js";

/** @typedef {{kind: string, text: string, where: string, pick: () => import("./address.js").Pick}} Hit */

/** Of each kind, so that one kind does not crowd out the others. */
const MOST_HITS = 25;

/** @typedef {(matches: (text: string) => boolean, order: number[]) => Iterable<Hit>} Finder */

/** @type {Finder} */
function* functionHits(matches, order) {
  for (const fn of order) {
    const { name, symbol } = report.functions[fn];
    const where = symbol === name ? "" : symbol;
    if (matches(name) || matches(symbol)) {
      yield { kind: "function", text: name, where, pick: () => ({ fn }) };
    }
  }
}

/** @type {Finder} */
function* nameHits(matches, order) {
  for (const fn of order) {
    const [{ variables, topics, blocks, text }, where] = [storedOf(fn), report.functions[fn].name];
    for (const [topic, name] of variables.filter(([, it]) => matches(it))) {
      const text = `${name} (${topics[topic][2]})`;
      yield { kind: "variable", text, where, pick: () => ({ fn, topic }) };
    }
    for (const [topic, [kind, , name]] of topics.entries()) {
      if (kind !== "value" || !matches(name)) continue;
      yield { kind, text: name, where, pick: () => ({ fn, topic }) };
    }
    for (const [row] of blocks.filter(([it]) => matches(text[it]))) {
      yield { kind: "block", text: text[row], where, pick: () => ({ fn, row }) };
    }
  }
}

/** @type {Finder} */
function* sourceHits(matches, order) {
  for (const file of new Set(order.flatMap((fn) => report.functions[fn].files))) {
    for (const [index, text] of (linesOf(file) ?? []).entries()) {
      if (!matches(text)) continue;
      const line = { file, line: index + 1 };
      const pick = () => {
        const users = order.filter((fn) => report.functions[fn].files.includes(file));
        return {
          line,
          fn: users.find((fn) => bodyOf(fn).lines.get(file)?.has(line.line)) ?? users[0],
        };
      };
      yield { kind: "source", text: text.trim(), where: lineName(line), pick };
    }
  }
}

/** @type {Finder} */
function* codeHits(matches, order) {
  for (const fn of order) {
    const where = report.functions[fn].name;
    for (const [row, text] of storedOf(fn).text.entries()) {
      if (matches(text)) yield { kind: "IR", text, where, pick: () => ({ fn, row }) };
    }
  }
}

/** @param {string} query In lower case. */
function findHits(query) {
  const order = [...new Set([view.fn, ...ranking(view.scope)])];
  const hits = [];
  let hasMore = false;
  for (const finder of [functionHits, nameHits, sourceHits, codeHits]) {
    let count = 0;
    for (const hit of finder((text) => text.toLowerCase().includes(query), order)) {
      hasMore ||= count === MOST_HITS;
      if (count++ === MOST_HITS) break;
      hits.push(hit);
    }
  }
  /** @param {Hit} hit */
  const isExact = ({ text }) => Number(text.toLowerCase() === query);
  return { hits: hits.sort((a, b) => isExact(b) - isExact(a)), hasMore };
}

/**
 * @param {Hit} hit
 * @param {number} index
 * @param {string} query
 */
function hitOption({ kind, text, where }, index, query) {
  const start = text.toLowerCase().indexOf(query);
  const [lead, end] = [text.slice(0, start), start + query.length];
  const parts = [
    lead.length > 32 ? `…${lead.slice(-24)}` : lead,
    html("mark", {}, text.slice(start, end)),
    clipped(text.slice(end), 200),
  ];
  return html(
    "div",
    { id: `hit-${index}`, role: "option", "data-hit": index },
    span("kind", kind),
    span("mono", ...(start < 0 ? [text] : parts)),
    span("where quiet", where),
  );
}

export function startSearch() {
  const [input, results] = [/** @type {HTMLInputElement} */ (byId("search")), byId("results")];
  /** @type {Hit[]} */
  let hits = [];
  let current = 0;
  /** @param {boolean} isOpen */
  const setOpen = (isOpen) => {
    byId("popup").hidden = !isOpen;
    const active = isOpen && hits.length ? `hit-${current}` : undefined;
    fill(input, { "aria-expanded": isOpen, "aria-activedescendant": active });
    [...results.children].forEach((it, index) => fill(it, { "aria-selected": index === current }));
    results.children[current]?.scrollIntoView({ block: "nearest" });
  };
  const update = () => {
    const query = input.value.trim().toLowerCase();
    const found = query ? findHits(query) : { hits: [], hasMore: false };
    [hits, current] = [found.hits, 0];
    results.replaceChildren(...hits.map((hit, index) => hitOption(hit, index, query)));
    const count = hits.length ? counted(hits.length, "match") : "No match";
    byId("result-count").textContent = found.hasMore ? `The first ${count}` : count;
    setOpen(query !== "");
  };
  /** @param {Hit | undefined} hit */
  const take = (hit) => {
    if (!hit) return;
    select(hit.pick());
    revealPane(hit.kind === "source" ? "source" : "code");
  };
  input.addEventListener("input", update);
  input.addEventListener("focus", update);
  input.addEventListener("blur", () => setOpen(false));
  input.addEventListener("keydown", (event) => {
    const move = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (event.isComposing) return;
    if (move && hits.length) {
      event.preventDefault();
      current = (current + move + hits.length) % hits.length;
      setOpen(true);
    }
    if (event.key === "Enter") take(hits[current]);
    if (event.key === "Escape") input.blur();
  });
  // A press would take the focus from the input, and close the results before the click.
  byId("popup").addEventListener("mousedown", (event) => event.preventDefault());
  results.addEventListener("click", (event) => take(hits[numberAt(event, "data-hit")]));
}
