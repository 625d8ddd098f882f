/* The function table, the call tree and a diff's verdicts. */
"use strict";

const TREE_INDENT = 12;
const TREE_MAX_INDENTS = 30;
const TREE_FIRST_LEVELS = 40; // of the costliest path, open from the start

function nameCell(app, fn, ...prefix) {
  const name = nameElement(fn);
  name.classList.toggle("match", Boolean(app.matches?.has(fn)));
  name.prepend(...prefix);
  return name;
}

function nameColumn(app) {
  return {
    title: "Function",
    width: "minmax(200px, 1fr)",
    cell: (row) => nameCell(app, row.fn),
    sortKey: (row) => row.fn.short,
  };
}

function numberColumn(title, sortKey, cell, width = "92px") {
  return { title, width, numeric: true, sortKey, cell };
}

function timeColumns(app, title, key) {
  const share = (row) => withBar(element("div", "", formatPercent(row[key], app.tree.total)),
    row[key], app.tree.total, key);
  const time = (row) => (key === "self" ? formatSelfTime(row.fn, row.self) : formatTime(row[key]));
  return [numberColumn(title, (row) => row[key], time), numberColumn("%", null, share, "72px")];
}

function callsColumn() {
  const cell = (row) => formatCalls(row.fn, row.calls);
  return numberColumn("Calls", (row) => row.calls, cell, "116px");
}

function onlyMatching(app, rows) {
  return rows.filter((row) => !app.matches || app.matches.has(row.fn));
}

class FunctionTable extends Grid {
  constructor(app) {
    const perCall = (cost) => (cost.calls > 0 && !cost.fn.partial ? cost.total / cost.calls : -1);
    super(app, "Functions", "grid", [
      nameColumn(app),
      ...timeColumns(app, "Self", "self"),
      ...timeColumns(app, "Total", "total"),
      callsColumn(),
      numberColumn("Per call", perCall, (cost) => (perCall(cost) >= 0 ? formatTime(perCall(cost)) : "–")),
      {
        title: "Module",
        width: "120px",
        cell: (cost) => element("div", "muted", cost.fn.module),
        sortKey: (cost) => cost.fn.module,
      },
    ]);
    this.hint = "A heading sorts. Arrow keys move.";
    this.sortBy(this.columns[1]);
  }

  listRows() {
    return onlyMatching(this.app, this.app.tree.ranking);
  }
}

class VerdictTable extends Grid {
  constructor(app, rows) {
    const coloured = (row, text) => element("div", row.verdict, text);
    const time = (title, key) =>
      numberColumn(title, (row) => row[key], (row) => formatTime(row[key]));
    super(app, "Verdicts", "grid", [
      nameColumn(app),
      {
        title: "Verdict",
        width: "112px",
        cell: (row) => coloured(row, row.verdict),
        sortKey: (row) => row.verdict,
      },
      time("Base", "base"),
      time("Head", "head"),
      numberColumn("Change", (row) => row.head - row.base, (row) => coloured(row, row.measured)),
      numberColumn("Corrected, ±95%", (row) => row.change, (row) => row.corrected, "190px"),
    ]);
    this.hint = "Self times. Corrected leaves out drift, the cost of recording extra calls and " +
      "moved time. Select a row for the reason.";
    this.verdicts = rows;
  }

  listRows() {
    return onlyMatching(this.app, this.verdicts);
  }
}

class TreeTable extends Grid {
  constructor(app) {
    super(app, "Tree", "treegrid", [
      { ...nameColumn(app), cell: (frame) => this.branch(frame) },
      ...timeColumns(app, "Total", "total"),
      ...timeColumns(app, "Self", "self"),
      callsColumn(),
    ].map((column) => ({ ...column, sortKey: null })));
    this.hint = "Arrow keys move, open and close.";
    this.open = new Set();
  }

  listRows() {
    const { root } = this.app.tree;
    if (!this.open.has(root)) {
      for (let frame = root; frame?.depth <= TREE_FIRST_LEVELS; frame = frame.children[0]) {
        this.open.add(frame);
      }
    }
    const rows = [];
    const pending = [root];
    while (pending.length > 0) {
      const frame = pending.pop();
      rows.push(frame);
      if (this.open.has(frame)) {
        frame.children.slice().reverse().forEach((child) => pending.push(child));
      }
    }
    return rows.slice(1);
  }

  branch(frame) {
    const sign = this.open.has(frame) ? "▾" : "▸";
    const twisty = element("span", "twisty", frame.children.length > 0 ? sign : "");
    twisty.style.marginLeft = `${Math.min(frame.depth - 1, TREE_MAX_INDENTS) * TREE_INDENT}px`;
    const level = frame.depth > TREE_MAX_INDENTS ? element("span", "level", `${frame.depth} `) : "";
    return nameCell(this.app, frame.fn, twisty, level);
  }

  rowElement(frame) {
    const row = withAttributes(super.rowElement(frame), { "aria-level": frame.depth });
    if (frame.children.length > 0) {
      row.setAttribute("aria-expanded", this.open.has(frame));
    }
    return row;
  }

  toggle(frame) {
    if (!this.open.delete(frame)) {
      this.open.add(frame);
    }
    this.moveTo(frame);
  }

  onClick(frame, event) {
    if (event.target.matches(".twisty") || frame === this.cursor) {
      this.toggle(frame);
    } else {
      this.moveTo(frame);
    }
  }

  keyActions() {
    const frame = this.cursor;
    if (!this.rows.includes(frame)) {
      return super.keyActions();
    }
    const isOpen = this.open.has(frame) && frame.children.length > 0;
    return {
      ...super.keyActions(),
      Enter: () => this.toggle(frame),
      ArrowRight: () => (isOpen ? this.moveTo(frame.children[0]) : this.toggle(frame)),
      ArrowLeft: () => (isOpen ? this.toggle(frame) : frame.depth > 1 && this.moveTo(frame.parent)),
    };
  }

  /* Opens the path to the costliest frame of `fn`. */
  reveal(fn) {
    const frame = this.app.tree.costs.get(fn)?.frames.slice().sort(byFalling("total"))[0];
    for (let above = frame?.parent; above; above = above.parent) {
      this.open.add(above);
    }
    this.render();
    this.scrollTo(frame);
  }
}
