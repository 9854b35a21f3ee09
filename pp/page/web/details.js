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
  }

  focusOnFunction() {
    const { fn, tab } = this.model.state;
    this.model.go({ focus: fn, zoom: [], tab: tab === "tree" ? tab : "flame" });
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

  /** Until a function is selected: those with the most samples of their own, or the most change in them. */
  hottest() {
    const { model, model: { sides: [after, before], profile: { functions } } } = this;
    const rank = (/** @type {Call} */ { weights }) => (before ? Math.abs(model.shares(weights).reduce((a, b) => b - a)) : weights[1]);
    return [...functions.keys()]
      .filter((fn) => functions[fn].kind !== "heading" && (after.functionSelf[fn] || before?.functionSelf[fn]))
      .map((fn) => /** @type {Call} */ ({ fn, weights: [before?.functionSelf[fn] ?? 0, after.functionSelf[fn]] }))
      .sort((a, b) => rank(b) - rank(a));
  }

  render() {
    const { model, model: { profile, shown, sides, state: { fn }, event: { unit } } } = this;
    const figures = (/** @type {"functionSelf" | "functionTotal"} */ sums) => (profile.isComparison
      ? describeChange(model.shares([sides[1][sums][fn], sides[0][sums][fn]]))
      : `${amountWithUnit(shown[sums][fn], unit)}, ${percent(shown[sums][fn], shown.sum)}`);
    byId("function").hidden = fn === ROOT;
    byId("function-name").textContent = byId("function-name").title = profile.functions[fn].name;
    byId("function-image").textContent = profile.functions[fn].image;
    byId("function-self").textContent = figures("functionSelf");
    byId("function-total").textContent = profile.hasStacks ? figures("functionTotal") : "unknown";
    byId("unselect").hidden = model.state.tab === "code";
    byId("callees").hidden = fn === ROOT;
    const lists = this.keptCalls([sides, fn], () => (fn === ROOT ? [this.hottest(), []] : [this.calls("caller"), this.calls("callee")]));
    const title = fn === ROOT ? "Self" : "Total";
    const whole = fn === ROOT ? lists[0][0]?.weights[1] : sides[0].functionTotal[fn];
    this.tables.forEach((table, index) => {
      const [amounts, shares] = weightColumns(model, title, (/** @type {Call} */ call) => call.weights[1], whole);
      const isNew = table.rows !== lists[index];
      if (isNew) table.element.scrollTop = 0;
      table.show([
        profile.isComparison
          ? changeColumns(model, title, (/** @type {Call} */ call) => call.weights)[2]
          : { ...amounts, className: "number share", bar: shares.bar },
        {
          heading: fn === ROOT ? (profile.isComparison ? "Most changed" : "Hottest functions") : ["Callers", "Callees"][index], width: "minmax(0, 1fr)", className: "name",
          cell: (call) => functionLabel(model, call.fn),
        },
      ], lists[index], isNew ? -1 : table.current);
    });
  }
}
