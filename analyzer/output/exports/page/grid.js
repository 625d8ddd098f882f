/* A table of any length: only the rows in view exist as elements.
 *
 * A subclass supplies `listRows()`, whose rows each have an `fn`. A column is {title, width,
 * numeric, cell(row), sortKey(row)}; `cell` gives text or an element, and `sortKey` is optional. */
"use strict";

const GRID_ROW_HEIGHT = 24;

class Grid {
  constructor(app, name, role, columns) {
    this.app = app;
    this.name = name;
    this.columns = columns;
    this.rows = [];
    this.cursor = null;
    this.head = withAttributes(element("div", "row head"), { role: "row" });
    this.body = withAttributes(element("div", "body"), { role: "rowgroup" });
    this.table = withAttributes(element("div", "grid", this.head, this.body),
      { role, tabindex: 0, "aria-label": name });
    this.table.style.cssText = `height: 100%; --row-height: ${GRID_ROW_HEIGHT}px;` +
      `--columns: ${columns.map((column) => column.width).join(" ")}`;
    this.element = element("div", "", this.table);
    this.head.append(...columns.map((column) => this.heading(column)));

    this.table.addEventListener("scroll", () => this.paint());
    this.table.addEventListener("keydown", (event) => this.onKey(event));
    new ResizeObserver(() => this.paint()).observe(this.table);
  }

  focus() {
    this.table.focus();
  }

  heading(column) {
    const title =
      column.sortKey ? button("", () => this.sortBy(column), column.title) : column.title;
    return withAttributes(element("div", column.numeric ? "cell number" : "cell", title),
      { role: "columnheader" });
  }

  /* Numbers start with the largest and text with A; choosing a column again reverses it. */
  sortBy(column) {
    this.descending = column === this.sortColumn ? !this.descending : Boolean(column.numeric);
    this.sortColumn = column;
    for (const heading of this.head.children) {
      heading.removeAttribute("aria-sort");
    }
    this.head.children[this.columns.indexOf(column)]
      .setAttribute("aria-sort", this.descending ? "descending" : "ascending");
    this.table.scrollTop = 0;
    this.render();
  }

  render() {
    this.rows = this.listRows();
    if (this.sortColumn) {
      const { sortKey } = this.sortColumn;
      const sign = this.descending ? -1 : 1;
      this.rows.sort((a, b) => sign * ((sortKey(a) > sortKey(b)) - (sortKey(a) < sortKey(b))));
    }
    this.body.style.height = `${this.rows.length * GRID_ROW_HEIGHT}px`;
    this.table.setAttribute("aria-rowcount", this.rows.length + 1);
    this.paint();
  }

  paint() {
    const first = Math.min(Math.floor(this.table.scrollTop / GRID_ROW_HEIGHT), this.rows.length);
    const count = Math.ceil(this.table.clientHeight / GRID_ROW_HEIGHT);
    this.body.style.paddingTop = `${first * GRID_ROW_HEIGHT}px`;
    this.table.removeAttribute("aria-activedescendant");
    this.body.replaceChildren(
      ...this.rows.slice(first, first + count).map((row) => this.rowElement(row)));
  }

  rowElement(row) {
    const cells = this.columns.map((column) => {
      const content = column.cell(row);
      const cell = typeof content === "string" ? element("div", "", content) : content;
      cell.classList.add("cell");
      cell.classList.toggle("number", Boolean(column.numeric));
      return withAttributes(cell, { role: "gridcell" });
    });
    const result = withAttributes(element("div", "row", ...cells),
      { role: "row", "aria-selected": row === this.cursor });
    if (row === this.cursor) {
      result.id = `${this.name}-cursor`;
      this.table.setAttribute("aria-activedescendant", result.id);
    }
    result.addEventListener("click", (event) => this.onClick(row, event));
    return result;
  }

  onClick(row) {
    this.moveTo(row);
  }

  keyActions() {
    const place = this.rows.indexOf(this.cursor);
    const page = Math.floor(this.table.clientHeight / GRID_ROW_HEIGHT) - 1;
    const goTo = (index) => () =>
      this.moveTo(this.rows[Math.max(0, Math.min(index, this.rows.length - 1))]);
    return {
      ArrowUp: goTo(place - 1),
      ArrowDown: goTo(place + 1),
      PageUp: goTo(place - page),
      PageDown: goTo(place + page),
      Home: goTo(0),
      End: goTo(Infinity),
    };
  }

  onKey(event) {
    const action = this.keyActions()[event.key];
    if (action && event.target === this.table) {
      event.preventDefault();
      action();
    }
  }

  moveTo(row) {
    if (row) {
      this.scrollTo(row);
      this.app.select(row.fn);
    }
  }

  scrollTo(row) {
    this.cursor = row;
    const index = this.rows.indexOf(row);
    if (index >= 0) {
      // The heading covers one row.
      scrollToShow(this.table, index * GRID_ROW_HEIGHT, 2 * GRID_ROW_HEIGHT);
    }
  }

  reveal(fn) {
    this.scrollTo(this.rows.find((row) => row.fn === fn));
  }
}
