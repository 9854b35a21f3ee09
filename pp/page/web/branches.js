// The tree by function, top-down or inverted. A branch grows its children only when they are shown.
/** @import { Selection } from "./selection.js" */
/** @import { State } from "./state.js" */
import { ROOT } from "./profile.js";
import { markOne, outermostNodes } from "./selection.js";

/**
 * @typedef {object} Branch
 * @property {number} fn
 * @property {number} depth
 * @property {Branch | null} parent
 * @property {Branch[] | null} children The heaviest first.
 * @property {Int32Array} nodes Those of the profile that it stands for.
 * @property {Int32Array} origins For each of those, the node whose samples it counts.
 * @property {number} total
 * @property {number} otherTotal In the other profile of a comparison.
 */

export class Branches {
  /**
   * @param {Selection} shown
   * @param {Selection | null} other
   * @param {Pick<State, "inverted" | "folded" | "focus">} shape
   */
  constructor(shown, other, { inverted: isInverted, folded, focus }) {
    const { profile } = shown;
    this.shown = shown;
    this.tree = profile.tree;
    this.isInverted = isInverted;
    this.isFolded = folded;
    this.startsAtLeaves = isInverted && focus === ROOT;
    const measure = this.startsAtLeaves ? "self" : "total";
    this.weights = shown[measure];
    this.otherWeights = other?.[measure];
    this.slots = new Int32Array(profile.functions.length); // Scratch, by function.
    const nodes = Int32Array.from(outermostNodes(profile, markOne(profile, focus)));
    /** @type {Branch} */
    this.root = {
      fn: focus, depth: 0, parent: null, children: null, nodes, origins: nodes,
      total: shown.functionTotal[focus], otherTotal: other?.functionTotal[focus] ?? 0,
    };
  }

  /**
   * Calls `visit` for each node of the next level that has samples.
   * @param {Branch} branch
   * @param {(node: number, origin: number) => void} visit
   */
  forEachNext({ fn, nodes, origins, depth }, visit) {
    const { count, parents, ends, fns } = this.tree;
    const passed = this.isFolded ? fn : -1;
    const { weights, otherWeights = weights } = this;
    if (this.startsAtLeaves && !depth) {
      for (let node = ROOT; node < count; node++) if (weights[node] || otherWeights[node]) visit(node, node);
    } else if (this.isInverted) {
      for (let i = 0; i < nodes.length; i++) {
        const origin = origins[i];
        let caller = parents[nodes[i]];
        while (fns[caller] === passed) caller = parents[caller];
        if (caller > ROOT && (weights[origin] || otherWeights[origin])) visit(caller, origin);
      }
    } else {
      for (const parent of nodes) {
        for (let node = parent + 1; node < ends[parent]; node = fns[node] === passed ? node + 1 : ends[node]) {
          if (fns[node] !== passed && (weights[node] || otherWeights[node])) visit(node, node);
        }
      }
    }
  }

  /** @param {Branch} parent */
  childrenOf(parent) {
    if (parent.children) return parent.children;
    const { slots, weights, otherWeights, tree: { fns } } = this;
    /** @type {number[]} */
    const present = [];
    let size = 0;
    this.forEachNext(parent, (node) => {
      size++;
      if (!slots[fns[node]]++) present.push(fns[node]);
    });
    // A counting sort, so that all children share two arrays.
    const allNodes = new Int32Array(size);
    const allOrigins = this.isInverted ? new Int32Array(size) : allNodes;
    let end = 0;
    const children = present.map((fn) => {
      const start = end;
      end += slots[fn];
      slots[fn] = start;
      const [nodes, origins] = [allNodes.subarray(start, end), allOrigins.subarray(start, end)];
      return { fn, depth: parent.depth + 1, parent, children: null, nodes, origins, total: 0, otherTotal: 0 };
    });
    this.forEachNext(parent, (node, origin) => {
      const at = slots[fns[node]]++;
      allNodes[at] = node;
      allOrigins[at] = origin;
    });
    for (const child of children) {
      slots[child.fn] = 0;
      for (const origin of child.origins) {
        child.total += weights[origin];
        if (otherWeights) child.otherTotal += otherWeights[origin];
      }
    }
    return parent.children = children.sort((a, b) => b.total - a.total || b.otherTotal - a.otherTotal || a.fn - b.fn);
  }

  /**
   * The samples taken in the branch's function itself.
   * @param {Branch} branch
   */
  selfOf(branch) {
    if (this.isInverted && branch.depth > Number(this.startsAtLeaves)) return 0;
    if (this.isInverted) return this.shown.functionSelf[branch.fn];
    return this.childrenOf(branch).reduce((rest, { total }) => rest - total, branch.total);
  }

  /**
   * As far along the functions as there are samples.
   * @param {number[]} path
   */
  follow(path) {
    let branch = this.root;
    for (const fn of path) {
      const child = this.childrenOf(branch).find((each) => each.fn === fn && each.total);
      if (!child) break;
      branch = child;
    }
    return branch;
  }

  /**
   * The branch of this function that has the most samples, or null.
   * @param {number} fn
   */
  heaviestOf(fn) {
    if (this.startsAtLeaves) return this.childrenOf(this.root).find((child) => child.fn === fn) ?? null;
    /** @type {Branch | null} */
    let best = null;
    const least = this.shown.functionTotal[fn] / 1000;
    const pending = this.shown.functionTotal[fn] ? [this.root] : [];
    for (let branch = pending.pop(); branch; branch = pending.pop()) {
      if (branch.total <= (best?.total ?? least)) continue;
      if (branch.fn === fn) best = branch;
      else if (this.isInverted || this.leadsTo(branch, fn)) for (const child of [...this.childrenOf(branch)].reverse()) pending.push(child);
    }
    return best;
  }

  /**
   * @param {Branch} branch
   * @param {number} fn
   */
  leadsTo(branch, fn) {
    return branch.nodes.some((node) => this.tree.fns.subarray(node, this.tree.ends[node]).includes(fn));
  }
}

/**
 * From the root down to the branch.
 * @param {Branch} branch
 */
export function lineageOf(branch) {
  const lineage = [branch];
  for (let above = branch.parent; above; above = above.parent) lineage.push(above);
  return lineage.reverse();
}

/** @param {Branch} branch */
export function pathOf(branch) {
  return lineageOf(branch).slice(1).map(({ fn }) => fn);
}
