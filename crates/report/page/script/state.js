// The one selection that all panes follow.

import { addressOf, complete, selectionAt } from "./address.js";
import { bodyOf, chainOf, lineOf, report } from "./data.js";

/** @typedef {import("./address.js").Selection} Selection */
/** @typedef {import("./address.js").Pick} Pick */
/**
 * @typedef {import("./data.js").Step} Step
 *
 * @typedef {object} View What the panes show: the selection, or one step that leads to it.
 * @property {Selection} selection
 * @property {Step[]} steps
 * @property {number} scope
 * @property {number} fn
 * @property {import("./data.js").Body} body
 * @property {number} row
 * @property {number} topic
 * @property {import("./data.js").Line | undefined} line
 * @property {number[]} related The rows that come from a line that was picked.
 */

/** Browsers limit how often the address may change, and a held key would exceed that. */
const ADDRESS_DELAY_MS = 120;

/** @type {View} */
export let view;
/** @type {((before: View | undefined) => void)[]} */
const listeners = [];
let addressTimer = 0;

/** @param {(before: View | undefined) => void} listener */
export function onChange(listener) {
  listeners.push(listener);
}

/**
 * @param {Selection} selection
 * @returns {Step[]}
 */
function stepsOf({ fn, topic, scope, finding }) {
  return report.findings[finding]?.notes ?? chainOf(fn, topic, scope);
}

/** @param {Selection} selection */
function apply(selection) {
  const before = view;
  const steps = stepsOf(selection);
  const step = steps[selection.step];
  const { fn, row, topic = -1 } = step ?? selection;
  const [body, picked] = [bodyOf(fn), step ? undefined : selection.line];
  const related = (picked && body.lines.get(picked.file)?.get(picked.line)) ?? [];
  const line = picked ?? step?.line ?? (row < 0 ? undefined : lineOf(fn, row));
  view = { selection, steps, scope: selection.scope, fn, body, row, topic, line, related };
  listeners.forEach((listener) => listener(before));
}

/** @param {Pick} pick In the function and scope in view, unless it names others. */
function resolve(pick) {
  return complete({ scope: view.scope, fn: view.fn, ...pick });
}

/** @param {Pick} pick */
export function linkTo(pick) {
  return addressOf(resolve(pick));
}

/**
 * @param {Pick} pick
 * @param {boolean} isPassing It gets no entry in the browser's history, as for an arrow key.
 */
export function select(pick, isPassing = false) {
  apply(resolve(pick));
  const address = addressOf(view.selection);
  clearTimeout(addressTimer);
  if (isPassing) {
    const replace = () => history.replaceState(null, "", address);
    addressTimer = window.setTimeout(replace, ADDRESS_DELAY_MS);
  } else if (address !== location.hash) {
    history.pushState(null, "", address);
  }
}

export function followAddress() {
  const follow = () => {
    clearTimeout(addressTimer);
    apply(selectionAt(location.hash));
  };
  // Unlike `hashchange`, this also comes for a link to the address that is there already.
  window.addEventListener("popstate", follow);
  follow();
}
