/* A table of groups, each a heading and its rows, in an order that does not change.
 *
 * A subclass supplies `listGroups(part)`, which gives an array of rows for each. A row has a
 * `level` and a `text` or an `fn`, and may have a `role` before that and a `remark` after it. */
"use strict";

const OUTLINE_INDENT = 14;

class Outline extends Grid {
  constructor(app, name) {
    super(app, name, "grid");
    this.groups = new Map(); // by part
  }

  /* A search keeps the whole of each group that it finds something in. */
  listRows() {
    const { search } = this.app;
    const isFound = (row) => search.has(row.fn) || search.findsText(row.text ?? "");
    const groups = getOrAdd(this.groups, this.app.part, (part) => {
      const listed = this.listGroups(part);
      listed.flat().forEach((row, number) => { row.place = `row${number}`; });
      return listed;
    });
    return groups.filter((rows) => !search || rows.some(isFound)).flat();
  }

  chosenRow() {
    const { chosen, state } = this.app;
    return this.rows.find((row) => row.place === state.frame && (!chosen || row.fn === chosen)) ??
      super.chosenRow();
  }

  placeOf(row) {
    return { frame: row.place };
  }

  outlineColumn(title) {
    const cell = ({ level, role, text, fn, remark }) => {
      const name = text === undefined ? nameCell(this.app, fn)
        : withAttributes(element("span", "name function", element("span", "own", text)),
          { title: text });
      name.prepend(role ? element("span", "role", role) : "");
      name.append(remark ? element("span", "remark", remark) : "");
      name.firstElementChild.style.marginLeft = `${level * OUTLINE_INDENT}px`;
      name.classList.toggle("group", level === 0);
      return name;
    };
    return { title, cell };
  }
}

/* A column that is empty in the rows that lack `key`. */
function optionalColumn(title, key, format, more) {
  return numberColumn(title, null, (row) => (row[key] === undefined ? "" : format(row[key], row)),
    more);
}

/* `key` as a share of the row's `whole`. */
function shareColumn(key, colour, dropOrder) {
  const cell = (row) => (row.whole === undefined ? ""
    : withBar(element("div", "", formatPercent(row[key], row.whole)), row.whole,
      { [colour]: row[key] }));
  return numberColumn("%", null, cell, { width: 66, dropOrder });
}
