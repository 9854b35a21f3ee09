// The samples that the view selects, summed by node, function, call and line.
/** @import { Profile } from "./profile.js" */
import { ROOT } from "./profile.js";

export class Selection {
  /**
   * @param {Profile} profile
   * @param {Uint8Array} chosen By context.
   * @param {Uint8Array} dropped By node.
   */
  constructor(profile, chosen, dropped) {
    const { tree, samples } = profile;
    const { count, parents, ends, fns } = tree;
    const [self, total] = [new Float64Array(count), new Float64Array(count)];
    const functionSelf = new Float64Array(profile.functions.length);
    const functionTotal = new Float64Array(profile.functions.length);
    for (let i = 0; i < samples.count; i++) {
      if (chosen[samples.contexts[i]] && !dropped[samples.nodes[i]]) self[samples.nodes[i]] += samples.weights[i];
    }
    total.set(self);
    for (let node = count - 1; node > ROOT; node--) total[parents[node]] += total[node];
    // A sample counts once for a function, however deep its recursion.
    const countedUpTo = new Int32Array(profile.functions.length);
    for (let node = ROOT; node < count; node = total[node] ? node + 1 : ends[node]) {
      const fn = fns[node];
      functionSelf[fn] += self[node];
      if (node < countedUpTo[fn]) continue;
      functionTotal[fn] += total[node];
      countedUpTo[fn] = ends[node];
    }
    this.profile = profile;
    this.self = self;
    this.total = total;
    this.functionSelf = functionSelf;
    this.functionTotal = functionTotal;
    this.sum = total[ROOT];
  }

  /**
   * Among the nodes of one function, the samples under each key, each counted once. A tree has millions of nodes, so this is a plain loop.
   * @param {Int32Array} fns By node: its function, or its caller's.
   * @param {number} fn
   * @param {(node: number) => number} keyOf -1 for a node that has none.
   */
  totalsBy(fns, fn, keyOf) {
    const { self, total, profile: { tree: { count, ends } } } = this;
    /** @type {Map<number, {self: number, total: number, countedUpTo: number}>} */
    const sums = new Map();
    for (let node = ROOT + 1; node < count; node++) {
      if (fns[node] !== fn || !total[node]) continue;
      const key = keyOf(node);
      let sum = sums.get(key);
      if (!sum) sums.set(key, sum = { self: 0, total: 0, countedUpTo: 0 });
      sum.self += self[node];
      if (node < sum.countedUpTo) continue;
      sum.total += total[node];
      sum.countedUpTo = ends[node];
    }
    sums.delete(-1);
    return sums;
  }

  /**
   * The samples of the calls from or to a function, by the function at their other end.
   * @param {number} fn
   * @param {"caller" | "callee"} end
   */
  calls(fn, end) {
    const { tree: { fns, callerFns }, functions } = this.profile;
    const [near, far] = end === "caller" ? [fns, callerFns] : [callerFns, fns];
    const sums = this.totalsBy(near, fn, (node) => far[node]);
    /** @type {Map<number, number>} */
    const calls = new Map();
    for (const [other, sum] of sums) {
      if (functions[other].kind !== "heading" || functions[fn].kind === "heading") calls.set(other, sum.total);
    }
    return calls;
  }

  /** @param {Uint8Array} marked By function. */
  totalUnder(marked) {
    return outermostNodes(this.profile, marked).reduce((sum, node) => sum + this.total[node], 0);
  }
}

/**
 * Those of the marked functions that have no other above them.
 * @param {Profile} profile
 * @param {Uint8Array} marked By function.
 */
export function outermostNodes({ tree: { count, ends, fns } }, marked) {
  const nodes = [];
  for (let node = ROOT; node < count; node = marked[fns[node]] ? ends[node] : node + 1) {
    if (marked[fns[node]]) nodes.push(node);
  }
  return nodes;
}

/**
 * @param {Profile} profile
 * @param {number} fn
 */
export function markOne(profile, fn) {
  const marked = new Uint8Array(profile.functions.length);
  marked[fn] = 1;
  return marked;
}

/**
 * By node, whether its stack passes through one of the functions.
 * @param {Profile} profile
 * @param {number[]} fns
 */
export function nodesUnder(profile, fns) {
  const under = new Uint8Array(profile.tree.count);
  for (const fn of fns) for (const top of outermostNodes(profile, markOne(profile, fn))) under.fill(1, top, profile.tree.ends[top]);
  return under;
}

/**
 * By context, the samples whose stacks pass through a marked function.
 * @param {Profile} profile
 * @param {Uint8Array} marked
 * @param {Uint8Array} dropped By node.
 */
export function contextSums(profile, marked, dropped) {
  const { samples, tree } = profile;
  const sums = new Float64Array(profile.contexts.length);
  let i = 0;
  for (const top of outermostNodes(profile, marked)) {
    while (i < samples.count && samples.nodes[i] < top) i++;
    for (; i < samples.count && samples.nodes[i] < tree.ends[top]; i++) {
      if (!dropped[samples.nodes[i]]) sums[samples.contexts[i]] += samples.weights[i];
    }
  }
  return sums;
}

/**
 * Marks the functions whose name has the text, in any letter case, or matches /a pattern/.
 * @param {Profile} profile
 * @param {string} typed
 * @returns {{pattern?: RegExp, matches?: Uint8Array, flaw?: string}}
 */
export function search(profile, typed) {
  if (!typed) return {};
  const source = /^\/(.+)\/$/.exec(typed)?.[1] ?? typed.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  try {
    const pattern = new RegExp(source, "i");
    return { pattern, matches: Uint8Array.from(profile.functions, ({ name, kind }) => Number(kind !== "heading" && pattern.test(name))) };
  } catch (error) {
    return { flaw: /** @type {SyntaxError} */ (error).message };
  }
}
