// Which panes are shown: any of them in a wide window, and one at a time in a narrow one.

import { linesOf, report } from "./data.js";
import { byId, fill } from "./dom.js";
import { onChange, view } from "./state.js";

const narrow = matchMedia("(max-width: 899px)");
const paneButtons = [...byId("panes").querySelectorAll("button")];
/** @type {Set<string>} */
const closedPanes = new Set();
let onlyPane = "source";

function arrangePanes() {
  const hasSource = report.functions[view.fn].files.some((file) => linesOf(file));
  const only = onlyPane === "source" && !hasSource ? "code" : onlyPane;
  for (const button of paneButtons) {
    const name = button.value;
    button.disabled = name === "source" && !hasSource;
    const isShown = narrow.matches ? name === only : !closedPanes.has(name) && !button.disabled;
    fill(button, { "aria-pressed": isShown });
    byId(`${name}-pane`).hidden = !isShown;
    document.body.classList.toggle(`no-${name}`, !isShown);
  }
}

/**
 * Shows a pane and gives it the focus.
 * @param {string} name
 */
export function revealPane(name) {
  closedPanes.delete(name);
  onlyPane = name;
  arrangePanes();
  byId(name).focus();
}

export function startPanes() {
  for (const button of paneButtons) {
    button.addEventListener("click", () => {
      if (narrow.matches) onlyPane = button.value;
      else if (!closedPanes.delete(button.value)) closedPanes.add(button.value);
      arrangePanes();
    });
  }
  narrow.addEventListener("change", arrangePanes);
  onChange(arrangePanes);
}
