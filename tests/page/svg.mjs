import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { until, withPage } from "./browser.mjs";
import { foldedStacks, sumOf, sumsByPath } from "./reports.mjs";

const sums = sumsByPath(foldedStacks());
const ZOOMED = "all;app;main;parse";

/** By path, the boxes in sight. */
async function readBoxes(page) {
  const boxes = await page.locator("#boxes g").evaluateAll((groups) => groups.map((group) => ({
    name: group.querySelector("title").textContent.split("\n")[0],
    ...group.querySelector("rect").getBoundingClientRect().toJSON(),
  })));
  const above = [];
  return Object.fromEntries(boxes.filter(({ width }) => width).map((box) => {
    while (above.at(-1)?.y >= box.y) above.pop();
    above.push(box);
    return [above.map(({ name }) => name).join(";"), box];
  }));
}

async function expectZoom(page, zoomed) {
  const boxes = await readBoxes(page);
  const isWithin = (path) => `${path};`.startsWith(`${zoomed};`);
  assert.deepEqual(Object.keys(boxes).sort(), Object.keys(sums).filter((path) => isWithin(path) || zoomed.startsWith(`${path};`)).sort());
  for (const [path, { width }] of Object.entries(boxes)) {
    const expected = boxes.all.width * (isWithin(path) ? sums[path] / sums[zoomed] : 1);
    assert.ok(Math.abs(width - expected) < 1, `${path} is ${width} wide, not ${expected}`);
  }
}

async function expectFound(page, spec) {
  const [shown, expected] = [parseFloat(await page.textContent("output")), 100 * sumOf(foldedStacks(spec)) / sums.all];
  assert.ok(Math.abs(shown - expected) < 0.02, `${spec} has ${expected}%, not ${shown}%`);
}

await withPage(async (page) => {
  await page.goto(pathToFileURL("graph.svg").href);
  await expectZoom(page, "all");
  const { x, y } = (await readBoxes(page))[ZOOMED];
  await page.mouse.click(x + 5, y + 5);
  await expectZoom(page, ZOOMED);
  await page.keyboard.press("/");
  await page.keyboard.insertText("PARSE");
  await expectFound(page, "under:parse*");

  await until(page, () => location.hash.includes("search=PARSE"));
  await page.reload();
  await expectZoom(page, ZOOMED);
  await expectFound(page, "under:parse*");
  await page.keyboard.press("Backspace");
  await expectZoom(page, "all;app;main");
  await page.keyboard.press("Escape");
  await expectZoom(page, "all");
});
