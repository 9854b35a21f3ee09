// The columns that several tables have. Each gives the value that it sorts by.
/** @import { Model } from "./model.js" */
/** @import { Column } from "./table.js" */
import { changeColour, functionColour } from "./colours.js";
import { make } from "./dom.js";
import { amount, percent, relativeChange, signed, unitName } from "./figures.js";

/**
 * @template Row
 * @typedef {Column<Row> & {key: (row: Row) => number | string}} SortedColumn
 */

/**
 * The amount, and its share of all that is selected.
 * @template Row
 * @param {Model} model
 * @param {string} title
 * @param {(row: Row) => number} key
 * @returns {SortedColumn<Row>[]}
 */
export function weightColumns(model, title, key, sum = model.shown.sum) {
  const { unit } = model.event;
  const heading = unit === "samples" ? title : `${title} ${unitName(unit)}`;
  const width = `${Math.max(amount(sum, unit).length, heading.length + 1) + 3}ch`;
  return [
    { heading, width, className: "number", key, cell: (row) => (key(row) ? amount(key(row), unit) : "") },
    {
      heading: `${title} %`, width: "10ch", className: "number share", key,
      cell: (row) => (key(row) ? percent(key(row), sum) : ""),
      bar: (row) => key(row) / (sum || 1),
    },
  ];
}

/**
 * The shares in both profiles of a comparison, and their difference in points and in percent.
 * @template Row
 * @param {Model} model
 * @param {string} title
 * @param {(row: Row) => [number, number]} weights
 * @returns {SortedColumn<Row>[]}
 */
export function changeColumns(model, title, weights) {
  const shares = (/** @type {Row} */ row) => model.shares(weights(row));
  const points = (/** @type {Row} */ row) => shares(row)[1] - shares(row)[0];
  return [
    ...["before", "after"].map((side, index) => ({
      heading: `${title} ${side}`, width: "12ch", className: "number",
      key: (/** @type {Row} */ row) => shares(row)[index],
      cell: (/** @type {Row} */ row) => (shares(row)[index] ? percent(shares(row)[index], 100) : ""),
    })),
    {
      heading: `${title} change`, width: "17ch", className: "number",
      key: (row) => Math.abs(points(row)),
      cell: (row) => (relativeChange(shares(row)) ? `${signed(points(row))} (${relativeChange(shares(row))})` : ""),
      colour: (row) => (points(row) ? changeColour(model.changeOf(weights(row))) : ""),
    },
  ];
}

/**
 * @param {Model} model
 * @param {number} fn
 */
export function functionLabel({ profile, searchResult: { pattern, matches } }, fn) {
  const { name } = profile.functions[fn];
  const found = matches?.[fn] ? pattern?.exec(name) : null;
  const parts = found ? [name.slice(0, found.index), make("mark", {}, found[0]), name.slice(found.index + found[0].length)] : [name];
  const swatch = make("i");
  swatch.style.background = functionColour(profile.functions[fn]);
  return make("span", {}, swatch, ...parts);
}
