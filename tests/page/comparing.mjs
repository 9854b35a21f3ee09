import assert from "node:assert/strict";
import { foldedStacks, linesOf, sumsByPath } from "./reports.mjs";
import { withView } from "./view.mjs";

async function tints(view) {
  const leaves = Object.entries(await view.flame()).filter(([path]) => path.startsWith("all;app;main;"));
  return Object.fromEntries(leaves.map(([, { label, colour }]) => {
    const [red, , blue] = colour.match(/\w\w/g).map((digits) => parseInt(digits, 16));
    return [label, ["blue", "grey", "red"][Math.sign(red - blue) + 1]];
  }));
}

await withView("profile.html", async (view) => {
  assert.equal(await view.text("sum"), "10,000 samples before, 20,000 samples after");
  await view.expectFlame(sumsByPath(foldedStacks("session:./new")));
  assert.deepEqual(await tints(view), { grows: "red", fresh: "red", shrinks: "blue", steady: "grey" });
  await view.press("b");
  await view.expectFlame(sumsByPath(foldedStacks("session:./old")));
  assert.deepEqual(await tints(view), { grows: "red", gone: "blue", shrinks: "blue", steady: "grey" });

  await view.press("3");
  const shown = (await view.rows("functions")).filter((row) => row[2]).map((row) => [row[6], /\((.*)\)/.exec(row[2])[1]]);
  const words = { "+++": "new", "---": "gone", 0: "0.0%" };
  const printed = linesOf("opreport", "-nl", "{", "session:./old", "}", "{", "session:./new", "}").map((line) => line.split(/ +/))
    .map((row) => [row.at(-1), words[row[2]] ?? `${row[2][0]}${Math.abs(row[2]).toFixed(1)}%`]);
  assert.deepEqual(Object.fromEntries(shown), Object.fromEntries(printed));
  assert.deepEqual(shown.map(([name]) => name), ["grows", "shrinks", "fresh", "gone", "steady"]);
});
