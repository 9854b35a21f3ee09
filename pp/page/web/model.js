// The profile as the state selects it. Every panel draws from this, and changes only the state.
/** @import { Profile } from "./profile.js" */
/** @import { State } from "./state.js" */
import { Branches } from "./branches.js";
import { clamp } from "./dom.js";
import { ROOT, STATES } from "./profile.js";
import { Selection, nodesUnder, search } from "./selection.js";
import { Address } from "./state.js";

const CLEAR_DEVIATIONS = 3;

/**
 * Gives a function that computes its value anew only when one of its inputs has changed.
 * @template T
 * @returns {(inputs: unknown[], compute: () => T) => T}
 */
export function memo() {
  /** @type {{inputs: unknown[], value: T} | undefined} */
  let last;
  return (inputs, compute) => {
    if (!last || last.inputs.some((input, i) => input !== inputs[i])) last = { inputs, value: compute() };
    return last.value;
  };
}

export class Model {
  address = new Address();
  /** @type {ReturnType<typeof memo<Selection[]>>} */
  keptSides = memo();
  /** @type {ReturnType<typeof memo<Branches>>} */
  keptBranches = memo();
  /** @type {ReturnType<typeof memo<ReturnType<typeof search>>>} */
  keptSearch = memo();
  /** @type {ReturnType<typeof memo<Uint8Array>>} */
  keptDropped = memo();

  /**
   * @param {Profile} profile
   * @param {() => void} onChange
   */
  constructor(profile, onChange) {
    this.profile = profile;
    this.onChange = onChange;
    this.state = this.readAddress();
    addEventListener("popstate", () => {
      this.state = this.readAddress();
      onChange();
    });
  }

  /** It may be that of another profile, or have been typed. */
  readAddress() {
    const { functions, steps, threads } = this.profile;
    const state = this.address.read();
    const [start, end] = state.range;
    state.range = start < end && end <= steps.length ? [start, end] : [];
    state.threads = state.threads.filter((thread) => thread < threads.length);
    state.dropped = state.dropped.filter((fn) => fn > ROOT && fn < functions.length);
    state.fn = state.fn < functions.length ? state.fn : ROOT;
    state.focus = state.focus < functions.length ? state.focus : ROOT;
    state.before &&= this.profile.isComparison;
    return state;
  }

  /**
   * A change that the Back button undoes.
   * @param {Partial<State>} change
   */
  go(change) {
    this.adjust(change, true);
  }

  /** @param {Partial<State>} change */
  adjust(change, isStep = false) {
    this.state = { ...this.state, ...change };
    this.address.write(this.state, isStep);
    this.onChange();
  }

  get eventIndex() {
    return Math.max(this.profile.events.findIndex(({ name }) => name === this.state.event), 0);
  }

  get event() {
    return this.profile.events[this.eventIndex];
  }

  /** Tells whether a context is of the chosen event, and of the chosen kind of wait. */
  get eventFilter() {
    const [event, state] = [this.eventIndex, STATES.indexOf(this.state.state)];
    return (/** @type {Profile["contexts"][0]} */ context) => context.event === event && (state < 0 || context.state === state);
  }

  get droppedNodes() {
    const { dropped } = this.state;
    return this.keptDropped([dropped.join()], () => nodesUnder(this.profile, dropped));
  }

  /** The only profile; or of a comparison, the second and the first. */
  get sides() {
    const { profile, droppedNodes, state: { event, state, range, threads } } = this;
    return this.keptSides([event, state, range.join(), threads.join(), droppedNodes], () => {
      const [start = 0, end = Infinity] = range;
      const [isOfEvent, chosenThreads] = [this.eventFilter, new Set(threads)];
      return (profile.isComparison ? [false, true] : [false]).map((isBefore) => new Selection(
        profile,
        Uint8Array.from(profile.contexts, (context) => Number(
          context.isBefore === isBefore && isOfEvent(context) && context.step >= start && context.step < end &&
          (!threads.length || chosenThreads.has(context.thread)),
        )),
        droppedNodes,
      ));
    });
  }

  get shown() {
    return this.sides[Number(this.state.before)];
  }

  get branches() {
    const { shown, state: { inverted, folded, focus, before } } = this;
    const other = this.sides[Number(!before)] ?? null;
    return this.keptBranches([shown, inverted, folded, focus], () => new Branches(shown, other, this.state));
  }

  get searchResult() {
    const typed = this.state.search.trim();
    return this.keptSearch([typed], () => search(this.profile, typed));
  }

  /** By function; null if nothing is sought. */
  get matches() {
    return this.searchResult.matches ?? null;
  }

  /** The least weight that --threshold lets be shown. */
  get least() {
    return this.shown.sum * this.profile.threshold / 100;
  }

  /**
   * In a comparison, a branch's samples in the first profile and in the second.
   * @param {{total: number, otherTotal: number}} branch
   * @returns {[number, number]}
   */
  beforeAndAfter({ total, otherTotal }) {
    return this.state.before ? [total, otherTotal] : [otherTotal, total];
  }

  /**
   * Their shares of each profile, in percent.
   * @param {[number, number]} weights
   * @returns {[number, number]}
   */
  shares([before, after]) {
    return [100 * before / (this.sides[1].sum || 1), 100 * after / (this.sides[0].sum || 1)];
  }

  /**
   * From -1 to 1, and full at half or double the share. It is less where so few samples could differ by chance.
   * @param {[number, number]} weights
   */
  changeOf(weights) {
    const [before, after] = this.shares(weights);
    const size = clamp(2 * (after - before) / (Math.max(before, after) || 1), -1, 1);
    if (this.event.unit !== "samples") return size;
    const chance = Math.hypot(...this.shares([Math.sqrt(weights[0]), Math.sqrt(weights[1])]));
    return size * Math.min(Math.abs(after - before) / (CLEAR_DEVIATIONS * chance || 1), 1) ** 2;
  }
}
