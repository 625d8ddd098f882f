/* The call tree as a table. */
"use strict";

const TREE_INDENT = 12;
const TREE_LEAST_INDENT = 3;
const TREE_NAME_WIDTH = 270; // that no indentation takes, with the cell's padding and the level
const TREE_WANTED_WIDTH = 400;
const TREE_FIRST_LEVELS = 40; // of the costliest path, open from the start

class TreeTable extends Grid {
  constructor(app) {
    super(app, "Tree", "treegrid");
    this.hint = "Arrow keys move, open and close.";
    this.nameWidth = TREE_WANTED_WIDTH;
    this.open = new Set();
  }

  listColumns() {
    return [
      { ...nameColumn(this.app), cell: (frame) => this.branch(frame) },
      ...timeColumns(this.app, "Total", "total", 3),
      ...timeColumns(this.app, "Self", "self", 1),
      callsColumn(),
      ...waitColumns(this.app, 2),
    ].map((column) => ({ ...column, sortKey: null }));
  }

  chosenRow() {
    const { tree, chosen, state } = this.app;
    const named = frameOnPath(tree.root, state.frame);
    return named.fn === chosen ? named : tree.costliestFrame(chosen);
  }

  placeOf(frame) {
    return { frame: pathOf(frame) };
  }

  listRows() {
    const { tree } = this.app;
    if (!this.open.has(tree.root)) {
      for (let frame = tree.root; frame?.depth <= TREE_FIRST_LEVELS; frame = frame.children[0]) {
        this.open.add(frame);
      }
    }
    for (let above = this.chosenRow()?.parent; above; above = above.parent) {
      this.open.add(above);
    }
    const rows = [];
    const pending = [tree.root];
    while (pending.length > 0) {
      const frame = pending.pop();
      rows.push(frame);
      if (this.open.has(frame)) {
        frame.children.slice().reverse().forEach((child) => pending.push(child));
      }
    }
    return rows.slice(1);
  }

  /* Names come before indentation. Where the rows in view are too deep for both, the levels that
   * they share are left out, then the steps shrink, and each row says how deep it is. */
  rowElements(frames) {
    const depths = frames.map((frame) => frame.depth);
    const [least, most] = [Math.min(...depths), Math.max(...depths)];
    const room = Math.max(this.nameRoom - TREE_NAME_WIDTH, TREE_INDENT);
    const step = Math.max(TREE_LEAST_INDENT, Math.min(TREE_INDENT, room / (most - least || 1)));
    const first = Math.max(1, most - Math.floor(room / step));
    this.indent = (depth) => Math.max(depth - first, 0) * step;
    this.showsLevels = first > 1 || step < TREE_INDENT;
    return super.rowElements(frames);
  }

  branch(frame) {
    const isOpen = this.open.has(frame);
    const sign = isOpen ? "▾" : "▸";
    const twisty = element("span", "twisty", frame.children.length > 0 ? sign : "");
    twisty.style.marginLeft = `${this.indent(frame.depth)}px`;
    twisty.classList.toggle("holds-match",
      !isOpen && frame.children.some((child) => this.app.search?.matchIn(child)));
    const level = this.showsLevels ? element("span", "level", `${frame.depth} `) : "";
    return nameCell(this.app, frame.fn, level, twisty);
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
      super.onClick(frame);
    }
  }

  keyActions() {
    const frame = this.cursor;
    if (!frame) {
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
}
