/* A flame graph, root at the top. Only frames wide enough to see are laid out, so the size of the
 * tree hardly matters. */
"use strict";

const FLAME_MIN_WIDTH = 0.4;
const FLAME_MARK_WIDTH = 3; // of what stands for a match in a narrower frame
const FLAME_NOTICED_WIDTH = 24; // a function that is asked for is zoomed to if it is narrower,
const FLAME_READABLE_WIDTH = 160; // until it has this
const FLAME_MAX_ROWS = 300; // below the zoomed frame
const INVERTED_MAX_ROWS = 60; // each of these can take a pass over the whole tree

class FlameGraph {
  constructor(app, inverted) {
    this.app = app;
    this.inverted = inverted;
    this.zoomKey = inverted ? "inverted" : "zoom";
    this.maxRows = inverted ? INVERTED_MAX_ROWS : FLAME_MAX_ROWS;
    this.hint = (inverted ? "Functions by self time, their callers below. " : "") +
      "Click or Enter zooms, arrow keys move, Esc zooms out.";
    this.canvas = new FlameCanvas(app);
    this.extent = element("div", "", this.canvas.element);
    this.scroller = withAttributes(element("div", "scroller", this.extent),
      { tabindex: 0, role: "application", "aria-label": `Flame graph. ${this.hint}` });
    this.legend = element("div", "legend");
    this.element = element("div", "flame", this.legend, this.scroller);

    this.scroller.addEventListener("scroll", () => this.canvas.paint(this));
    this.canvas.element.addEventListener("click", (event) => this.zoomTo(this.frameAt(event)));
    this.canvas.element.addEventListener("mousemove", (event) => this.onHover(event));
    this.canvas.element.addEventListener("mouseleave", () => hideTooltip());
    new ResizeObserver(() => this.element.hidden || app.renderView()).observe(this.scroller);
  }

  focus() {
    this.scroller.focus();
  }

  status() {
    return this.cursor ? `${this.cursor.fn.short}: ${this.describe(this.cursor)}` : this.hint;
  }

  render() {
    const { tree, state, colours } = this.app;
    const before = this.zoomed;
    this.root = this.inverted ? tree.invertedRoot : tree.root;
    this.zoomed = frameOnPath(this.root, state[this.zoomKey]);
    const reset = button("", () => this.zoomOut(), "Reset zoom");
    reset.style.visibility = this.zoomed === this.root ? "hidden" : "";
    const note = element("span", "");
    this.legend.replaceChildren(...colours.legend(), note, reset);
    this.layOut();
    note.textContent = this.cutOff ? `Zoom in to see past ${this.maxRows} levels.` : "";
    this.placeCursor();
    if (this.zoomed !== before || this.cursor !== this.shownCursor) {
      this.shownCursor = this.cursor;
      const { depth } = this.cursor ?? this.zoomed;
      scrollToShow(this.scroller, (depth - 1) * FLAME_ROW_HEIGHT, 3 * FLAME_ROW_HEIGHT);
    }
    this.canvas.paint(this);
  }

  /* The cursor is a drawn frame of the chosen function, if there is one. */
  placeCursor() {
    const { chosen, state } = this.app;
    const named = frameOnPath(this.root, state.frame);
    const isDrawn = this.rows[named.depth]?.some((box) => box.frame === named);
    this.cursor = isDrawn && named.fn === chosen ? named : this.widestBox(chosen)?.frame;
  }

  widestBox(fn) {
    return this.rows.flat().filter((box) => box.frame.fn === fn).sort(byFalling("width"))[0];
  }

  /* Fills `rows`, which has the boxes of each depth from left to right, and `marks`. */
  layOut() {
    this.width = this.scroller.clientWidth;
    this.rows = [];
    this.marks = [];
    for (let frame = this.zoomed; frame; frame = frame.parent) {
      this.rows.push([{ frame, x: 0, width: this.width }]);
    }
    this.rows.reverse();
    let row = this.boxesBelow(this.rows.at(-1));
    while (row.length > 0 && this.rows.length <= this.zoomed.depth + this.maxRows) {
      this.rows.push(row);
      row = this.boxesBelow(row);
    }
    this.cutOff = row.length > 0;
    // Never shorter than what is in view, or a zoom would move the frame from under the pointer.
    const bottom = this.scroller.scrollTop + this.scroller.clientHeight;
    this.extent.style.height = `${Math.max((this.rows.length + 1) * FLAME_ROW_HEIGHT, bottom)}px`;
  }

  boxesBelow(row) {
    const { search } = this.app;
    const scale = this.width / (this.zoomed.total || 1);
    const boxes = [];
    for (const box of row) {
      let x = box.x;
      for (const frame of box.frame.children) {
        const width = frame.total * scale;
        const isDrawn = width >= FLAME_MIN_WIDTH;
        if (isDrawn) {
          boxes.push({ frame, x, width });
        } else if (!search) {
          break;
        }
        if (width < FLAME_MARK_WIDTH && (!isDrawn || search?.has(frame.fn))) {
          this.mark(search.matchIn(frame), frame.depth, x);
        }
        x += width;
      }
    }
    return boxes;
  }

  mark(frame, depth, left) {
    const x = Math.min(Math.floor(left), this.width - FLAME_MARK_WIDTH);
    const last = this.marks.at(-1);
    if (frame && (last?.depth !== depth || last.x !== x)) {
      this.marks.push({ frame, depth, x, width: FLAME_MARK_WIDTH });
    }
  }

  frameAt({ offsetX, offsetY }) {
    const depth = Math.floor((offsetY + this.scroller.scrollTop) / FLAME_ROW_HEIGHT);
    return [...this.marks.filter((mark) => mark.depth === depth), ...this.rows[depth] ?? []]
      .find(({ x, width }) => offsetX >= x && offsetX < x + width)?.frame;
  }

  describe(frame) {
    const time = (ns) => `${formatTime(ns)} (${formatPercent(ns, this.root.total)})`;
    const parts = [time(frame.total)];
    if (frame.parent && !this.inverted) {
      parts.push(`self ${time(frame.self)}`);
    }
    parts.push(...describeWaits(frame));
    if (frame.parent && !this.inverted && frame.fn.kind !== "sampled") {
      parts.push((frame.fn.partial ? "≥" : "") + plural(frame.calls, "call"));
    }
    if (frame.parent && this.app.isDiff) {
      parts.push(`this path's part of the corrected change ${formatChange(frame.change)}`);
    }
    return parts.join(" · ");
  }

  onHover(event) {
    const frame = this.frameAt(event);
    if (frame) {
      showTooltip(event, element("div", "signature", frame.fn.short), this.describe(frame));
    } else {
      hideTooltip();
    }
  }

  keyActions() {
    const cursor = this.cursor ?? this.zoomed;
    const row = this.rows[cursor.depth];
    const place = row.findIndex((box) => box.frame === cursor);
    const below = this.rows[cursor.depth + 1]?.find((box) => box.frame.parent === cursor);
    return {
      ArrowUp: () => this.moveTo(cursor.parent),
      ArrowDown: () => this.moveTo(below?.frame),
      ArrowLeft: () => this.moveTo(row[place - 1]?.frame),
      ArrowRight: () => this.moveTo(row[place + 1]?.frame),
      Enter: () => this.zoomTo(cursor),
      ...this.zoomed !== this.root && { Escape: () => this.zoomOut() },
    };
  }

  zoomOut() {
    this.app.change({ [this.zoomKey]: "" });
  }

  zoomTo(frame) {
    if (frame) {
      this.app.choose(frame.fn, { frame: pathOf(frame), [this.zoomKey]: pathOf(frame) });
    }
  }

  moveTo(frame) {
    if (frame) {
      this.app.choose(frame.fn, { frame: pathOf(frame) }, "move");
    }
  }

  /* The zoom in which `fn` can be seen or, if inverted, its callers. */
  reveal(fn) {
    this.shownCursor = null;
    if (!this.inverted && this.widestBox(fn)?.width >= FLAME_NOTICED_WIDTH) {
      return {};
    }
    const target = this.inverted ? this.root.children.find((frame) => frame.fn === fn)
      : this.app.tree.costliestFrame(fn);
    return target && { frame: pathOf(target), [this.zoomKey]: pathOf(this.frameAround(target)) };
  }

  frameAround(target) {
    const showsTarget = (frame) => target.depth - frame.depth < this.maxRows &&
      target.total * this.width > frame.total * FLAME_READABLE_WIDTH;
    let frame = target;
    while (!this.inverted && frame.parent && showsTarget(frame.parent)) {
      frame = frame.parent;
    }
    return frame;
  }
}
