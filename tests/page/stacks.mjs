import assert from "node:assert/strict";
import { until } from "./browser.mjs";
import { describeShare, foldedStacks, sumOf, sumsByPath } from "./reports.mjs";
import { numberIn, withView } from "./view.mjs";

const stacks = foldedStacks();
const sums = sumsByPath(stacks);
const reshaped = (change) => stacks.map(({ frames, count }) => ({ frames: change(frames), count })).filter(({ frames }) => frames);
const heaviestBelow = (parent) => Object.keys(sums).filter((path) => path.startsWith(`${parent};`)).sort((a, b) => sums[b] - sums[a])[0];
const zoomed = heaviestBelow("all;app;main");

async function zoomByMouse(view, page) {
  const box = (await view.flame())[zoomed];
  const self = sumOf(stacks.filter(({ frames }) => `all;${frames.join(";")}` === zoomed));
  await view.pointAt(box);
  assert.equal(await page.textContent("#tooltip .figures"), `${describeShare(sums[zoomed], sums.all)}; self ${self} samples`);
  await view.click(box);
  await view.expectFlame(sums, zoomed);
  await page.goBack();
  await until(page, () => !document.getElementById("narrowings").textContent);
  await view.expectFlame(sums);
}

async function zoomByKeys(view) {
  await view.press("Home", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight", "ArrowLeft", "Enter");
  await view.expectFlame(sums, zoomed);
  await view.press("Backspace");
  await view.expectFlame(sums, "all;app;main");
  await view.press("Escape", "Escape");
  await view.expectFlame(sums);
}

async function search(view) {
  for (const [typed, spec] of [["PARSE", "under:parse*"], ["/^(copy|render)$/", "under:copy,render"]]) {
    await view.search(typed);
    assert.equal(await view.text("matches"), `2 functions: ${describeShare(sumOf(foldedStacks(spec)), sums.all)}`);
    assert.equal((await view.rows("callers")).length, 2);
    await view.press("Escape");
  }
  await view.search("parse_word");
  const boxes = Object.values(await view.flame());
  const { colour } = boxes.find(({ label }) => label === "parse_word");
  assert.deepEqual(boxes.filter((box) => box.colour === colour), boxes.filter(({ label }) => label === "parse_word"));
  await view.press("Escape");
  await view.search("/(/");
  assert.match(await view.text("matches"), /Invalid regular expression/);
  await view.press("Escape");
}

async function reshape(view) {
  await view.press("i");
  await view.expectFlame(sumsByPath(reshaped((frames) => [...frames].reverse())));
  await view.press("i", "r");
  await view.expectFlame(sumsByPath(reshaped((frames) => frames.filter((name, i) => name !== frames[i - 1]))));
  await view.press("r");
  await view.select("parse");
  await view.press("f");
  await view.expectFlame(sumsByPath(reshaped((frames) => frames.includes("parse") && frames.slice(frames.indexOf("parse") + 1)), "parse"));
  await view.press("Escape");
}

async function openTree(view, page) {
  await view.press("2");
  const before = (await view.rows("tree")).length;
  await view.press("End", "*");
  const rows = await view.rows("tree");
  const levels = await page.locator("#tree .body > div").evaluateAll((all) => all.map((row) => Number(row.ariaLevel)));
  assert.ok(rows.length > before);
  const path = [];
  rows.forEach(([total, , , , label], i) => {
    path.splice(levels[i] - 1, Infinity, label.split(" ")[0]);
    assert.equal(numberIn(total), sums[path.join(";")], path.join(";"));
  });
}

async function gatherSmallBoxes(view, page) {
  await view.open("coarse.html");
  const small = Object.keys(sums).filter((path) => /^all;app;main;\w+$/.test(path) && sums[path] < sums.all / 4);
  const boxes = await view.boxes("flame");
  await view.pointAt(boxes.find(({ label }) => label === `${small.length} more`));
  assert.equal(await page.textContent("#tooltip .figures"), describeShare(small.reduce((sum, path) => sum + sums[path], 0), sums.all));
}

await withView("profile.html", async (view, page) => {
  await view.expectFlame(sums);
  for (const step of [zoomByMouse, zoomByKeys, search, reshape, openTree, gatherSmallBoxes]) await step(view, page);
});
