// The graph pane: scrolling, zooming and keys. Only what is in view is drawn.

import { endOf, report } from "./data.js";
import { byId, fill, hasModifier, numberAt, svg } from "./dom.js";
import { counted } from "./marks.js";
import { BLOCK_HEIGHT, BLOCK_WIDTH, blockShape, edgeShape, frameShapes } from "./shapes.js";
import { onChange, select, view } from "./state.js";

/** @typedef {[left: number, top: number, right: number, bottom: number]} Area */

const [LEAST_ZOOM, LEGIBLE_ZOOM, OPENING_ZOOM, MOST_ZOOM] = [0.05, 0.4, 0.7, 2];
export const ZOOM_STEP = 1.25;
/** In pixels on the screen: drawn beyond each edge, and moved before a press becomes a drag. */
const [SPARE_MARGIN, DRAG_DISTANCE] = [300, 4];

const scroller = byId("graph");
const canvas = svg("svg", { role: "presentation" });
let zoom = 1;
/** @type {Area} */
let drawnArea = [0, 0, 0, 0];
/** What waits until the pane has a size. */
const due = { opening: false, reveal: false };

/**
 * @param {number} margin
 * @returns {Area}
 */
function areaInView(margin) {
  const [outer, inner] = [scroller.getBoundingClientRect(), canvas.getBoundingClientRect()];
  const [left, top] = [outer.left - inner.left, outer.top - inner.top];
  const [right, bottom] = [left + scroller.clientWidth, top + scroller.clientHeight];
  return [
    (left - margin) / zoom,
    (top - margin) / zoom,
    (right + margin) / zoom,
    (bottom + margin) / zoom,
  ];
}

/** @type {(outer: Area, inner: Area) => boolean} */
const encloses = (outer, inner) =>
  outer[0] <= inner[0] && outer[1] <= inner[1] && outer[2] >= inner[2] && outer[3] >= inner[3];

/** @type {(x: number, y: number, width: number, height: number) => boolean} */
const isDrawn = (x, y, width, height) =>
  x <= drawnArea[2] && y <= drawnArea[3] && x + width >= drawnArea[0] && y + height >= drawnArea[1];

function chosenBlock() {
  return view.body.blockOf[view.row] ?? -1;
}

/**
 * The edges in view, those that matter most on top. Of the many that may come down one lane from
 * above, one of each look is enough.
 * @param {import("./data.js").Layout} layout
 */
function edgesInView(layout) {
  const [chosen, { blocks }] = [chosenBlock(), view.body.drawings[view.scope]];
  const seen = new Set();
  /** @type {Element[][]} */
  const strata = [[], [], []];
  for (const edge of layout.edges) {
    const [from, to, isBack, route] = edge;
    const ys = route.map(([, y]) => y);
    if (ys.every((y) => y < drawnArea[1]) || ys.every((y) => y > drawnArea[3])) continue;
    const stratum = from === chosen ? 2 : Number(!!blocks[from].divergent);
    const first = ys.findIndex((y) => y >= drawnArea[1]);
    const key = first > 0 ? [stratum, to, isBack, route[first - 1][0], route[first]].join() : edge;
    if (!seen.has(key)) strata[stratum].push(edgeShape(edge, stratum === 2));
    seen.add(key);
  }
  return strata.flat();
}

function drawGraph() {
  const { layout, drawings } = view.body;
  canvas.replaceChildren();
  if (!layout) return;
  drawnArea = areaInView(SPARE_MARGIN);
  const chosen = chosenBlock();
  const meetings = new Set(drawings[view.scope].blocks[chosen]?.joins);
  const frames = layout.frames.filter(([, at, size]) => isDrawn(...at, ...size)).map(frameShapes);
  const blocks = layout.blocks.map((corner, block) => {
    const flags = { chosen: block === chosen, meeting: meetings.has(block) };
    const isWanted = flags.chosen || isDrawn(...corner, BLOCK_WIDTH, BLOCK_HEIGHT);
    return isWanted && blockShape(block, corner, { ...flags, detailed: zoom >= LEGIBLE_ZOOM });
  });
  const [boxes, captions] = [frames.map((it) => it[0]), frames.map((it) => it[1])];
  const behind = fill(svg("g", {}), { "aria-hidden": true }, [
    ...boxes,
    ...edgesInView(layout),
    ...captions,
  ]);
  fill(canvas, {}, [behind, ...blocks]);
  fill(scroller, { "aria-activedescendant": chosen < 0 ? undefined : `block-${chosen}` });
}

/** @param {number} wanted */
function setZoom(wanted) {
  const [width, height] = view.body.layout?.size ?? [0, 0];
  zoom = Math.max(LEAST_ZOOM, Math.min(wanted, MOST_ZOOM));
  fill(canvas, { width: width * zoom, height: height * zoom, viewBox: `0 0 ${width} ${height}` });
  canvas.classList.toggle("distant", zoom < LEGIBLE_ZOOM);
}

/**
 * Scrolls a point of the graph to a point of the pane, by default its middle.
 * @param {number[]} point
 */
function bringTo([x, y], [toX, toY] = [scroller.clientWidth / 2, scroller.clientHeight / 2]) {
  const [left, top] = areaInView(0);
  scroller.scrollBy((x - left) * zoom - toX, (y - top) * zoom - toY);
}

/** @param {number} factor */
export function zoomBy(factor, around = [scroller.clientWidth / 2, scroller.clientHeight / 2]) {
  const [left, top] = areaInView(0);
  const point = [left + around[0] / zoom, top + around[1] / zoom];
  setZoom(zoom * factor);
  bringTo(point, [around[0], around[1]]);
  drawGraph();
}

/** The zooms at which the graph's width and its height fit. */
function fittingZooms() {
  const [width, height] = view.body.layout?.size ?? [1, 1];
  return [(scroller.clientWidth - 16) / width, (scroller.clientHeight - 2) / height];
}

export function zoomToFit() {
  zoomBy(Math.min(1, ...fittingZooms()) / zoom);
}

function refreshGraph() {
  const { layout } = view.body;
  if (!layout || scroller.clientHeight === 0) return;
  if (due.opening) {
    const [byWidth, byHeight] = fittingZooms();
    const whole = Math.min(1, byWidth, byHeight);
    setZoom(whole >= OPENING_ZOOM ? whole : Math.max(OPENING_ZOOM, Math.min(1, byWidth)));
    bringTo([layout.blocks[0][0] + BLOCK_WIDTH / 2, 0]);
  }
  const corner = layout.blocks[chosenBlock()];
  if (corner && (due.reveal || due.opening)) {
    const [x, y] = corner;
    const [left, top, right, bottom] = areaInView(0);
    // Near a side, the block's neighbours would be cut off.
    const isAside = Math.abs(x + BLOCK_WIDTH / 2 - (left + right) / 2) > (right - left) / 5;
    const isLevel = top <= y && y + 2 * BLOCK_HEIGHT <= bottom;
    const middle = [x + BLOCK_WIDTH / 2, isLevel ? (top + bottom) / 2 : y + BLOCK_HEIGHT / 2];
    if (isAside || !isLevel) bringTo(middle);
  }
  due.opening = due.reveal = false;
  drawGraph();
}

/**
 * Selects a block's branch, or the block itself if it has none.
 * @param {number} block
 * @param {boolean} isPassing
 */
function selectBlock(block, isPassing) {
  const { body } = view;
  const [label, end] = [body.blocks[block][0], endOf(body, block)];
  const topics = body.topicsOf.slice(label, end).flat();
  const topic = topics.find((it) => body.topics[it][0] === "branch");
  select(topic === undefined ? { row: label } : { topic }, isPassing);
}

/**
 * The block that a key leads to, if it is a key for moving.
 * @param {string} key
 * @param {import("./data.js").Layout} layout
 */
function blockAfterKey(key, { blocks, edges }) {
  const chosen = chosenBlock();
  const forward = edges.filter(([, , isBack]) => !isBack);
  /** @type {(a: number, b: number) => number} */
  const reading = (a, b) => blocks[a][1] - blocks[b][1] || blocks[a][0] - blocks[b][0];
  const order = [...blocks.keys()].sort(reading);
  const below = forward.filter(([from]) => from === chosen).map(([, to]) => to);
  const above = forward.filter(([, to]) => to === chosen).map(([from]) => from);
  /** @type {Record<string, number | undefined>} */
  const targets = {
    ArrowDown: below.sort(reading)[0],
    ArrowUp: above.sort(reading).at(-1),
    ArrowLeft: order[order.indexOf(chosen) - 1],
    ArrowRight: order[order.indexOf(chosen) + 1],
    Home: order[0],
    End: order.at(-1),
  };
  return key in targets ? (targets[key] ?? Math.max(chosen, 0)) : undefined;
}

function followPointer() {
  let dragged = 0;
  scroller.addEventListener("pointerdown", () => (dragged = 0));
  canvas.addEventListener("pointermove", (event) => {
    if (event.buttons !== 1 || event.pointerType !== "mouse") return;
    dragged += Math.hypot(event.movementX, event.movementY);
    if (dragged <= DRAG_DISTANCE) return;
    canvas.setPointerCapture(event.pointerId);
    scroller.scrollBy(-event.movementX, -event.movementY);
  });
  scroller.addEventListener("click", (event) => {
    const block = numberAt(event, "data-block");
    if (block >= 0 && dragged <= DRAG_DISTANCE) selectBlock(block, false);
  });
  /** @param {WheelEvent} event */
  const pinch = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const { left, top } = scroller.getBoundingClientRect();
    const notches = Math.max(-1, Math.min(-event.deltaY / 30, 1));
    zoomBy(ZOOM_STEP ** notches, [event.clientX - left, event.clientY - top]);
  };
  scroller.addEventListener("wheel", pinch, { passive: false });
}

export function startGraph() {
  scroller.append(canvas);
  followPointer();
  scroller.addEventListener("scroll", () => encloses(drawnArea, areaInView(0)) || drawGraph());
  scroller.addEventListener("keydown", (event) => {
    const { layout } = view.body;
    const block = layout && !hasModifier(event) ? blockAfterKey(event.key, layout) : undefined;
    if (block === undefined) return;
    event.preventDefault();
    selectBlock(block, true);
  });
  byId("zoom-in").addEventListener("click", () => zoomBy(ZOOM_STEP));
  byId("zoom-out").addEventListener("click", () => zoomBy(1 / ZOOM_STEP));
  byId("zoom-fit").addEventListener("click", zoomToFit);
  new ResizeObserver(refreshGraph).observe(scroller);
  onChange((before) => {
    const { blocks, layout } = view.body;
    const { loops } = report.functions[view.fn];
    const counts = [counted(blocks.length, "block"), loops > 0 && counted(loops, "loop")];
    byId("graph-counts").textContent = counts.filter(Boolean).join(", ");
    [scroller.hidden, byId("no-graph").hidden] = [!layout, !!layout];
    due.opening ||= before?.fn !== view.fn;
    due.reveal = true;
    refreshGraph();
  });
}
