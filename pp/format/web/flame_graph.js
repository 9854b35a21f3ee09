// Zoom and search for the flame graph of pp/format/svg.c. All that it knows, it reads from the picture.
// It is put in a CDATA section, so it must not hold the three characters that end one.
"use strict";

const PADDING = 3;
const BASELINE = 12;
const COLUMN_WIDTH = 7.25;
const LEAST_LABEL_COLUMNS = 3;
const CONTROLS_WIDTH = 470;

/**
 * @typedef {object} Box
 * @property {SVGGElement} group
 * @property {SVGRectElement} rect
 * @property {string} name
 * @property {string} figures
 * @property {number} start In percent of the whole picture, as is the width.
 * @property {number} width
 * @property {number} top
 * @property {Box | undefined} parent
 */

/**
 * @template {Element} Kind
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => Kind} kind
 */
function find(parent, selector, kind) {
  const found = parent.querySelector(selector);
  if (!(found instanceof kind)) throw new Error(`the picture has no ${selector}`);
  return found;
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 * @param {Record<string, number | string>} attributes
 */
function addShape(parent, tag, attributes) {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, String(value));
  return parent.appendChild(shape);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function addControl(parent, tag, properties) {
  const control = /** @type {HTMLElementTagNameMap[Tag]} */ (document.createElementNS("http://www.w3.org/1999/xhtml", tag));
  return parent.appendChild(Object.assign(control, properties));
}

/**
 * @param {string} text
 * @param {number} pixels
 */
function shortened(text, pixels) {
  const [characters, columns] = [[...text], Math.floor(pixels / COLUMN_WIDTH)];
  if (columns < LEAST_LABEL_COLUMNS) return "";
  return characters.length <= columns ? text : `${characters.slice(0, columns - 1).join("")}…`;
}

/** @param {SVGSVGElement} area Its boxes are in preorder. */
function readBoxes(area) {
  /** @type {Box[]} */
  const boxes = [];
  for (const group of area.querySelectorAll("g")) {
    const rect = find(group, "rect", SVGRectElement);
    const [start, width, top] = ["x", "width", "y"].map((name) => parseFloat(rect.getAttribute(name) ?? ""));
    const [name, ...figures] = (find(group, "title", SVGTitleElement).textContent ?? "").split("\n");
    let parent = boxes.at(-1);
    while (parent && parent.top >= top) parent = parent.parent;
    boxes.push({ group, rect, name, figures: figures.join("; "), start, width, top, parent });
  }
  return boxes;
}

/**
 * Text, in any letter case; or between slashes, a regular expression.
 * @param {string} typed
 */
function patternOf(typed) {
  return new RegExp(/^\/(.+)\/$/.exec(typed)?.[1] ?? typed.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
}

class FlameGraph {
  area = find(document, "#boxes", SVGSVGElement);
  bar = find(document, "#bar", SVGGElement);
  status = find(document, "#status", SVGTextElement);
  title = this.status.textContent ?? "";
  boxes = readBoxes(this.area);
  controls = addShape(this.bar, "foreignObject", { width: CONTROLS_WIDTH, height: 32 });
  form = addControl(this.controls, "form", { onsubmit: (event) => event.preventDefault() });
  found = addControl(this.form, "output", {});
  input = addControl(this.form, "input", { type: "search", placeholder: "Search: text or /regex/", ariaLabel: "Search" });
  reset = addControl(this.form, "button", { type: "button", textContent: "Zoom out" });
  /** @type {Box | undefined} */
  zoomed = undefined;

  listen() {
    this.area.addEventListener("click", (event) => this.zoomTo(this.boxOf(event) ?? this.zoomed));
    for (const type of ["mouseover", "focusin"]) this.area.addEventListener(type, (event) => this.describe(this.boxOf(event)));
    this.area.addEventListener("mouseleave", () => this.describe(this.zoomed));
    this.reset.addEventListener("click", () => this.zoomTo(undefined));
    this.input.addEventListener("input", () => {
      this.search();
      location.replace(this.addressOf(this.zoomed));
    });
    addEventListener("keydown", (event) => this.onKey(event));
    addEventListener("hashchange", () => this.followAddress());
    addEventListener("resize", () => this.layOut());
    addEventListener("scroll", () => this.bar.setAttribute("transform", `translate(0 ${scrollY})`));
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.target === this.input) {
      if (event.key === "Enter" || (event.key === "Escape" && !this.input.value)) this.input.blur();
      return;
    }
    if (event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey))) this.input.select();
    else if (event.key === "Escape") this.zoomTo(undefined);
    else if (event.key === "Backspace") this.zoomTo(this.zoomed?.parent);
    else if (event.key === "Enter" && this.boxOf(event)) this.zoomTo(this.boxOf(event));
    else return;
    event.preventDefault();
  }

  /** @param {Event} event */
  boxOf({ target }) {
    const group = target instanceof Element && target.closest("g");
    return this.boxes.find((box) => box.group === group);
  }

  /** @param {Box | undefined} zoomed */
  addressOf(zoomed) {
    const address = new URLSearchParams();
    if (zoomed) address.set("zoom", String(this.boxes.indexOf(zoomed)));
    if (this.input.value) address.set("search", this.input.value);
    return `#${address}`;
  }

  /** @param {Box | undefined} box */
  zoomTo(box) {
    if (box === this.zoomed) return;
    // A browser scrolls to the top for an empty fragment, which suits the whole picture.
    location.hash = this.addressOf(box);
    this.zoomed = box;
    this.layOut();
  }

  followAddress() {
    if ((location.hash || "#") === this.addressOf(this.zoomed)) return;
    const address = new URLSearchParams(location.hash.slice(1));
    this.zoomed = this.boxes[Number(address.get("zoom") ?? NaN)];
    this.input.value = address.get("search") ?? "";
    this.search();
    this.layOut();
  }

  /** @param {Box | undefined} box */
  describe(box) {
    const room = document.documentElement.clientWidth * 0.98 - CONTROLS_WIDTH;
    const figures = box ? `: ${box.figures}` : "";
    const name = shortened(box?.name ?? this.title, Math.max(room - figures.length * COLUMN_WIDTH, room / 4));
    this.status.textContent = shortened(name + figures, room);
  }

  layOut() {
    const { zoomed } = this;
    const { start, width } = zoomed ?? { start: 0, width: 100 };
    const pixels = this.area.width.baseVal.value;
    const [above, within] = [new Set(), new Set([zoomed])];
    for (let box = zoomed?.parent; box; box = box.parent) above.add(box);
    for (const box of this.boxes) {
      if (within.has(box.parent) && (box.parent || !zoomed)) within.add(box);
      box.group.classList.toggle("above", above.has(box));
      box.group.classList.toggle("hidden", !above.has(box) && !within.has(box));
      if (above.has(box)) this.place(box, 0, 100, pixels);
      else if (within.has(box)) this.place(box, 100 * (box.start - start) / width, 100 * box.width / width, pixels);
    }
    this.controls.setAttribute("x", String(document.documentElement.clientWidth * 0.99 - CONTROLS_WIDTH));
    this.reset.disabled = !zoomed;
    this.describe(zoomed);
  }

  /**
   * @param {Box} box
   * @param {number} start
   * @param {number} width
   * @param {number} pixels Of the whole picture.
   */
  place({ group, rect, name, top }, start, width, pixels) {
    const room = width / 100 * pixels - PADDING;
    const label = room > 0 ? shortened(name, room) : "";
    rect.setAttribute("x", `${start}%`);
    rect.setAttribute("width", `${width}%`);
    group.classList.toggle("wide", room > 0);
    group.querySelector("text")?.remove();
    if (!label) return group.removeAttribute("tabindex");
    group.setAttribute("tabindex", "0");
    addShape(group, "text", { x: `${start}%`, dx: PADDING, y: top + BASELINE }).textContent = label;
  }

  search() {
    const typed = this.input.value.trim();
    try {
      this.mark(typed ? patternOf(typed) : undefined);
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      this.mark(undefined);
      this.found.textContent = "Not a regular expression";
    }
  }

  /** @param {RegExp | undefined} pattern */
  mark(pattern) {
    /** @type {{root: Box, width: number}[]} One for each side of a comparison. */
    const sums = [];
    // A match below another adds nothing.
    const covered = new Set();
    for (const box of this.boxes) {
      const isMatch = Boolean(box.parent && !box.group.classList.contains("rest") && pattern?.test(box.name));
      box.group.classList.toggle("match", isMatch);
      if (!box.parent) sums.push({ root: box, width: 0 });
      if (isMatch && !covered.has(box.parent)) sums[sums.length - 1].width += box.width;
      if (isMatch || covered.has(box.parent)) covered.add(box);
    }
    const shares = sums.map(({ root, width }) => `${(100 * width / (root.width || 1)).toFixed(2)}%`).join(" → ");
    this.found.textContent = !pattern ? "" : this.area.classList.contains("partial") ? `At least ${shares}` : shares;
  }
}

document.documentElement.classList.add("scripted");
const graph = new FlameGraph();
graph.listen();
graph.layOut();
graph.followAddress();
