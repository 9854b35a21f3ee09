// use_page.mjs FILE: prints, as JSON, the milliseconds of CPU that each action takes in Chromium until it is drawn:
// on the page's main thread, which the user waits for, and on all threads of its process.
import { pathToFileURL } from "node:url";
import { until, withPage } from "../page/browser.mjs";

await withPage(async (page) => {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable");
  async function used() {
    const { metrics } = await session.send("Performance.getMetrics");
    return ["ThreadTime", "ProcessTime"].map((clock) => 1000 * metrics.find(({ name }) => name === clock).value);
  }
  const times = {};
  // An action's figure is its worst.
  async function time(name, act) {
    const start = await used();
    await act();
    await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))));
    times[name] = (await used()).map((end, clock) => Math.max(times[name]?.[clock] ?? 0, end - start[clock]));
  }
  const press = (name, key) => time(name, () => page.keyboard.press(key));

  await time("Opening", async () => {
    await page.goto(pathToFileURL(process.argv[2]).href);
    await until(page, () => !document.getElementById("status"));
  });
  const flame = await page.locator("#flame").boundingBox();
  for (const depth of [1, 6, 9, 12]) await time("Zooming in", () => page.mouse.click(flame.x + 5, flame.y + 18 * depth + 9));
  if (!page.url().includes("zoom=")) throw new Error("the clicks did not zoom");
  for (const key of ["Backspace", "Backspace", "Escape"]) await press("Zooming out", key);
  await press("Inverting", "i");
  await page.keyboard.press("i");
  await page.keyboard.press("/");
  for (const key of "alloc") await press("A key of a search", key);
  await page.keyboard.press("Escape");
  const timeline = await page.locator("#timeline").boundingBox();
  await page.mouse.move(timeline.width * 0.3, timeline.y + 30);
  await page.mouse.down();
  await page.mouse.move(timeline.width * 0.9, timeline.y + 30);
  await time("Selecting a range", () => page.mouse.up());
  for (const key of "234") await press("Another tab", key);
  console.log(JSON.stringify(times));
});
