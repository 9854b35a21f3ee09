// A table of any length: only the rows in view are elements.
import { clamp, make, onKeys } from "./dom.js";

const ROW_HEIGHT = 20;
const SPARE_ROWS = 10;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} heading
 * @property {string} width A track of a CSS grid.
 * @property {(row: Row) => string | Node} cell
 * @property {string} [className]
 * @property {(row: Row) => number} [bar] From 0 to 1.
 * @property {(row: Row) => string} [colour]
 */

/**
 * @template Row
 * @typedef {object} Behaviour
 * @property {(row: Row) => void} [select]
 * @property {(row: Row) => void} [open] By Enter or a double click.
 * @property {boolean} [opensAtOnce] By a single click.
 * @property {(row: Row, element: HTMLElement) => void} [decorate]
 * @property {(heading: string) => void} [sort]
 */

/** @template Row */
export class Table {
  head = make("div", { className: "head", role: "row" });
  body = make("div", { className: "body", role: "rowgroup" });
  /** @type {Column<Row>[]} */
  columns = [];
  /** @type {Row[]} */
  rows = [];
  current = -1;

  /**
   * @param {HTMLElement} element
   * @param {Behaviour<Row>} behaviour
   */
  constructor(element, behaviour) {
    this.element = element;
    this.behaviour = behaviour;
    element.append(this.head, this.body);
    element.addEventListener("scroll", () => this.draw());
    // Rows are made anew on each change, so the second click of a double one meets another element.
    this.body.addEventListener("click", ({ clientY, detail }) => {
      if (!getSelection()?.isCollapsed && detail < 2) return;
      const index = Math.floor((clientY - this.body.getBoundingClientRect().top) / ROW_HEIGHT);
      if (behaviour.opensAtOnce && detail > 1) return;
      const opens = behaviour.opensAtOnce || (detail === 2 && index === this.current);
      this.choose(index);
      if (opens) this.open();
    });
    const page = () => Math.floor(element.clientHeight / ROW_HEIGHT) - 2;
    onKeys(element, {
      ArrowUp: () => this.choose(this.current - 1),
      ArrowDown: () => this.choose(this.current + 1),
      PageUp: () => this.choose(this.current - page()),
      PageDown: () => this.choose(this.current + page()),
      Home: () => this.choose(0),
      End: () => this.choose(this.rows.length),
      Enter: ({ target }) => target === element && this.open(),
    });
  }

  open() {
    if (this.current >= 0) this.behaviour.open?.(this.rows[this.current]);
  }

  /** @param {number} index */
  choose(index) {
    if (!this.rows.length) return;
    this.current = clamp(index, 0, this.rows.length - 1);
    this.behaviour.select?.(this.rows[this.current]);
    this.bringIntoView(this.current);
  }

  /** @param {number} index */
  bringIntoView(index, isNew = false) {
    const { scrollTop, clientHeight } = this.element;
    const top = index * ROW_HEIGHT;
    const near = clamp(scrollTop, top + ROW_HEIGHT + this.head.offsetHeight - clientHeight, top);
    this.element.scrollTop = isNew || Math.abs(near - scrollTop) > 2 * ROW_HEIGHT ? top - clientHeight / 3 : near;
    this.draw();
  }

  /**
   * @param {Column<Row>[]} columns
   * @param {Row[]} rows
   * @param {number} current
   * @param {{heading: string, ascends: boolean}} [order]
   */
  show(columns, rows, current, order) {
    const { sort } = this.behaviour;
    const focused = this.head.contains(document.activeElement) && document.activeElement?.textContent;
    Object.assign(this, { columns, rows, current });
    this.element.style.setProperty("--columns", columns.map(({ width }) => width).join(" "));
    this.element.ariaRowCount = String(rows.length + 1);
    this.body.style.height = `${rows.length * ROW_HEIGHT}px`;
    this.head.replaceChildren(...columns.map(({ heading, className = "" }) => make(
      "div",
      { role: "columnheader", className, ariaSort: order?.heading === heading ? (order.ascends ? "ascending" : "descending") : null },
      sort ? make("button", { onclick: () => sort(heading) }, heading) : heading,
    )));
    [...this.head.querySelectorAll("button")].find(({ textContent }) => textContent === focused)?.focus();
    this.draw();
  }

  /**
   * @param {Row} row
   * @param {number} index
   */
  makeRow(row, index) {
    const element = make("div", {
      role: "row",
      id: `${this.element.id}-${index}`,
      ariaRowIndex: String(index + 2),
      ariaSelected: String(index === this.current),
    }, ...this.columns.map(({ cell, className = "", bar, colour }) => {
      const content = make("div", { role: "gridcell", className }, cell(row));
      if (bar) content.style.setProperty("--bar", `${100 * bar(row)}%`);
      if (colour) content.style.background = colour(row);
      if (className === "name") content.title = content.textContent;
      return content;
    }));
    element.style.top = `${index * ROW_HEIGHT}px`;
    this.behaviour.decorate?.(row, element);
    return element;
  }

  draw() {
    const { scrollTop, clientHeight } = this.element;
    const first = Math.max(Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
    const rows = this.rows.slice(first, first + clientHeight / ROW_HEIGHT + 2 * SPARE_ROWS);
    this.body.replaceChildren(...rows.map((row, index) => this.makeRow(row, first + index)));
    this.element.setAttribute("aria-activedescendant", this.current < 0 ? "" : `${this.element.id}-${this.current}`);
  }
}
