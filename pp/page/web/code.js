// The selected function's source beside its assembly.
/** @import { Model } from "./model.js" */
/** @import { ListedCode, Listing } from "./profile.js" */
/** @import { Column } from "./table.js" */
import { weightColumns } from "./columns.js";
import { byId, make, onKeys } from "./dom.js";
import { amountWithUnit } from "./figures.js";
import { memo } from "./model.js";
import { ROOT, readCode } from "./profile.js";
import { Table } from "./table.js";

/**
 * @typedef {object} CodeRow
 * @property {string} place A line's number, or an address.
 * @property {string} text
 * @property {number} line Its index in the listing, which ties source to instructions; or -1.
 * @property {number} self
 * @property {number} total
 * @property {string} [className]
 * @property {ListedCode["files"][0]} [file]
 */
/** @typedef {Map<number, {self: number, total: number}>} Sums */

const NO_SAMPLES = { self: 0, total: 0 };
const NO_CODE = "This page was written with --no-code.";
const NO_FUNCTION = "Select a function to see its code.";
const NOT_HOT = "Only the hottest functions have their code in this page. opannotate shows that of any function.";

/**
 * @param {ListedCode} code
 * @param {Sums} sums
 * @returns {CodeRow[]}
 */
function sourceRows({ lines, files }, sums) {
  const hasText = new Set(lines.filter(({ text }) => text).map(({ file }) => file));
  const note = (/** @type {string} */ text, /** @type {string} */ className) => ({ place: "", text, line: -1, className, ...NO_SAMPLES });
  /** @type {CodeRow[]} */
  const rows = [];
  let lastFile = -1;
  lines.forEach(({ file, number, text }, line) => {
    const { path } = files[file];
    if (!hasText.has(file) && !sums.has(line)) return;
    if (file !== lastFile && files.length > 1) rows.push(note(path, "file"));
    else if (file === lastFile && hasText.has(file) && lines[line - 1].number + 1 !== number) rows.push(note("⋯", "faint"));
    lastFile = file;
    const row = { place: String(number), text, line, file: files[file], ...(sums.get(line) ?? NO_SAMPLES) };
    rows.push(hasText.has(file) ? row : { ...row, text: `${path.split("/").pop()}:${number}` });
  });
  return rows;
}

/**
 * @param {ListedCode} code
 * @param {Sums} sums
 * @returns {CodeRow[]}
 */
function assemblyRows({ instructions }, sums) {
  return instructions.map(({ address, text, line }, index) => ({
    place: address, text, line, className: address ? "" : "file", ...(sums.get(index) ?? NO_SAMPLES),
  }));
}

/**
 * The rows that have samples, by index, the hottest first.
 * @param {CodeRow[]} rows
 */
function byHeat(rows) {
  return [...rows.keys()].filter((index) => rows[index].total).sort((a, b) => rows[b].total - rows[a].total);
}

export class Code {
  /** @type {ReturnType<typeof memo<CodeRow[][]>>} */
  keptRows = memo();
  shownFn = -1;
  line = -1;

  /** @param {Model} model */
  constructor(model) {
    this.model = model;
    /** @type {Table<CodeRow>[]} */
    this.tables = ["source", "assembly"].map((id, index) => new Table(byId(id), {
      select: (row) => this.pairUp(row, this.tables[1 - index]),
      decorate: (row, element) => {
        element.className = row.line >= 0 && row.line === this.line ? "paired" : row.className ?? "";
      },
    }));
    for (const table of this.tables) onKeys(table.element, { n: () => this.stepByHeat(table, 1), p: () => this.stepByHeat(table, -1) });
  }

  /**
   * @param {CodeRow} row
   * @param {Table<CodeRow>} other
   */
  pairUp({ line }, other) {
    const isPaired = (/** @type {number} */ index) => line >= 0 && other.rows[index].line === line;
    const index = byHeat(other.rows).find(isPaired) ?? [...other.rows.keys()].find(isPaired);
    this.line = line;
    other.current = index ?? -1;
    if (index === undefined) other.draw();
    else other.bringIntoView(index);
    this.nameFile();
  }

  /** Its heading has usually scrolled away. */
  nameFile() {
    const { rows, current } = this.tables[0];
    const file = rows[current]?.file ?? rows.find((row) => row.file)?.file;
    byId("file").replaceChildren(...(file ? [make("code", {}, file.path), " ", make("span", { className: "flaw" }, file.flaw)] : []));
  }

  /**
   * @param {Table<CodeRow>} table
   * @param {number} direction
   */
  stepByHeat(table, direction) {
    const order = byHeat(table.rows);
    if (order.length) table.choose(order.at((order.indexOf(table.current) + direction) % order.length) ?? 0);
  }

  /** @param {number} fn */
  reveal(fn) {
    this.model.adjust({ fn });
  }

  /** @param {Listing | undefined} listing */
  rowsOf(listing) {
    if (!listing) return [[], []];
    const { sides: [side], profile: { frames, tree } } = this.model;
    const sumsBy = (/** @type {"line" | "instruction"} */ key) =>
      side.totalsBy(tree.fns, listing.fn, (node) => frames[tree.frames[node]][key]);
    const code = readCode(listing);
    return [sourceRows(code, sumsBy("line")), assemblyRows(code, sumsBy("instruction"))];
  }

  /**
   * @param {CodeRow[]} rows
   * @param {string[]} headings
   * @returns {Column<CodeRow>[]}
   */
  columns(rows, [placeHeading, textHeading]) {
    const { model } = this;
    const most = rows.reduce((found, { total }) => Math.max(found, total), 1);
    const placeWidth = rows.reduce((found, { place }) => Math.max(found, place.length), placeHeading.length);
    /** @type {("total" | "self")[]} */
    const measures = model.profile.hasStacks ? ["total", "self"] : ["self"];
    return [
      ...measures.map((measure) => ({
        ...weightColumns(model, measure === "self" ? "Self" : "Total", (/** @type {CodeRow} */ row) => row[measure])[0],
        className: `number ${measure}`,
        bar: (/** @type {CodeRow} */ row) => row[measure] / most,
      })),
      { heading: placeHeading, width: `${placeWidth + 2}ch`, className: "number faint", cell: ({ place }) => place },
      { heading: textHeading, width: "minmax(max-content, 1fr)", className: "text", cell: ({ text }) => text },
    ];
  }

  render() {
    const { profile, sides: [side], state, event: { unit } } = this.model;
    const fn = state.fn || side.functionSelf.reduce((best, self, each) => (self > side.functionSelf[best] ? each : best), ROOT);
    if (fn !== state.fn) return this.model.adjust({ fn });
    const listing = profile.listings.get(fn);
    const lists = this.keptRows([side, fn], () => this.rowsOf(listing));
    const whyNot = profile.functions[fn].kind === "heading" ? NO_FUNCTION : NOT_HOT;
    const lacks = listing ? [listing.lackOfSource, listing.lackOfAssembly] : [profile.omitsCode ? NO_CODE : whyNot, ""];
    this.tables.forEach((table, index) => {
      const rows = lists[index];
      const unplaced = side.functionSelf[fn] - rows.reduce((sum, { self }) => sum + self, 0);
      const note = byId(`${table.element.id}-note`);
      note.textContent = [
        lacks[index],
        rows.length && unplaced ? `${amountWithUnit(unplaced, unit)} of this function ${["had no line", "fell in code that is not listed"][index]}.` : "",
        rows.length && profile.isComparison ? "The counts are the second profile's." : "",
      ].join(" ").trim();
      table.element.hidden = !rows.length;
      table.show(this.columns(rows, [["Line", "Source"], ["Address", "Instruction"]][index]), rows, table.current);
    });
    this.nameFile();
    if (fn === this.shownFn) return;
    this.shownFn = fn;
    const table = this.tables.find(({ rows }) => rows.length);
    table?.choose(byHeat(table.rows)[0] ?? 0);
    for (const each of this.tables) each.bringIntoView(each.current, true);
  }

  focus() {
    this.tables.find(({ rows }) => rows.length)?.element.focus();
  }
}
