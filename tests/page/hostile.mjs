import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { withView } from "./view.mjs";

const MARKUP = "</script><img src=x onerror=alert(1)>\"'&amp";
const NAME = `${MARKUP}\\x1b[2J\ufffd\\u202e`;
const FILE = "<img><!--";

await withView("profile.html", async (view, page) => {
  const box = (await view.boxes("flame")).at(-1);
  assert.equal(box.label, NAME);
  assert.equal(await page.title(), `${FILE} - opreport`);
  assert.ok((await view.boxes("timeline")).some(({ label }) => label === "</script><b> 1"));
  await view.pointAt(box);
  assert.equal(await page.textContent("#tooltip b"), NAME);
  await view.click(box);
  assert.equal(await view.text("narrowings"), `Zoom: ${NAME}`);
  await view.search(MARKUP);
  assert.equal(await view.text("matches"), "1 function: 7 samples, 100.00%");
  await view.press("ArrowDown", "2");
  assert.equal((await view.rows("tree"))[0].at(-1), `${NAME} ${FILE}`);
  await view.press("3");
  assert.deepEqual((await view.rows("functions"))[0].slice(-2), [NAME, FILE]);
  await view.press("4");
  assert.equal((await view.rows("source"))[0].at(-1), `void f(void) {} // ${NAME}`);
  assert.ok((await view.text("file")).includes(`/${FILE}.c`));
  await view.press("5");
  assert.ok((await view.text("health")).includes("--session-dir=<b>"));
  assert.deepEqual([await page.locator("img").count(), await page.locator("script").count()], [0, 2]);

  await view.open("short.html");
  assert.match(await view.text("status"), /cannot be shown. If the file was cut short/);

  await page.goto(pathToFileURL("graph.svg").href);
  await page.locator("#boxes g rect").last().click();
  assert.ok((await page.textContent("#status")).startsWith(MARKUP));
  assert.deepEqual([await page.locator("img").count(), await page.locator("script").count()], [0, 1]);
});
