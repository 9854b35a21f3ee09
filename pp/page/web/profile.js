// The profile, as pp/format/html.c writes it. pp/page/page.h describes each part.
import { Reader } from "./reader.js";

export const ROOT = 0; // Both the node and its function.
// In the order of their enums in C.
export const KINDS = /** @type {const} */ (["heading", "program", "library", "kernel", "generated"]);
const UNITS = /** @type {const} */ (["samples", "microseconds", "nanoseconds", "events"]);
export const STATES = ["running", "runnable", "io", "sleep"];

/** @typedef {ReturnType<typeof readProfile>} Profile */
/** @typedef {ReturnType<typeof readListing>} Listing */
/** @typedef {ReturnType<typeof readCode>} ListedCode */
/** @typedef {ReturnType<typeof readFinding>} Finding */
/** @typedef {typeof UNITS[number]} Unit */

/** @param {Reader} input */
function readFinding(input) {
  return {
    depth: input.number(),
    count: input.optional(),
    percent: input.string(),
    what: input.string(),
    remedy: input.string(),
  };
}

/** @param {Reader} input */
function readListing(input) {
  return { fn: input.number(), lackOfSource: input.string(), lackOfAssembly: input.string(), code: input.block().bytes };
}

/** @param {Listing} listing */
export function readCode(listing) {
  const input = new Reader(listing.code);
  const files = input.list(() => ({ path: input.string(), flaw: input.string() }));
  const lines = input.list(() => ({ file: input.number(), number: input.number(), text: input.string() }));
  let last = "";
  const addresses = input.list(() => {
    const distance = input.number();
    return last = distance ? (BigInt(`0x${last}`) + BigInt(distance)).toString(16) : input.string();
  });
  const itsLines = addresses.map(() => input.optional());
  return { files, lines, instructions: addresses.map((address, index) => ({ address, line: itsLines[index], text: input.string() })) };
}

/**
 * Nodes are in preorder, so those below node n are the ones from n + 1 up to ends[n].
 * @param {Reader} input
 * @param {{fn: number}[]} frameList
 */
function readTree(input, frameList) {
  const count = input.number();
  const [shapes, choices] = [input.block(), input.block()];
  const [parents, ends, frames, fns, callerFns] = Array.from({ length: 5 }, () => new Int32Array(count));
  const frameFns = Int32Array.from(frameList, (frame) => frame.fn);
  /** @type {number[][]} */
  const followers = frameList.map(() => []);
  parents[ROOT] = -1;
  for (let node = 1; node < count; node++) {
    let parent = node - 1;
    for (let ups = shapes.number(); ups; ups--) {
      ends[parent] = node;
      parent = parents[parent];
    }
    const known = followers[frames[parent]];
    const choice = choices.number() || known.push(choices.number());
    parents[node] = parent;
    frames[node] = known[choice - 1];
    fns[node] = frameFns[frames[node]];
    callerFns[node] = fns[parent];
  }
  for (let node = count - 1; node >= 0; node = parents[node]) ends[node] = count;
  return { count, parents, ends, frames, fns, callerFns };
}

/** @param {Reader} input */
function readSamples(input) {
  const count = input.number();
  const [nodeSteps, contextSteps, amounts] = [input.block(), input.block(), input.block()];
  const [nodes, contexts, weights] = [new Int32Array(count), new Int32Array(count), new Float64Array(count)];
  for (let i = 0, node = 0, context = 0; i < count; i++) {
    const step = nodeSteps.number();
    nodes[i] = node += step;
    contexts[i] = context = (step ? 0 : context) + contextSteps.number();
    weights[i] = amounts.number();
  }
  return { count, nodes, contexts, weights };
}

/** @param {Reader} input */
export function readProfile(input) {
  const head = {
    command: input.string(),
    origin: input.list(() => input.string()).filter(Boolean).join(", "),
    threshold: input.number() / 1e9,
    isComparison: input.number() > 0,
    hasStacks: input.number() > 0,
    omitsCode: input.number() > 0,
    notices: input.list(() => input.string()),
    findingsBefore: input.number(),
    findings: input.list(() => readFinding(input)),
    events: input.list(() => ({ name: input.string(), spec: input.string(), description: input.string(), unit: UNITS[input.number()] })),
    threads: input.list(() => ({ name: input.string(), tid: input.optional() })),
    stepLength: input.number(),
    steps: input.list(() => input.number()),
    contexts: input.list(() => ({
      step: input.number(),
      thread: input.number(),
      event: input.number(),
      state: input.number(),
      isBefore: input.number() > 0,
    })),
    functions: input.list(() => ({ name: input.string(), image: input.string(), kind: KINDS[input.number()] })),
    frames: input.list(() => ({ fn: input.number(), line: input.optional(), instruction: input.optional() })),
    listings: new Map(input.list(() => readListing(input)).map((listing) => [listing.fn, listing])),
  };
  return { ...head, tree: readTree(input, head.frames), samples: readSamples(input) };
}
