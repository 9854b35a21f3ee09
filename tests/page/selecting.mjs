import assert from "node:assert/strict";
import { until } from "./browser.mjs";
import { foldedStacks, inclusive, sumOf, sumsByPath } from "./reports.mjs";
import { numberIn, withView } from "./view.mjs";

const CLOCK = "event:CPU_CLOCK";
const STEPS = 20;
const range = (start, end) => `since:${new Date(100 * start).toISOString()} until:${new Date(100 * end).toISOString()}`;

/** The header gives this spec, and the flame graph and the functions are what opreport makes of it. */
async function expectSelection(view, spec) {
  const words = spec.split(" ");
  const stacks = foldedStacks(...words);
  assert.equal(await view.text("spec"), spec);
  assert.equal(numberIn(await view.text("sum")), sumOf(stacks) / (spec.includes("OFF_CPU") ? 1000 : 1));
  await view.expectFlame(sumsByPath(stacks));
  if (spec.includes("OFF_CPU")) return;
  await view.press("3");
  assert.deepEqual(await view.functions(), inclusive(...words));
  await view.press("1");
}

async function byMouse(view, page) {
  const [label, rule] = await view.boxes("timeline");
  const xOf = (step) => label.width + (step + 0.5) * (rule.width - label.width) / STEPS;
  await page.mouse.move(xOf(12), label.y + 5);
  await page.mouse.down();
  await page.mouse.move(xOf(5), label.y + 5);
  await page.mouse.up();
  assert.equal(await view.text("narrowings"), "0.5 s to 1.3 s");
  await expectSelection(view, `${CLOCK} ${range(5, 13)}`);
  // A track's name is drawn after the rule below it.
  const { y } = (await view.boxes("timeline")).find((box) => box.label === "worker 12");
  await page.mouse.click(20, y - 5);
  await expectSelection(view, `${CLOCK} tid:12 ${range(5, 13)}`);
  await page.click("#narrowings button:has-text('0.5 s')");
  await expectSelection(view, `${CLOCK} tid:12`);
  await view.press("Escape");
}

async function byKeys(view) {
  await view.press("t", "Home", "ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight");
  await expectSelection(view, `${CLOCK} ${range(1, 4)}`);
  await view.press("Escape");
  await view.select("checksum");
  await view.press("x");
  await expectSelection(view, `${CLOCK} not-under:checksum`);
  await view.press("Escape", "e");
  await expectSelection(view, "event:SOME_LONG_EVENT");
  await view.press("e");
  await expectSelection(view, "event:OFF_CPU");
  await view.page.selectOption("#event", "OFF_CPU: sleep");
  await expectSelection(view, "event:OFF_CPU state:sleep");
}

async function byAddress(view, page) {
  const seen = () => page.evaluate(() => [document.body.innerText, document.documentElement.dataset.theme]);
  await view.press("t", "Home", "Shift+End", "Shift+ArrowLeft", "ArrowDown", "t", "i", "ArrowDown", "Enter", "d");
  await view.search("copy");
  await until(page, () => location.hash.includes("search=copy"));
  const [before, boxes] = [await seen(), await view.flame()];
  assert.equal(before[1], "dark");
  assert.match(await view.text("narrowings"), /^worker 1.0 s to 1.9 sZoom/);
  await view.open("profile.html", new URL(page.url()).hash);
  assert.deepEqual([await seen(), await view.flame()], [before, boxes]);

  await view.open("profile.html", "#tab=x&event=x&state=x&range=9.999&threads=99&dropped=0.99&fn=99&focus=-1&zoom=99&sort=x&before=true");
  await expectSelection(view, CLOCK);
}

await withView("profile.html", async (view, page) => {
  await expectSelection(view, CLOCK);
  for (const step of [byMouse, byKeys, byAddress]) await step(view, page);
});
