// The controls above the panels, and the line that tells what is selected.
/** @import { Model } from "./model.js" */
/** @import { State } from "./state.js" */
import { byId, make } from "./dom.js";
import { amountWithUnit, percent } from "./figures.js";
import { ROOT, STATES } from "./profile.js";
import { describeRange } from "./timeline.js";

const STATE_NAMES = ["running", "runnable", "I/O wait", "sleep"];
const MOST_THREADS_NAMED = 3;

export class Toolbar {
  eventList = byId("event", HTMLSelectElement);
  searchBox = byId("search", HTMLInputElement);
  prefersDark = matchMedia("(prefers-color-scheme: dark)");

  /** @param {Model} model */
  constructor(model) {
    const { events, contexts, isComparison } = model.profile;
    this.model = model;
    /** @type {Pick<State, "event" | "state">[]} */
    this.choices = [];
    events.forEach(({ name, description }, event) => {
      const states = [...new Set(contexts.filter((context) => context.event === event).map(({ state }) => state))].sort();
      for (const state of states.length > 1 ? [-1, ...states] : [-1]) {
        this.choices.push({ event: event ? name : "", state: STATES[state] ?? "" });
        this.eventList.append(make("option", { title: description }, state < 0 ? name : `${name}: ${STATE_NAMES[state]}`));
      }
    });
    this.eventList.addEventListener("change", () => model.go(this.choices[this.eventList.selectedIndex]));
    this.searchBox.addEventListener("input", () => model.adjust({ search: this.searchBox.value }));
    this.prefersDark.addEventListener("change", model.onChange);
    byId("theme").addEventListener("click", () => this.switchTheme());
    byId("invert").addEventListener("click", () => this.invert());
    byId("fold").addEventListener("click", () => this.fold());
    byId("before").addEventListener("click", () => this.switchSide());
    byId("before").hidden = !isComparison;
  }

  get choiceIndex() {
    const { eventIndex, event: { name }, state: { state } } = this.model;
    return this.choices.findIndex((choice) => choice.event === (eventIndex ? name : "") && choice.state === state);
  }

  get theme() {
    const { theme } = this.model.state;
    return theme === "dark" || theme === "light" ? theme : this.prefersDark.matches ? "dark" : "light";
  }

  nextEvent() {
    this.model.go(this.choices[(this.choiceIndex + 1) % this.choices.length]);
  }

  switchTheme() {
    this.model.adjust({ theme: this.theme === "dark" ? "light" : "dark" });
  }

  invert() {
    this.model.go({ inverted: !this.model.state.inverted, zoom: [] });
  }

  fold() {
    this.model.go({ folded: !this.model.state.folded, zoom: [] });
  }

  switchSide() {
    this.model.go({ before: this.model.profile.isComparison && !this.model.state.before });
  }

  /**
   * Each thing that narrows the view, with the change that undoes it. Escape undoes the last.
   * @returns {[string, Partial<State>][]}
   */
  narrowings() {
    const { profile, state: { threads, range, dropped, focus, zoom } } = this.model;
    const names = threads.length > MOST_THREADS_NAMED ? [`${threads.length} threads`] : threads.map((thread) => profile.threads[thread].name);
    /** @type {[string | 0, Partial<State>][]} */
    const all = [
      [threads.length && names.join(", "), { threads: [] }],
      [range.length && describeRange(profile, range), { range: [] }],
      [dropped.length && `Without: ${dropped.map((fn) => profile.functions[fn].name).reverse().join(", ")}`, { dropped: dropped.slice(0, -1) }],
      [focus && `Focus: ${profile.functions[focus].name}`, { focus: ROOT, zoom: [] }],
      [zoom.length && `Zoom: ${profile.functions[this.model.branches.follow(zoom).fn].name}`, { zoom: [] }],
    ];
    return all.flatMap(([label, undo]) => (label ? [[label, undo]] : []));
  }

  /**
   * Whether under: would take the function's name for it alone. That is a glob, and matches images too; and a pair may have two names.
   * @param {number} fn
   */
  isPlainlyNamed(fn) {
    const { functions, isComparison } = this.model.profile;
    const { name, kind } = functions[fn];
    return !isComparison && kind !== "heading" && /^[\w.]+$/.test(name) &&
      functions.every((other, index) => other.image !== name && (index === fn || other.name !== name));
  }

  /** The words that make opreport select the same samples; none if there are no such words. */
  spec() {
    const { profile: { steps, stepLength, threads, events, functions }, event, state } = this.model;
    const [start, end] = state.range;
    const tids = state.threads.map((thread) => threads[thread].tid);
    if (tids.includes(-1) || !state.dropped.every((fn) => this.isPlainlyNamed(fn))) return "";
    return [
      events.length > 1 ? event.spec : "",
      STATES.includes(state.state) ? `state:${state.state}` : "",
      tids.length ? `tid:${tids.join()}` : "",
      state.dropped.length ? `not-under:${state.dropped.map((fn) => functions[fn].name).join()}` : "",
      end ? `since:${new Date(steps[start]).toISOString()} until:${new Date(steps[end - 1] + stepLength).toISOString()}` : "",
    ].filter(Boolean).join(" ");
  }

  describeMatches() {
    const { matches, searchResult, shown, event: { unit } } = this.model;
    if (!matches) return searchResult.flaw ?? "";
    const count = matches.reduce((sum, isMatch, fn) => sum + Number(isMatch && shown.functionTotal[fn] > 0), 0);
    const under = shown.totalUnder(matches);
    return count ? `${count} function${count > 1 ? "s" : ""}: ${amountWithUnit(under, unit)}, ${percent(under, shown.sum)}` : "No function matches";
  }

  render() {
    const { model, model: { state, sides: [after, before], event: { unit } } } = this;
    document.documentElement.dataset.theme = this.theme;
    this.eventList.selectedIndex = Math.max(this.choiceIndex, 0);
    if (this.searchBox.value !== state.search) this.searchBox.value = state.search;
    byId("invert").ariaPressed = String(state.inverted);
    byId("fold").ariaPressed = String(state.folded);
    byId("states").hidden = !this.choices.some((choice) => choice.state && choice.event === this.choices[this.eventList.selectedIndex].event);
    byId("before").ariaPressed = String(state.before);
    byId("sum").textContent = before
      ? `${amountWithUnit(before.sum, unit)} before, ${amountWithUnit(after.sum, unit)} after`
      : amountWithUnit(after.sum, unit);
    byId("narrowings").replaceChildren(...this.narrowings().map(([label, undo]) =>
      make("button", { title: `Undo: ${label}`, onclick: () => model.go(undo) }, make("span", {}, label))));
    byId("spec").textContent = this.spec();
    byId("matches").textContent = this.describeMatches();
  }
}
