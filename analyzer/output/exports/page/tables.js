/* The table of functions, and the columns that other tables share with it. */
"use strict";

const NOTABLE_WAITING = 0.01; // of all time, for a column of its own

function nameCell(app, fn, ...prefix) {
  const name = nameElement(fn);
  name.classList.toggle("match", Boolean(app.search?.has(fn)));
  name.prepend(...prefix);
  return name;
}

function nameColumn(app) {
  return {
    title: "Function",
    cell: (row) => nameCell(app, row.fn),
    sortKey: (row) => row.fn.short,
  };
}

function numberColumn(title, sortKey, cell, more = {}) {
  return { title, width: 84, numeric: true, sortKey, cell, ...more };
}

function timeColumns({ tree }, title, key, dropOrder) {
  const isSelf = key === "self";
  const share = (row) => withBar(element("div", "", formatPercent(row[key], tree.total)),
    tree.total, isSelf ? selfTimeParts(row) : { total: row.total });
  const time = (row) => (isSelf ? formatSelfTime(tree, row.fn, row.self) : formatTime(row.total));
  return [
    numberColumn(title, (row) => row[key], time),
    numberColumn("%", null, share, { width: 66, dropOrder }),
  ];
}

/* The parts of the self time. */
function waitColumns({ tree }, dropOrder) {
  return MEASURES.filter(({ key }) => !tree.measure.key &&
    tree.sums[key] > NOTABLE_WAITING * tree.total).map(({ key, title }) =>
    numberColumn(title, (row) => row[key], (row) => (row[key] > 0 ? formatTime(row[key]) : ""),
      { width: key === "blocked" ? 90 : 116, dropOrder: dropOrder + tree.sums[key] / tree.total }));
}

function callsColumn() {
  const cell = (row) => formatCalls(row.fn, row.calls);
  return numberColumn("Calls", (row) => row.calls, cell, { width: 108 });
}

/* The total time of a call, or -1 where the calls were not all counted and timed. */
function timePerCall({ fn, calls, total }) {
  return calls > 0 && !fn.partial && !fn.untimed ? total / calls : -1;
}

function onlyMatching(app, rows) {
  return rows.filter((row) => !app.search || app.search.has(row.fn));
}

class FunctionTable extends Grid {
  constructor(app) {
    super(app, "Functions", "grid");
    this.hint = "A heading sorts. Arrow keys move.";
    this.usualSort = "Self";
  }

  listColumns() {
    const perCall = (cost) => (timePerCall(cost) >= 0 ? formatTime(timePerCall(cost)) : "–");
    return [
      nameColumn(this.app),
      ...timeColumns(this.app, "Self", "self", 5),
      ...timeColumns(this.app, "Total", "total", 1),
      callsColumn(),
      numberColumn("Per call", timePerCall, perCall, { width: 90, dropOrder: 3 }),
      ...waitColumns(this.app, 4),
      {
        title: "Module",
        width: 120,
        cell: (cost) => element("div", "muted", cost.fn.module),
        sortKey: (cost) => cost.fn.module,
        dropOrder: 2,
      },
    ];
  }

  listRows() {
    return onlyMatching(this.app, this.app.tree.ranking);
  }
}
