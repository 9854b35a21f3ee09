import assert from "node:assert/strict";
import { inclusive, linesOf } from "./reports.mjs";
import { numberIn, withView } from "./view.mjs";

const functions = inclusive();

/** By function, the callers and callees that opreport gives. */
function readCalls() {
  const calls = {};
  for (const block of linesOf("opreport", "-nc", "--inclusive").join("\n").split(/^-+$/m).filter((text) => text.trim())) {
    const lines = block.split("\n").filter((line) => line && !line.endsWith("[self]"));
    const own = lines.findIndex((line) => /^\d/.test(line));
    const counts = (part) => Object.fromEntries(part.map((line) => [line.split(" ").at(-1), numberIn(line.trim())]));
    calls[lines[own].split(" ").at(-1)] = { callers: counts(lines.slice(0, own)), callees: counts(lines.slice(own + 1)) };
  }
  return calls;
}

/** The samples of opannotate's lines, by the part of them that the pattern takes. */
function annotated(words, pattern) {
  const lines = linesOf("opannotate", ...words).filter((line) => /^ *\d+ +[\d.]+ +:/.test(line));
  assert.ok(lines.length > 1);
  return Object.fromEntries(lines.map((line) => [pattern.exec(line)[1], numberIn(line.trim())]));
}

async function sort(view, page) {
  const order = async () => Object.keys(await view.functions());
  const by = (column) => Object.keys(functions).sort((a, b) => functions[b][column] - functions[a][column]);
  assert.deepEqual(await order(), by(0));
  await page.click("#functions button:text-is('Total')");
  assert.deepEqual(await order(), by(1));
  await view.press("Enter");
  assert.deepEqual(await order(), by(1).reverse());
  await page.click("#functions button:text-is('Function')");
  assert.deepEqual(await order(), Object.keys(functions).sort());
}

async function followCalls(view) {
  const calls = readCalls();
  const listed = async (id) => Object.fromEntries((await view.rows(id)).map(([count, , name]) => [name, numberIn(count)]));
  await view.page.focus("#functions");
  for (const name of Object.keys(functions).sort()) {
    await view.press("ArrowDown");
    assert.equal(await view.text("function-name"), name);
    assert.deepEqual({ callers: await listed("callers"), callees: await listed("callees") }, calls[name], name);
  }
  const [[, , caller]] = await view.rows("callers");
  await view.press("c", "ArrowDown", "Enter");
  assert.equal(await view.text("function-name"), caller);
}

async function readCode(view) {
  for (const name of ["parse", "checksum"]) {
    await view.press("3");
    await view.select(name);
    await view.press("Enter");
    const hot = async (id) => (await view.rows(id)).filter(([, self]) => self);
    const source = (await hot("source")).map(([, self, , text]) => [text.split("// ")[1], numberIn(self)]);
    const assembly = (await hot("assembly")).map(([, self, address]) => [address, numberIn(self)]);
    assert.deepEqual(Object.fromEntries(source), annotated(["-s", "-i", name], /\/\/ (\w+ \w+)/));
    assert.deepEqual(Object.fromEntries(assembly), annotated(["-a", "-i", name], /: +(\w+):/));
  }
}

await withView("profile.html", async (view, page) => {
  await view.press("3");
  assert.deepEqual(await view.functions(), functions);
  for (const step of [sort, followCalls, readCode]) await step(view, page);

  await view.press("5");
  const [, cut] = linesOf("opreport", "--health").map((line) => /^ *(\d+) .*\bcut\b/.exec(line)).find(Boolean);
  assert.equal(numberIn(await page.locator("#health tr", { hasText: /\bcut\b/ }).first().locator("td").first().textContent()), Number(cut));

  await view.open("bare.html", "#tab=code");
  assert.match(await view.text("source-note"), /--no-code/);
  assert.deepEqual([await view.rows("source"), await view.rows("assembly")], [[], []]);
});
