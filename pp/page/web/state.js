// All that the user has chosen. It lives in the URL, so that a view can be reloaded, sent and undone.

const DEFAULTS = {
  tab: "", // The first that suits the profile.
  event: "",
  state: "", // Of waits; all if empty.
  range: /** @type {number[]} */ ([]), // The first step, and the one after the last.
  threads: /** @type {number[]} */ ([]),
  dropped: /** @type {number[]} */ ([]), // Functions; the stacks that pass through them are left out.
  search: "",
  inverted: false,
  folded: false, // A function that calls itself is one frame.
  before: false, // Widths are those of a comparison's first profile.
  focus: 0,
  zoom: /** @type {number[]} */ ([]), // Functions, from the root down.
  fn: 0, // The selected one.
  sort: "", // A column, with a minus if the order is reversed.
  theme: "",
};
// Browsers refuse to rewrite the URL as often as a key repeats.
const REWRITE_DELAY = 200;

/** @typedef {typeof DEFAULTS} State */

/**
 * @param {State[keyof State]} usual
 * @param {string} text
 */
function parseLike(usual, text) {
  if (Array.isArray(usual)) return text.split(".").filter((word) => /^\d+$/.test(word)).map(Number);
  if (typeof usual === "number") return /^\d+$/.test(text) ? Number(text) : usual;
  return typeof usual === "boolean" ? text === "true" : text;
}

/** @param {State[keyof State]} value */
function spell(value) {
  return Array.isArray(value) ? value.join(".") : String(value);
}

export class Address {
  timer = 0;
  pending = "";

  /** @returns {State} */
  read() {
    clearTimeout(this.timer);
    this.pending = "";
    const given = new URLSearchParams(location.hash.slice(1));
    const entries = Object.entries(DEFAULTS).map(([key, usual]) => [key, parseLike(usual, given.get(key) ?? "")]);
    return Object.fromEntries(entries);
  }

  /**
   * @param {State} state
   * @param {boolean} isStep The Back button undoes it.
   */
  write(state, isStep) {
    const changed = Object.entries(state)
      .filter(([key, value]) => spell(value) !== spell(DEFAULTS[/** @type {keyof State} */ (key)]))
      .map(([key, value]) => [key, spell(value)]);
    const hash = `#${new URLSearchParams(changed)}`;
    clearTimeout(this.timer);
    if (isStep) {
      this.flush();
      if (hash !== (location.hash || "#")) history.pushState(null, "", hash);
    } else {
      this.pending = hash;
      this.timer = setTimeout(() => this.flush(), REWRITE_DELAY);
    }
  }

  flush() {
    if (this.pending) history.replaceState(null, "", this.pending);
    this.pending = "";
  }
}
