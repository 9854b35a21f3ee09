// The page as its user sees it.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { until, withPage } from "./browser.mjs";

/** Runs in the browser: each canvas keeps a list of the rectangles on it, with their labels. */
function watchCanvases() {
  const watch = (method, note) => {
    const draw = CanvasRenderingContext2D.prototype[method];
    CanvasRenderingContext2D.prototype[method] = function (...given) {
      note(this, ...given);
      draw.apply(this, given);
    };
  };
  watch("scale", ({ canvas }) => canvas.boxes = []);
  watch("fillRect", ({ canvas, fillStyle }, x, y, width, height) => canvas.boxes.push({ x, y, width, height, colour: fillStyle }));
  watch("fillText", ({ canvas }, text) => canvas.boxes.at(-1).label ??= text);
}

export function numberIn(text) {
  return Number(/^[\d.]*/.exec(text.replaceAll(",", ""))[0]);
}

class View {
  constructor(page) {
    this.page = page;
  }

  async open(file, hash = "") {
    await this.page.goto("about:blank");
    await this.page.goto(pathToFileURL(file).href + hash);
    await until(this.page, () => !document.getElementById("status")?.textContent.startsWith("Opening"));
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Leaves the keys with the search box. */
  async search(text) {
    await this.press("/");
    await this.page.keyboard.insertText(text);
  }

  async select(name) {
    await this.search(`/^${name}$/`);
    await this.press("Enter", "Escape");
    assert.equal(await this.text("function-name"), name);
  }

  text(id) {
    return this.page.evaluate((wanted) => document.getElementById(wanted).textContent, id);
  }

  /** The cells of a table's rows. */
  rows(id) {
    return this.page.evaluate((wanted) => [...document.querySelectorAll(`#${wanted} .body > div`)]
      .map((row) => [...row.children].map((cell) => cell.textContent)), id);
  }

  /** From the tab of functions, as inclusive() of reports.mjs. */
  async functions() {
    return Object.fromEntries((await this.rows("functions")).map(([self, , total, , name]) => [name, [numberIn(self), numberIn(total)]]));
  }

  /** Those on a canvas, in the coordinates of the mouse. */
  boxes(id) {
    return this.page.evaluate((wanted) => {
      const canvas = document.getElementById(`${wanted}-canvas`);
      const { left, top } = canvas.getBoundingClientRect();
      return canvas.boxes.map((box) => ({ ...box, x: box.x + left, y: box.y + top }));
    }, id);
  }

  /** By path, the boxes of the flame graph that have room for their names. */
  async flame() {
    const boxes = await this.boxes("flame");
    for (const box of boxes) {
      const parent = boxes.findLast(({ x, y }) => y < box.y && x <= box.x + 0.01);
      box.path = parent ? `${parent.path};${box.label}` : box.label;
    }
    return Object.fromEntries(boxes.filter(({ path }) => !/…|undefined|;;|;$| more$/.test(path)).map((box) => [box.path, box]));
  }

  /** The boxes below `zoomed` are as wide as `sums` has it, and no wide one is missing. */
  async expectFlame(sums, zoomed = Object.keys(sums)[0]) {
    const boxes = await this.flame();
    const scale = (boxes[zoomed].width + 1) / sums[zoomed];
    const isShown = (path) => `${path};`.startsWith(`${zoomed};`);
    for (const [path, { width }] of Object.entries(boxes)) {
      const expected = scale * sums[zoomed.startsWith(`${path};`) ? zoomed : isShown(path) && path];
      assert.ok(Math.abs(width + 1 - expected) < 0.01, `${path} is ${width + 1} wide, not ${expected}`);
    }
    assert.deepEqual(Object.keys(sums).filter((path) => isShown(path) && sums[path] * scale > 120 && !boxes[path]), []);
  }

  async pointAt({ x, y, width, height }) {
    await this.page.mouse.move(x + width / 2, y + height / 2);
  }

  async click({ x, y, width, height }) {
    await this.page.mouse.click(x + width / 2, y + height / 2);
  }
}

export function withView(file, use) {
  return withPage(async (page) => {
    const view = new View(page);
    await page.addInitScript(watchCanvases);
    await view.open(file);
    await use(view, page);
  });
}
