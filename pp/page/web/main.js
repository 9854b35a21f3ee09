// Opens the profile, and ties the panels and the keys to one model.
/** @import { Profile } from "./profile.js" */
import { CallTree } from "./call_tree.js";
import { Code } from "./code.js";
import { Details } from "./details.js";
import { byId, onKeys } from "./dom.js";
import { Flame } from "./flame.js";
import { Functions } from "./functions.js";
import { Health } from "./health.js";
import { Model } from "./model.js";
import { ROOT, readProfile } from "./profile.js";
import { unpack } from "./reader.js";
import { Timeline } from "./timeline.js";
import { Toolbar } from "./toolbar.js";

const TABS = /** @type {const} */ (["flame", "tree", "functions", "code", "health"]);
const MOST_IN_TITLE = 3;

/**
 * The programs that have a good part of the samples, whatever the view.
 * @param {Profile} profile
 */
function titleOf({ tree, samples, contexts, functions }) {
  /** @type {{name: string, sum: number}[]} */
  const programs = [];
  for (let node = ROOT + 1, i = 0; node < tree.count; node = tree.ends[node]) {
    let sum = 0;
    for (; i < samples.count && samples.nodes[i] < tree.ends[node]; i++) if (!contexts[samples.contexts[i]].event) sum += samples.weights[i];
    programs.push({ name: functions[tree.fns[node]].name, sum });
  }
  programs.sort((a, b) => b.sum - a.sum);
  const names = programs.filter(({ sum }) => sum >= programs[0].sum / 10).map(({ name }) => name);
  return names.slice(0, MOST_IN_TITLE).join(", ") + (names.length > MOST_IN_TITLE ? ", …" : "");
}

class Page {
  /** @param {Profile} profile */
  constructor(profile) {
    const model = this.model = new Model(profile, () => this.render());
    this.toolbar = new Toolbar(model);
    this.timeline = profile.steps.length ? new Timeline(model) : null;
    this.details = new Details(model, (fn) => this.reveal(fn));
    this.panels = {
      flame: new Flame(model),
      tree: new CallTree(model),
      functions: new Functions(model),
      code: new Code(model),
      health: new Health(profile),
    };
    this.shownTab = "";
    byId("title").textContent = titleOf(profile);
    document.title = `${byId("title").textContent} - opreport`;
    byId("warning").addEventListener("click", () => model.go({ tab: "health" }));
    byId("timeline").hidden = !this.timeline;
    for (const tab of TABS) byId(`${tab}-tab`).addEventListener("click", () => model.go({ tab }));
    byId("help-button").addEventListener("click", () => byId("help", HTMLDialogElement).showModal());
    this.bindKeys();
    this.render();
    const observer = new ResizeObserver(() => requestAnimationFrame(() => this.render()));
    observer.observe(byId("panels"));
  }

  get tab() {
    const { state, profile } = this.model;
    return TABS.find((tab) => tab === state.tab) ?? (profile.hasStacks ? "flame" : "functions");
  }

  /** @param {number} direction Through the matches, from that with the most samples. */
  showNextMatch(direction) {
    const { matches, shown: { functionTotal }, state } = this.model;
    const order = [...functionTotal.keys()].filter((fn) => matches?.[fn] && functionTotal[fn]).sort((a, b) => functionTotal[b] - functionTotal[a]);
    const now = order.indexOf(state.fn);
    const fn = order.at(now < 0 ? Math.min(direction, 0) : (now + direction) % order.length);
    if (fn !== undefined) this.reveal(fn);
  }

  /** @param {number} fn */
  reveal(fn) {
    this.model.go({ fn });
    this.panels[this.tab].reveal(fn);
  }

  widen() {
    const { model } = this;
    model.go(model.state.search ? { search: "" } : this.toolbar.narrowings().pop()?.[1] ?? { fn: ROOT });
  }

  bindKeys() {
    const { model, toolbar } = this;
    const help = byId("help", HTMLDialogElement);
    onKeys(toolbar.searchBox, {
      Enter: ({ shiftKey }) => this.showNextMatch(shiftKey ? -1 : 1),
      ArrowDown: () => this.panels[this.tab].focus(),
      Escape: () => {
        model.adjust({ search: "" });
        this.panels[this.tab].focus();
      },
    });
    for (const typedInto of [toolbar.searchBox, help]) typedInto.addEventListener("keydown", (event) => event.stopPropagation());
    onKeys(document.documentElement, {
      ...Object.fromEntries(TABS.map((tab, index) => [index + 1, () => model.go({ tab })])),
      "/": () => {
        toolbar.searchBox.focus();
        toolbar.searchBox.select();
      },
      "?": () => help.showModal(),
      b: () => toolbar.switchSide(),
      c: () => byId("callers").focus(),
      d: () => toolbar.switchTheme(),
      e: () => toolbar.nextEvent(),
      f: () => this.details.focusOnFunction(),
      i: () => toolbar.invert(),
      r: () => toolbar.fold(),
      t: () => (document.activeElement === byId("timeline") ? this.panels[this.tab].focus() : byId("timeline").focus()),
      x: () => this.details.dropFunction(),
      Escape: () => this.widen(),
    });
  }

  render() {
    const { tab, model } = this;
    this.toolbar.render();
    for (const each of TABS) {
      byId(`${each}-tab`).ariaSelected = String(each === tab);
      byId(`${each}-panel`).hidden = each !== tab;
    }
    document.body.dataset.tab = tab;
    byId("empty").hidden = model.shown.sum > 0;
    this.timeline?.render();
    this.details.render();
    this.panels[tab].render();
    if (tab !== this.shownTab) this.panels[tab].focus();
    this.shownTab = tab;
  }
}

async function openPage() {
  try {
    const profile = readProfile(await unpack(byId("profile").textContent));
    byId("page").hidden = false;
    new Page(profile);
    byId("status").remove();
  } catch (error) {
    byId("page").hidden = true;
    byId("status").textContent = "This profile cannot be shown. If the file was cut short or changed on its way, " +
      `get it again. It needs a browser from 2024 or later. (${error})`;
  }
}

openPage();
