// The side panel: the selected function, with its callers and callees.
/** @import { Model } from "./model.js" */
import { changeColumns, functionLabel, weightColumns } from "./columns.js";
import { byId } from "./dom.js";
import { amountWithUnit, describeChange, percent } from "./figures.js";
import { memo } from "./model.js";
import { ROOT } from "./profile.js";
import { Table } from "./table.js";

/** @typedef {{fn: number, weights: [number, number]}} Call Before and after; with one profile, the second. */

export class Details {
  /** @type {ReturnType<typeof memo<Call[][]>>} */
  keptCalls = memo();

  /**
   * @param {Model} model
   * @param {(fn: number) => void} reveal
   */
  constructor(model, reveal) {
    this.model = model;
    /** @type {Table<Call>[]} */
    this.tables = ["callers", "callees"].map((id) => new Table(byId(id), { open: ({ fn }) => reveal(fn), opensAtOnce: true }));
    byId("unselect").addEventListener("click", () => model.go({ fn: ROOT }));
    byId("show-code").addEventListener("click", () => model.go({ tab: "code" }));
    byId("focus").addEventListener("click", () => this.focusOnFunction());
    byId("drop").addEventListener("click", () => this.dropFunction());
  }

  focusOnFunction() {
    const { fn, tab } = this.model.state;
    this.model.go({ focus: fn, zoom: [], tab: tab === "tree" ? tab : "flame" });
  }

  dropFunction() {
    const { fn, dropped } = this.model.state;
    if (fn !== ROOT && !dropped.includes(fn)) this.model.go({ dropped: [...dropped, fn], fn: ROOT });
  }

  /**
   * @param {"caller" | "callee"} end
   * @returns {Call[]}
   */
  calls(end) {
    const [after, before = new Map()] = this.model.sides.map((side) => side.calls(this.model.state.fn, end));
    return [...new Set([...after.keys(), ...before.keys()])]
      .map((fn) => /** @type {Call} */ ({ fn, weights: [before.get(fn) ?? 0, after.get(fn) ?? 0] }))
      .sort((a, b) => b.weights[1] - a.weights[1] || b.weights[0] - a.weights[0]);
  }

  /** Until a function is selected: those with the most samples of their own, or the most change in them. A search lists its matches, with their callees. */
  hottest() {
    const { model, model: { sides: [after, before], matches, profile: { functions } } } = this;
    const sums = matches ? "functionTotal" : "functionSelf";
    const rank = (/** @type {Call} */ { weights }) => (before ? Math.abs(model.shares(weights).reduce((a, b) => b - a)) : weights[1]);
    return [...functions.keys()]
      .filter((fn) => functions[fn].kind !== "heading" && (!matches || matches[fn]) && (after[sums][fn] || before?.[sums][fn]))
      .map((fn) => /** @type {Call} */ ({ fn, weights: [before?.[sums][fn] ?? 0, after[sums][fn]] }))
      .sort((a, b) => rank(b) - rank(a));
  }

  render() {
    const { model, model: { profile, shown, sides, matches, state: { fn }, event: { unit } } } = this;
    const figures = (/** @type {"functionSelf" | "functionTotal"} */ sums) => (profile.isComparison
      ? describeChange(model.shares([sides[1][sums][fn], sides[0][sums][fn]]))
      : `${amountWithUnit(shown[sums][fn], unit)}, ${percent(shown[sums][fn], shown.sum)}`);
    byId("function").hidden = fn === ROOT;
    byId("function-name").textContent = byId("function-name").title = profile.functions[fn].name;
    byId("function-image").textContent = profile.functions[fn].image;
    byId("function-self").textContent = figures("functionSelf");
    byId("function-total").textContent = profile.hasStacks ? figures("functionTotal") : "unknown";
    byId("unselect").hidden = byId("show-code").hidden = model.state.tab === "code";
    byId("callees").hidden = fn === ROOT;
    const lists = this.keptCalls([sides, fn || matches], () => (fn === ROOT ? [this.hottest(), []] : [this.calls("caller"), this.calls("callee")]));
    const title = fn === ROOT && !matches ? "Self" : "Total";
    const listName = matches ? "Matches" : profile.isComparison ? "Most changed" : "Hottest functions";
    this.tables.forEach((table, index) => {
      const [amounts, shares] = weightColumns(model, title, (/** @type {Call} */ call) => call.weights[1], sides[0].functionTotal[fn]);
      const isNew = table.rows !== lists[index];
      if (isNew) table.element.scrollTop = 0;
      table.show([
        ...(profile.isComparison
          ? [changeColumns(model, title, (/** @type {Call} */ call) => call.weights)[2]]
          : [amounts, { ...shares, heading: "%", width: "9ch" }]),
        {
          heading: fn === ROOT ? listName : ["Callers", "Callees"][index], width: "minmax(0, 1fr)", className: "name",
          cell: (call) => functionLabel(model, call.fn),
        },
      ], lists[index], isNew ? -1 : table.current);
    });
  }
}
