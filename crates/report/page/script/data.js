// The report's data, as src/html/ writes it. Each function and file is parsed when it is first needed.

/**
 * @typedef {object} Summary
 * @property {string} name In the source, if that is known.
 * @property {string} symbol In the IR.
 * @property {boolean} entry Whether it is a kernel or a shader.
 * @property {number} values
 * @property {number} branches
 * @property {number} loops
 * @property {[branches: number, loops: number, values: number][]} divergent For each scope.
 * @property {number[]} files Those that its code comes from, its own first.
 *
 * @typedef {object} Finding
 * @property {string} rule
 * @property {string} level
 * @property {number} scope
 * @property {Step[]} notes The finding itself, then what leads to it.
 * @property {string[]} help
 *
 * @typedef {object} Report
 * @property {string} name
 * @property {string[]} scopes Narrowest first. A number for a scope is an index of this.
 * @property {number} scope
 * @property {Summary[]} functions
 * @property {string[]} files
 * @property {Finding[]} findings
 * @property {Point} blockSize
 *
 * @typedef {[kind: "value" | "branch" | "use", row: number, name: string, scopes: number]} Topic
 *   Something with a verdict. Bit `i` of `scopes` says that it is divergent in scope `i`.
 * @typedef {[file: number, line: number, inlinedAt: number]} Place
 *   Here `file` is an index of the function's own list.
 * @typedef {[kind: number, words: number, row: number, topic: number, fn: number, link: number]} Link
 *   A step of a chain: two indices of `phrases`, where it lies, and the step before it or -1.
 * @typedef {[x: number, y: number]} Point
 *
 * @typedef {object} Layout
 * @property {Point} size
 * @property {Point[]} blocks
 * @property {[header: number, corner: Point, size: Point][]} frames
 * @property {[from: number, to: number, isBack: boolean, route: Point[]][]} edges
 *
 * @typedef {object} Cycle
 * @property {number} header
 * @property {boolean} reducible
 * @property {boolean} divergent
 * @property {number[]} joins
 *
 * @typedef {object} Drawing
 * @property {{divergent?: boolean, joins?: number[], cycle?: number}[]} blocks
 * @property {Cycle[]} cycles
 *
 * @typedef {object} Stored A function's rows are its arguments, block labels and instructions.
 * @property {string[]} text For each row.
 * @property {number[]} place For each row, or -1.
 * @property {number[][]} operands For each row, as topics.
 * @property {[row: number, scopes: number][]} blocks With the scopes that may not reach it together.
 * @property {Topic[]} topics
 * @property {[topic: number, name: string][]} variables
 * @property {Place[]} places
 * @property {number} ownPlace
 * @property {string[]} phrases
 * @property {Link[]} links
 * @property {number[][]} why For each scope and topic, a link or -1.
 * @property {Drawing[]} drawings For each scope.
 * @property {Layout | null} layout
 *
 * @typedef {object} Derived
 * @property {number[][]} topicsOf For each row.
 * @property {number[]} blockOf For each row, or -1.
 * @property {Map<number, Map<number, number[]>>} lines For each file and line, the rows from it.
 * @property {Map<number, string>} variableOf
 *
 * @typedef {Stored & Derived} Body
 * @typedef {{file: number, line: number}} Line
 * @typedef {object} Step A step of a chain, or a note of a finding.
 * @property {string} kind
 * @property {string} words
 * @property {number} fn
 * @property {number} row
 * @property {number} [topic]
 * @property {Line | null} [line] If it is not simply the row's.
 */

/** @param {string} id */
function parse(id) {
  return JSON.parse(document.getElementById(id)?.textContent ?? "null");
}

/**
 * @template T
 * @param {(key: number) => T} make
 * @returns {(key: number) => T}
 */
function cached(make) {
  const made = new Map();
  return (key) => (made.has(key) ? made : made.set(key, make(key))).get(key);
}

/** @type {Report} */
export const report = parse("report");

/** @type {(file: number) => string[] | null} */
export const linesOf = cached((file) => parse(`file-${file}`));

/** @type {(fn: number) => Stored} */
export const storedOf = cached((fn) => parse(`function-${fn}`));

/** @type {(fn: number) => Body} */
export const bodyOf = cached((fn) => {
  const stored = storedOf(fn);
  /** @type {Body} */
  const body = {
    ...stored,
    topicsOf: stored.text.map(() => []),
    blockOf: stored.text.map(() => -1),
    lines: new Map(),
    variableOf: new Map(stored.variables),
  };
  body.topics.forEach(([, row], topic) => body.topicsOf[row].push(topic));
  body.blocks.forEach(([row], block) => body.blockOf.fill(block, row, endOf(body, block)));
  body.place.forEach((place, row) => {
    for (const { file, line } of framesOf(fn, place)) {
      const lines = body.lines.get(file) ?? new Map();
      const rows = lines.get(line) ?? [];
      if (rows.at(-1) !== row) rows.push(row);
      body.lines.set(file, lines.set(line, rows));
    }
  });
  return body;
});

/**
 * The row after the last of a block.
 * @param {Stored} body
 * @param {number} block
 */
export function endOf(body, block) {
  return body.blocks[block + 1]?.[0] ?? body.text.length;
}

/**
 * The line of a place, then those of the inlined calls that lead there.
 * @param {number} fn
 * @param {number} place
 * @returns {Line[]}
 */
export function framesOf(fn, place) {
  const frames = [];
  while (place >= 0) {
    const [file, line, inlinedAt] = storedOf(fn).places[place];
    frames.push({ file: report.functions[fn].files[file], line });
    place = inlinedAt;
  }
  return frames;
}

/**
 * The line to show for a row: the innermost in the function's own file, rather than in a header.
 * @param {number} fn
 * @param {number} row -1 for the function itself.
 * @returns {Line | undefined}
 */
export function lineOf(fn, row) {
  const { place, ownPlace } = storedOf(fn);
  const frames = framesOf(fn, row < 0 ? ownPlace : place[row]);
  return frames.find(({ file }) => file === report.functions[fn].files[0]) ?? frames[0];
}

/**
 * @param {number} scopes
 * @param {number} scope
 */
export function isDivergent(scopes, scope) {
  return (scopes & (1 << scope)) !== 0;
}

/**
 * The scopes in which any of `topics` is divergent, or -1 if there is no topic.
 * @param {Body} body
 * @param {number[]} topics
 */
export function scopesOf(body, topics) {
  return topics.length ? topics.reduce((all, topic) => all | body.topics[topic][3], 0) : -1;
}

/**
 * The topic that best stands for some rows: a divergent one, and a branch before a value.
 * @param {Body} body
 * @param {number[]} rows
 * @param {number} scope
 */
export function mainTopic(body, rows, scope) {
  let [best, bestWeight] = [-1, -1];
  for (const topic of rows.flatMap((row) => body.topicsOf[row])) {
    const [kind, , , scopes] = body.topics[topic];
    const weight = (isDivergent(scopes, scope) ? 3 : 0) + ["use", "value", "branch"].indexOf(kind);
    if (weight >= bestWeight) [best, bestWeight] = [topic, weight];
  }
  return best;
}

/**
 * The steps from a source of divergence to a topic. None if that is uniform.
 * @param {number} fn
 * @param {number} topic
 * @param {number} scope
 * @returns {Step[]}
 */
export function chainOf(fn, topic, scope) {
  const steps = [];
  let link = storedOf(fn).why[scope][topic] ?? -1;
  while (link >= 0) {
    const { links, phrases } = storedOf(fn);
    const [kind, words, row, topic, ...previous] = links[link];
    steps.push({ fn, row, topic, kind: phrases[kind], words: phrases[words] });
    [fn, link] = previous;
  }
  return steps.reverse();
}

/** @type {WeakMap<Drawing, Set<number>>} */
const knownJoins = new WeakMap();

/**
 * The blocks at which threads that parted can meet.
 * @param {Drawing} drawing
 */
export function joinsOf(drawing) {
  const joins =
    knownJoins.get(drawing) ??
    new Set([...drawing.blocks, ...drawing.cycles].flatMap((it) => it.joins ?? []));
  knownJoins.set(drawing, joins);
  return joins;
}

/**
 * The cycle whose header is `block`.
 * @param {Drawing} drawing
 * @param {number} block
 */
export function cycleHeadedBy(drawing, block) {
  const cycle = drawing.cycles[drawing.blocks[block].cycle ?? -1];
  return cycle?.header === block ? cycle : undefined;
}

/**
 * The functions, those with the most divergent branches and loops first.
 * @type {(scope: number) => number[]}
 */
export const ranking = cached((scope) => {
  const counts = report.functions.map(({ divergent }) => divergent[scope]);
  const weights = counts.map(([branches, loops]) => branches + loops);
  return [...counts.keys()].sort((a, b) => weights[b] - weights[a] || counts[b][2] - counts[a][2]);
});
