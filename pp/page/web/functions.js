// The table of functions.
/** @import { SortedColumn } from "./columns.js" */
/** @import { Model } from "./model.js" */
import { changeColumns, functionLabel, weightColumns } from "./columns.js";
import { byId } from "./dom.js";
import { memo } from "./model.js";
import { Table } from "./table.js";

export class Functions {
  /** @type {ReturnType<typeof memo<number[]>>} */
  keptRows = memo();

  /** @param {Model} model */
  constructor(model) {
    this.model = model;
    /** @type {Table<number>} */
    this.table = new Table(byId("functions"), {
      select: (fn) => model.adjust({ fn }),
      open: (fn) => model.go({ fn, tab: "code" }),
      sort: (heading) => {
        const { column, isReversed } = this.orderAmong(this.columns());
        model.adjust({ sort: column.heading === heading && !isReversed ? `-${heading}` : heading });
      },
    });
  }

  /** @returns {SortedColumn<number>[]} */
  columns() {
    const { model, model: { profile: { functions, hasStacks }, sides: [after, before] } } = this;
    /** @type {[string, "functionSelf" | "functionTotal"][]} */
    const measures = [["Self", "functionSelf"], ["Total", "functionTotal"]];
    return [
      ...measures.slice(0, hasStacks ? 2 : 1).flatMap(([title, sums]) => (before
        ? changeColumns(model, title, (/** @type {number} */ fn) => [before[sums][fn], after[sums][fn]])
        : weightColumns(model, title, (/** @type {number} */ fn) => after[sums][fn]))),
      {
        heading: "Function", width: "minmax(20ch, 4fr)", className: "name",
        key: (fn) => functions[fn].name, cell: (fn) => functionLabel(model, fn),
      },
      {
        heading: "Image", width: "minmax(11ch, 1fr)", className: "faint",
        key: (fn) => functions[fn].image, cell: (fn) => functions[fn].image,
      },
    ];
  }

  /** @param {SortedColumn<number>[]} columns */
  orderAmong(columns) {
    const { state: { sort }, profile } = this.model;
    const column = columns.find(({ heading }) => heading === sort.replace(/^-/, ""));
    return { column: column ?? columns[profile.isComparison ? 2 : 0], isReversed: sort.startsWith("-") };
  }

  /** @param {number} fn */
  reveal(fn) {
    if (this.table.rows.includes(fn)) this.table.choose(this.table.rows.indexOf(fn));
  }

  render() {
    const { profile, sides, matches, state } = this.model;
    const columns = this.columns();
    const { column, isReversed } = this.orderAmong(columns);
    const ascends = (typeof column.key(0) === "string") !== isReversed;
    const rows = this.keptRows([sides, matches, state.sort], () => {
      const keys = profile.functions.map((_, fn) => column.key(fn));
      const total = sides[0].functionTotal;
      return [...profile.functions.keys()]
        .filter((fn) => profile.functions[fn].kind !== "heading" && (!matches || matches[fn]))
        .filter((fn) => sides.some(({ functionTotal, sum }) => functionTotal[fn] && 100 * functionTotal[fn] >= profile.threshold * sum))
        .sort((a, b) => (keys[a] === keys[b] ? total[b] - total[a] : keys[a] < keys[b] === ascends ? -1 : 1));
    });
    this.table.show(columns, rows, rows.indexOf(state.fn), { heading: column.heading, ascends });
  }

  focus() {
    this.table.element.focus();
    if (this.table.current >= 0) this.table.bringIntoView(this.table.current);
  }
}
