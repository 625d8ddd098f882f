/* A table of any length: only the rows in view exist as elements.
 *
 * A subclass supplies `hint`, `listColumns()` and `listRows()`, whose rows each have an `fn`. A
 * column is {title, width, numeric, cell(row), sortKey(row), dropOrder}. `cell` gives text or an
 * element, and `sortKey` is optional. The first column takes the room that is left; while that is
 * too little, the others leave by their `dropOrder`, if they have one. */
"use strict";

const GRID_ROW_HEIGHT = 24;
const GRID_NAME_WIDTH = 250;
const GRID_LEAST_NAME_WIDTH = 150;

class Grid {
  constructor(app, name, role) {
    this.app = app;
    this.name = name;
    this.nameWidth = GRID_NAME_WIDTH;
    this.rows = [];
    this.head = withAttributes(element("div", "row head"), { role: "row" });
    this.body = withAttributes(element("div", "body"), { role: "rowgroup" });
    this.table = withAttributes(element("div", "grid", this.head, this.body),
      { role, tabindex: 0, "aria-label": name });
    this.table.style.cssText = `height: 100%; --row-height: ${GRID_ROW_HEIGHT}px`;
    this.element = element("div", "", this.table);

    this.table.addEventListener("scroll", () => this.paint());
    new ResizeObserver(() => this.element.hidden || app.renderView()).observe(this.table);
  }

  focus() {
    this.table.focus();
  }

  status() {
    return this.hint;
  }

  render() {
    const columns = this.listColumns().filter(Boolean);
    this.readSort(columns);
    this.fit(columns);
    this.head.replaceChildren(...this.columns.map((column) => this.heading(column)));
    this.rows = this.listRows();
    if (this.sortColumn) {
      const { sortKey } = this.sortColumn;
      const sign = this.descending ? -1 : 1;
      this.rows.sort((a, b) => sign * ((sortKey(a) > sortKey(b)) - (sortKey(a) < sortKey(b))));
    }
    this.body.style.height = `${this.rows.length * GRID_ROW_HEIGHT}px`;
    this.table.setAttribute("aria-rowcount", this.rows.length + 1);
    this.cursor = this.chosenRow();
    if (this.cursor && this.cursor !== this.shownCursor) {
      this.scrollToRow(this.rows.indexOf(this.cursor));
    }
    this.shownCursor = this.cursor;
    this.paint();
  }

  /* A step keeps a row in view on either side, below the heading. After a jump, what follows the
   * row is shown too. */
  scrollToRow(index) {
    const { scrollTop, clientHeight } = this.table;
    const top = (index - 1) * GRID_ROW_HEIGHT;
    if (top > scrollTop + clientHeight) {
      this.table.scrollTop = top - clientHeight / 3;
    }
    scrollToShow(this.table, top, 4 * GRID_ROW_HEIGHT);
  }

  chosenRow() {
    return this.rows.find((row) => row.fn === this.app.chosen);
  }

  /* The changes of state that tell `row` from its function's other rows. */
  placeOf() {
    return {};
  }

  /* The state has "Calls", or "-Calls" for the reverse. Numbers start with the largest and text
   * with A. */
  readSort(columns) {
    const sortable = (sort) =>
      columns.find((column) => column.sortKey && column.title === sort.replace(/^-/, ""));
    this.sort = sortable(this.app.state.sort) ? this.app.state.sort : this.usualSort ?? "";
    this.sortColumn = sortable(this.sort);
    this.descending = Boolean(this.sortColumn?.numeric) !== this.sort.startsWith("-");
  }

  sortBy({ title }) {
    this.table.scrollTop = 0;
    this.app.change({ sort: this.sort === title ? `-${title}` : title });
  }

  fit(columns) {
    const room = () => this.columns.slice(1)
      .reduce((left, column) => left - column.width, this.table.clientWidth);
    this.columns = columns;
    const spare = columns.filter((column) => column.dropOrder && column !== this.sortColumn);
    for (const column of spare.sort((a, b) => a.dropOrder - b.dropOrder)) {
      if (room() < this.nameWidth) {
        this.columns = this.columns.filter((other) => other !== column);
      }
    }
    this.nameRoom = Math.max(room(), GRID_LEAST_NAME_WIDTH);
    const widths = [this.nameRoom, ...this.columns.slice(1).map((column) => column.width)];
    this.table.style.setProperty("--columns", widths.map((width) => `${width}px`).join(" "));
  }

  heading(column) {
    const title = !column.sortKey ? column.title
      : keyed(button("", () => this.sortBy(column), column.title), `sort ${column.title}`);
    const heading = withAttributes(element("div", column.numeric ? "cell number" : "cell", title),
      { role: "columnheader" });
    if (column === this.sortColumn) {
      heading.setAttribute("aria-sort", this.descending ? "descending" : "ascending");
    }
    return heading;
  }

  paint() {
    const first = Math.min(Math.floor(this.table.scrollTop / GRID_ROW_HEIGHT), this.rows.length);
    const count = Math.ceil(this.table.clientHeight / GRID_ROW_HEIGHT);
    this.body.style.paddingTop = `${first * GRID_ROW_HEIGHT}px`;
    this.table.removeAttribute("aria-activedescendant");
    this.body.replaceChildren(...this.rowElements(this.rows.slice(first, first + count)));
  }

  rowElements(rows) {
    return rows.map((row) => this.rowElement(row));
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
    this.moveTo(row, null);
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

  moveTo(row, gesture = "move") {
    if (row) {
      this.app.choose(row.fn, this.placeOf(row), gesture);
    }
  }

  reveal() {
    this.shownCursor = null;
    return {};
  }
}
