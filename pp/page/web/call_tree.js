// The branches as rows that fold.
/** @import { Branch } from "./branches.js" */
/** @import { Model } from "./model.js" */
/** @import { Column } from "./table.js" */
import { lineageOf, pathOf } from "./branches.js";
import { changeColumns, functionLabel, weightColumns } from "./columns.js";
import { byId, make, onKeys } from "./dom.js";
import { Table } from "./table.js";

const MOST_OPENED_AT_FIRST = 25;
const LEAST_SHARE_OPENED_AT_FIRST = 0.25; // So that the lesser branches stay in view.

export class CallTree {
  /** @type {Set<string>} Paths, so that they stay open when other samples are selected. */
  opened = new Set();
  /** @type {number[]} */
  cursorPath = [];
  shape = "";

  /** @param {Model} model */
  constructor(model) {
    this.model = model;
    /** @type {Table<Branch>} */
    this.table = new Table(byId("tree"), {
      select: (branch) => this.select(branch),
      open: (branch) => this.setOpen(branch, !this.isOpen(branch)),
      decorate: (branch, row) => {
        row.ariaLevel = String(branch.depth - this.top.depth + 1);
        row.ariaExpanded = this.childrenOf(branch).length ? String(this.isOpen(branch)) : null;
      },
    });
    this.top = model.branches.root;
    onKeys(this.table.element, {
      ArrowRight: () => this.withCursor((branch) => (this.isOpen(branch) ? this.moveTo(this.childrenOf(branch)[0]) : this.setOpen(branch, true))),
      ArrowLeft: () => this.withCursor((branch) => (this.isOpen(branch) ? this.setOpen(branch, false) : this.moveTo(branch.parent))),
      "*": () => this.withCursor((branch) => this.moveTo(this.endOfHeaviestPath(branch, Infinity))),
    });
  }

  /** @param {(branch: Branch) => void} act */
  withCursor(act) {
    act(this.table.rows[this.table.current] ?? this.top);
  }

  /** @param {Branch} branch */
  childrenOf(branch) {
    const { branches, least } = this.model;
    return branches.childrenOf(branch).filter(({ total }) => total >= least);
  }

  /** @param {Branch} branch */
  isOpen(branch) {
    return this.opened.has(pathOf(branch).join());
  }

  /**
   * @param {Branch} branch
   * @param {boolean} opens
   */
  setOpen(branch, opens) {
    this.opened[opens && this.childrenOf(branch).length ? "add" : "delete"](pathOf(branch).join());
    this.render();
  }

  /**
   * @param {Branch} start
   * @param {number} mostLevels
   */
  endOfHeaviestPath(start, mostLevels) {
    let branch = start;
    while (branch.depth - start.depth < mostLevels && this.childrenOf(branch).length) branch = this.childrenOf(branch)[0];
    return branch;
  }

  /** @param {Branch} branch */
  openAbove(branch) {
    for (const above of lineageOf(branch).slice(0, -1)) this.opened.add(pathOf(above).join());
  }

  /** @param {Branch} branch */
  select(branch) {
    this.cursorPath = pathOf(branch);
    this.model.adjust({ fn: branch.fn });
  }

  /** @param {Branch | null | undefined} branch */
  moveTo(branch) {
    if (!branch || branch.depth < this.top.depth) return;
    this.openAbove(branch);
    this.select(branch);
    this.table.bringIntoView(this.table.current);
  }

  /** @param {number} fn */
  reveal(fn) {
    const branch = this.model.branches.heaviestOf(fn);
    if (branch && !lineageOf(branch).includes(this.top)) this.model.go({ zoom: [] });
    this.moveTo(branch);
  }

  /** @param {Branch} branch */
  label(branch) {
    const toggle = make("span", { className: "toggle" });
    toggle.style.marginLeft = `${(branch.depth - this.top.depth) * 10}px`;
    toggle.addEventListener("click", (event) => {
      event.stopPropagation();
      this.setOpen(branch, !this.isOpen(branch));
    });
    const image = make("span", { className: "faint" }, this.model.profile.functions[branch.fn].image);
    return make("span", {}, toggle, functionLabel(this.model, branch.fn), " ", image);
  }

  /** @returns {Column<Branch>[]} */
  columns() {
    const { model } = this;
    return [
      ...(model.profile.isComparison
        ? changeColumns(model, "Total", (/** @type {Branch} */ branch) => model.beforeAndAfter(branch))
        : [
          ...weightColumns(model, "Total", (/** @type {Branch} */ branch) => branch.total),
          ...weightColumns(model, "Self", (/** @type {Branch} */ branch) => model.branches.selfOf(branch)),
        ]),
      { heading: "Function", width: "minmax(max-content, 1fr)", cell: (branch) => this.label(branch) },
    ];
  }

  render() {
    const { branches, state: { zoom, inverted, folded, focus } } = this.model;
    this.top = branches.follow(zoom);
    const shape = String([inverted, folded, focus, zoom]);
    if (shape !== this.shape) {
      this.shape = shape;
      this.opened.clear();
      this.cursorPath = zoom;
      const path = lineageOf(this.endOfHeaviestPath(this.top, inverted ? 1 : MOST_OPENED_AT_FIRST));
      this.openAbove(path.find(({ total }) => total < LEAST_SHARE_OPENED_AT_FIRST * this.top.total) ?? path[path.length - 1]);
    }
    const rows = [];
    const pending = [this.top];
    for (let branch = pending.pop(); branch; branch = pending.pop()) {
      rows.push(branch);
      if (this.isOpen(branch)) for (const child of this.childrenOf(branch).reverse()) pending.push(child);
    }
    this.table.show(this.columns(), rows, rows.indexOf(branches.follow(this.cursorPath)));
  }

  focus() {
    this.table.element.focus();
  }
}
