// How far the profile can be trusted: what opreport warned of, and what opreport --health says.
/** @import { Finding, Profile } from "./profile.js" */
import { byId, make } from "./dom.js";
import { amount } from "./figures.js";

/** @param {Finding} finding */
function findingRow({ depth, count, percent, what, remedy }) {
  const text = make("td", {}, what, make("div", { className: "faint" }, remedy));
  text.style.paddingLeft = `${2 * depth + 1}ch`;
  if (count < 0) return make("tr", {}, Object.assign(text, { colSpan: 3 }));
  const figures = [amount(count, "samples"), `${percent.trim()}%`].map((figure) => make("td", { className: "number" }, figure));
  return make("tr", { className: depth ? "" : "whole" }, ...figures, text);
}

export class Health {
  /** @param {Profile} profile */
  constructor({ command, origin, notices, findings, findingsBefore, isComparison }) {
    /** @type {[string, Finding[]][]} */
    const parts = isComparison ? [["Before", findings.slice(0, findingsBefore)], ["After", findings.slice(findingsBefore)]] : [["Health", findings]];
    const warnings = notices.filter((notice) => /^warning/i.test(notice));
    byId("warning").textContent = byId("warning").title = warnings[0] ?? "";
    byId("warnings").textContent = warnings.length ? `${warnings.length} warning${warnings.length > 1 ? "s" : ""}` : "";
    byId("health").append(
      make("h2", {}, "This page"),
      make("p", {}, make("code", {}, command)),
      make("p", {}, origin),
      ...notices.map((notice) => make("p", { className: warnings.includes(notice) ? "flaw" : "" }, notice)),
      ...parts.flatMap(([title, part]) => [make("h2", {}, title), make("table", {}, ...part.map(findingRow))]),
    );
  }

  render() {} // It is of all that the spec selects, whatever the view.

  reveal() {}

  focus() {
    byId("health").focus();
  }
}
