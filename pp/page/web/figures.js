// Numbers as the page writes them.
/** @import { Unit } from "./profile.js" */

const WHOLE = new Intl.NumberFormat("en-US");
const THOUSANDTHS = new Intl.NumberFormat("en-US", { minimumFractionDigits: 3, maximumFractionDigits: 3 });

/**
 * For a column, whose heading has the unit.
 * @param {number} weight
 * @param {Unit} unit
 */
export function amount(weight, unit) {
  if (unit === "microseconds") return THOUSANDTHS.format(weight / 1e3);
  return unit === "nanoseconds" ? THOUSANDTHS.format(weight / 1e6) : WHOLE.format(weight);
}

/** @param {Unit} unit */
export function unitName(unit) {
  return unit.endsWith("seconds") ? "ms" : unit;
}

/**
 * @param {number} weight
 * @param {Unit} unit
 */
export function amountWithUnit(weight, unit) {
  const seconds = unit === "microseconds" ? weight / 1e6 : unit === "nanoseconds" ? weight / 1e9 : 0;
  if (seconds >= 10) return `${THOUSANDTHS.format(seconds)} s`;
  return `${amount(weight, unit)} ${weight === 1 && unit === "samples" ? "sample" : unitName(unit)}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  const value = 100 * part / (whole || 1);
  return value > 0 && value < 0.005 ? "<0.01%" : `${value.toFixed(2)}%`;
}

/** @param {number} value */
export function signed(value, decimals = 2) {
  const digits = Math.abs(value).toFixed(decimals);
  return Number(digits) ? `${value < 0 ? "-" : "+"}${digits}` : digits;
}

/**
 * As the column "diff %" of opreport.
 * @param {[number, number]} shares
 */
export function relativeChange([before, after]) {
  if (before && after) return `${signed(100 * (after - before) / before, 1)}%`;
  return after ? "new" : before ? "gone" : "";
}

/** @param {[number, number]} shares */
export function describeChange([before, after]) {
  return `${percent(before, 100)} → ${percent(after, 100)}${before || after ? ` (${relativeChange([before, after])})` : ""}`;
}

/** @param {number} milliseconds */
export function duration(milliseconds) {
  const seconds = milliseconds / 1000;
  if (seconds < 120) return `${seconds} s`;
  /** @type {[number, string][]} */
  const parts = [
    [Math.floor(seconds / 86400), "d"], [Math.floor(seconds / 3600) % 24, "h"],
    [Math.floor(seconds / 60) % 60, "min"], [milliseconds % 60000 / 1000, "s"],
  ];
  return parts.filter(([value]) => value).map((part) => part.join(" ")).join(" ");
}
