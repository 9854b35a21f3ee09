// The flame graph. It hangs from its root, and only the rows in view are laid out.
/** @import { Branch } from "./branches.js" */
/** @import { Model } from "./model.js" */
import { lineageOf, pathOf } from "./branches.js";
import { changeColour, functionColour, themeColour } from "./colours.js";
import { byId, clamp, fitText, hideTooltip, make, onKeys, prepareCanvas, showTooltip } from "./dom.js";
import { amount, amountWithUnit, describeChange, percent } from "./figures.js";
import { KINDS } from "./profile.js";

const BOX_HEIGHT = 18;
const LEAST_WIDTH = 1.5;
const LEAST_LABELLED_WIDTH = 28;

/** @typedef {{count: number, total: number}} Rest Siblings that are too narrow for boxes of their own. */
/** @typedef {{branch: Branch | null, rest?: Rest, x: number, width: number}} Box */

export class Flame {
  scroller = byId("flame");
  canvas = byId("flame-canvas", HTMLCanvasElement);
  /** @type {Box[][]} */
  rows = [];
  /** @type {number[]} The way to the box that the keys act on. */
  cursorPath = [];
  /** @type {Branch | null} */
  lastZoomed = null;

  /** @param {Model} model */
  constructor(model) {
    this.model = model;
    this.scroller.addEventListener("scroll", () => this.draw());
    this.canvas.addEventListener("mouseleave", hideTooltip);
    this.canvas.addEventListener("mousemove", (event) => {
      const { branch, rest } = this.boxAt(event) ?? {};
      this.canvas.style.cursor = branch ? "pointer" : "";
      if (branch) showTooltip(event, ...this.describe(branch));
      else if (rest) showTooltip(event, ...this.describeRest(rest));
      else hideTooltip();
    });
    this.canvas.addEventListener("click", (event) => {
      const branch = this.boxAt(event)?.branch;
      hideTooltip();
      if (event.shiftKey) this.moveTo(branch);
      else if (branch) this.zoomTo(branch);
    });
    onKeys(this.scroller, {
      ArrowUp: () => this.moveTo(this.cursor.parent),
      ArrowDown: () => this.moveTo(this.visibleChildren(this.cursor)[0]),
      ArrowLeft: () => this.moveAlongRow(-1),
      ArrowRight: () => this.moveAlongRow(1),
      Home: () => this.moveTo(model.branches.root),
      Enter: () => this.zoomTo(this.cursor),
      Backspace: () => this.zoomTo(this.zoomed.parent ?? this.zoomed),
    });
  }

  get zoomed() {
    return this.model.branches.follow(this.model.state.zoom);
  }

  get cursor() {
    return this.model.branches.follow(this.cursorPath);
  }

  /** @param {Branch} branch */
  visibleChildren(branch) {
    const { zoomed, model: { branches, least } } = this;
    if (branch.depth < zoomed.depth) return [lineageOf(zoomed)[branch.depth + 1]];
    return branches.childrenOf(branch).filter(({ total }) => total && total >= least);
  }

  /** @param {Branch} branch */
  zoomTo(branch) {
    this.cursorPath = pathOf(branch);
    this.model.go({ zoom: this.cursorPath, fn: branch.fn });
  }

  /** @param {Branch | null | undefined} branch */
  moveTo(branch) {
    if (!branch) return;
    this.cursorPath = pathOf(branch);
    this.model.adjust({ fn: branch.fn });
    const top = branch.depth * BOX_HEIGHT;
    this.scrollTo(clamp(this.scroller.scrollTop, top + 2 * BOX_HEIGHT - this.scroller.clientHeight, top));
  }

  /** @param {number} direction */
  moveAlongRow(direction) {
    const { cursor } = this;
    const row = (this.rows[cursor.depth] ?? []).flatMap(({ branch }) => branch ?? []);
    const siblings = cursor.parent ? this.visibleChildren(cursor.parent) : [];
    const peers = row.includes(cursor) && (direction < 0 || row.at(-1) !== cursor) ? row : siblings;
    this.moveTo(peers[peers.indexOf(cursor) + direction]);
  }

  /** @param {number} fn */
  reveal(fn) {
    const branch = this.model.branches.heaviestOf(fn);
    if (branch && !this.rows[branch.depth]?.some((box) => box.branch === branch && box.width > LEAST_LABELLED_WIDTH)) {
      const context = lineageOf(branch).find(({ total }) => total <= 10 * branch.total) ?? branch;
      this.model.go({ zoom: pathOf(context) });
    }
    this.moveTo(branch);
  }

  /** @param {MouseEvent} event */
  boxAt({ offsetX, offsetY }) {
    const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / BOX_HEIGHT)];
    return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width);
  }

  /** @param {Branch} branch */
  describe(branch) {
    const { model } = this;
    const { name, image } = model.profile.functions[branch.fn];
    const { unit } = model.event;
    const share = model.profile.isComparison
      ? describeChange(model.shares(model.beforeAndAfter(branch)))
      : `${percent(branch.total, model.shown.sum)}; self ${amountWithUnit(model.branches.selfOf(branch), unit)}`;
    return [
      make("b", {}, name), " ", make("span", { className: "faint" }, image), " ",
      make("span", { className: "figures" }, `${amountWithUnit(branch.total, unit)}, ${share}`),
    ];
  }

  /** @param {Rest} rest */
  describeRest({ count, total }) {
    const { shown, event: { unit } } = this.model;
    return [
      make("b", {}, `${amount(count, "samples")} more, too small to draw`),
      make("span", { className: "figures" }, `${amountWithUnit(total, unit)}, ${percent(total, shown.sum)}`),
    ];
  }

  /** @param {number} rowCount */
  layOut(rowCount) {
    const { zoomed, model: { branches, least } } = this;
    const fullWidth = this.scroller.clientWidth;
    const scale = fullWidth / zoomed.total;
    this.rows = lineageOf(zoomed).map((branch) => [{ branch, x: 0, width: fullWidth }]);
    while (this.rows.length < rowCount) {
      /** @type {Box[]} */
      const row = [];
      for (const box of this.rows[this.rows.length - 1]) {
        const rest = { count: 0, total: 0 };
        let { x } = box;
        for (const branch of box.branch ? branches.childrenOf(box.branch) : []) {
          const width = branch.total * scale;
          if (width >= LEAST_WIDTH && branch.total >= least) {
            row.push({ branch, x, width });
            x += width;
          } else if (branch.total) {
            rest.count++;
            rest.total += branch.total;
          }
        }
        if (rest.total * scale >= LEAST_WIDTH) row.push({ branch: null, rest, x, width: rest.total * scale });
      }
      if (!row.length) break;
      this.rows.push(row);
    }
    byId("flame-extent").style.height = `${this.rows.length * BOX_HEIGHT}px`;
  }

  /** @param {number} top */
  scrollTo(top) {
    this.layOut((top + 2 * this.scroller.clientHeight) / BOX_HEIGHT);
    this.scroller.scrollTop = top;
    this.draw();
  }

  draw() {
    const { model, zoomed, cursor, scroller: { scrollTop, clientWidth, clientHeight } } = this;
    const { matches, profile } = model;
    if (!clientWidth) return;
    this.layOut((scrollTop + 2 * clientHeight) / BOX_HEIGHT);
    const pen = prepareCanvas(this.canvas, clientWidth, clientHeight);
    const [ink, narrow, match] = ["text", "line", "match"].map(themeColour);
    const first = Math.floor(scrollTop / BOX_HEIGHT);
    this.rows.slice(first, first + clientHeight / BOX_HEIGHT + 2).forEach((row, index) => {
      const y = (first + index) * BOX_HEIGHT - scrollTop;
      for (const { branch, rest, x, width } of row) {
        const isMatch = branch && matches?.[branch.fn];
        const isFaint = !isMatch && (matches || first + index < zoomed.depth);
        pen.globalAlpha = isFaint ? 0.4 : 1;
        pen.fillStyle = !branch ? narrow : isMatch ? match : this.colourOf(branch);
        pen.fillRect(x, y, width - Math.min(1, width / 4), BOX_HEIGHT - 1);
        pen.globalAlpha = 1;
        pen.fillStyle = pen.strokeStyle = ink;
        if (branch && branch.depth && (branch === cursor || branch.fn === model.state.fn)) {
          pen.lineWidth = branch === cursor ? 2 : 0.75;
          pen.strokeRect(x + 1, y + 1, Math.max(width - 3, 0), BOX_HEIGHT - 3);
        }
        if (width >= LEAST_LABELLED_WIDTH) {
          const label = branch ? profile.functions[branch.fn].name : `${amount(rest?.count ?? 0, "samples")} more`;
          pen.globalAlpha = isFaint || rest ? 0.75 : 1;
          pen.fillText(fitText(pen, label, width - 8), x + 4, y + BOX_HEIGHT / 2);
        }
      }
    });
  }

  /** @param {Branch} branch */
  colourOf(branch) {
    const { model } = this;
    return model.profile.isComparison
      ? changeColour(model.changeOf(model.beforeAndAfter(branch)))
      : functionColour(model.profile.functions[branch.fn]);
  }

  renderLegend() {
    const { functions, isComparison } = this.model.profile;
    const entries = isComparison
      ? [["shrank", changeColour(-1)], ["same share", changeColour(0)], ["grew", changeColour(1)]]
      : KINDS.filter((kind) => kind !== "heading" && functions.some((fn) => fn.kind === kind))
        .map((kind) => [kind, functionColour({ name: "", image: "", kind })]);
    byId("legend").replaceChildren(...entries.flatMap(([label, colour]) => {
      const swatch = make("i");
      swatch.style.background = colour;
      return [swatch, label];
    }));
  }

  render() {
    const { zoomed, lastZoomed, scroller } = this;
    const [above, within] = [lineageOf(zoomed), lineageOf(this.cursor)];
    if (!within.includes(zoomed) && (zoomed !== lastZoomed || !above.includes(this.cursor))) this.cursorPath = pathOf(zoomed);
    this.lastZoomed = zoomed;
    const top = zoomed.depth * BOX_HEIGHT;
    // Some callers stay in view, and most of the room goes to what is below.
    if (zoomed !== lastZoomed) this.scrollTo(Math.max(top - Math.round(scroller.clientHeight / 4 / BOX_HEIGHT) * BOX_HEIGHT, 0));
    else this.draw();
    byId("cursor").replaceChildren(...this.describe(this.cursor));
    this.renderLegend();
  }

  focus() {
    this.scroller.focus();
  }
}
