// What opreport and opannotate say, for the page to be held against.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

export function linesOf(tool, ...words) {
  return execFileSync(tool, words, { encoding: "utf8", stdio: "pipe" }).split("\n").filter(Boolean);
}

export function foldedStacks(...spec) {
  const stacks = linesOf("opreport", "--format=folded", ...spec).map((line) => line.split(" "));
  assert.ok(stacks.length, `${spec} selects nothing`);
  return stacks.map(([path, count]) => ({ frames: path.split(";"), count: Number(count) }));
}

export function sumOf(stacks) {
  return stacks.reduce((sum, { count }) => sum + count, 0);
}

/** By path, as in "all;app;main": the samples of the stacks that start so. */
export function sumsByPath(stacks, root = "all") {
  const sums = {};
  for (const { frames, count } of stacks) {
    for (let depth = 0; depth <= frames.length; depth++) {
      const path = [root, ...frames.slice(0, depth)].join(";");
      sums[path] = (sums[path] ?? 0) + count;
    }
  }
  return sums;
}

/** By function: its self and total samples. */
export function inclusive(...spec) {
  const rows = linesOf("opreport", "-n", "--inclusive", ...spec).map((line) => line.split(/ +/));
  return Object.fromEntries(rows.map((row) => [row.at(-1), [Number(row[2]), Number(row[0])]]));
}

export function describeShare(part, whole) {
  return `${part.toLocaleString("en-US")} samples, ${(100 * part / whole).toFixed(2)}%`;
}
