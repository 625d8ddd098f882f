/* A flame graph, root at the top. Only frames wide enough to see are laid out, and only the rows in
 * view are painted, so the size of the tree hardly matters. */
"use strict";

const FLAME_ROW_HEIGHT = 19;
const FLAME_MIN_WIDTH = 0.4;
const FLAME_MAX_ROWS = 300; // below the zoomed frame
const INVERTED_MAX_ROWS = 60; // each of these can take a pass over the whole tree
const FLAME_FEWEST_LETTERS = 4;
const FLAME_TEXT_PADDING = 4;

class FlameGraph {
  constructor(app, inverted) {
    this.app = app;
    this.inverted = inverted;
    this.maxRows = inverted ? INVERTED_MAX_ROWS : FLAME_MAX_ROWS;
    this.hint = (inverted ? "Functions by self time, their callers below. " : "") +
      "Click or Enter zooms, arrow keys move, Esc zooms out.";
    this.canvas = element("canvas");
    this.extent = element("div", "", this.canvas);
    this.scroller = withAttributes(element("div", "scroller", this.extent),
      { tabindex: 0, role: "application", "aria-label": `Flame graph. ${this.hint}` });
    this.legend = element("div", "legend");
    this.element = element("div", "flame", this.legend, this.scroller);

    this.scroller.addEventListener("scroll", () => this.paint());
    this.scroller.addEventListener("focus", () => this.paint());
    this.scroller.addEventListener("blur", () => this.paint());
    this.scroller.addEventListener("keydown", (event) => this.onKey(event));
    this.canvas.addEventListener("click", (event) => this.zoomTo(this.frameAt(event)));
    this.canvas.addEventListener("mousemove", (event) => this.onHover(event));
    this.canvas.addEventListener("mouseleave", () => hideTooltip());
    new ResizeObserver(() => this.element.hidden || this.render()).observe(this.scroller);
  }

  focus() {
    this.scroller.focus();
  }

  render() {
    const root = this.inverted ? this.app.tree.invertedRoot : this.app.tree.root;
    if (root !== this.root) {
      this.root = this.zoomed = this.cursor = root;
      this.scroller.scrollTop = 0;
    }
    this.layOut();
    const reset = button("", () => this.zoomTo(this.root), "Reset zoom");
    reset.style.visibility = this.zoomed === this.root ? "hidden" : "";
    const note = this.cutOff ? `Zoom in to see past ${this.maxRows} levels.` : "";
    this.legend.replaceChildren(...this.app.colours.legend(), note, reset);
    this.paint();
  }

  /* Fills `rows`: for each depth, its boxes from left to right. */
  layOut() {
    this.width = this.scroller.clientWidth;
    this.rows = [];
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
    this.extent.style.height = `${Math.max(this.rows.length * FLAME_ROW_HEIGHT, bottom)}px`;
  }

  boxesBelow(row) {
    const scale = this.width / (this.zoomed.total || 1);
    const boxes = [];
    for (const box of row) {
      let x = box.x;
      for (const frame of box.frame.children) {
        const width = frame.total * scale;
        if (width < FLAME_MIN_WIDTH) {
          break;
        }
        boxes.push({ frame, x, width });
        x += width;
      }
    }
    return boxes;
  }

  paint() {
    const { clientHeight: height, scrollTop } = this.scroller;
    this.canvas.width = this.width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    this.canvas.style.width = `${this.width}px`;
    this.canvas.style.height = `${height}px`;
    const context = this.canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(0, -Math.round(scrollTop));
    context.font = this.app.colours.font;
    context.textBaseline = "middle";
    this.letterWidth = context.measureText("m").width;

    const first = Math.floor(scrollTop / FLAME_ROW_HEIGHT);
    const visible = this.rows.slice(first, first + Math.ceil(height / FLAME_ROW_HEIGHT) + 1).flat();
    visible.forEach((box) => this.paintBox(context, box));
    visible.forEach((box) => this.paintOutline(context, box));
  }

  paintBox(context, { frame, x, width }) {
    const { colours, matches } = this.app;
    const y = frame.depth * FLAME_ROW_HEIGHT;
    const matched = matches?.has(frame.fn);
    const faded = matches ? !matched : frame.depth < this.zoomed.depth;
    context.globalAlpha = faded ? 0.5 : 1;
    context.fillStyle = matched ? colours.plain("match") : colours.fill(frame);
    context.fillRect(x, y, width > 2 ? width - 1 : width, FLAME_ROW_HEIGHT - 1);

    const room = Math.floor((width - 2 * FLAME_TEXT_PADDING) / this.letterWidth);
    if (room >= FLAME_FEWEST_LETTERS) {
      context.fillStyle = colours.text;
      context.fillText(this.label(frame, room), x + FLAME_TEXT_PADDING, y + FLAME_ROW_HEIGHT / 2,
        width - FLAME_TEXT_PADDING);
    }
    context.globalAlpha = 1;
  }

  label({ fn, total }, room) {
    const share = formatPercent(total, this.root.total);
    const bare = fn.unscoped.replace(/(.)[<(].*/, "$1");
    const choices = [`${fn.short}  ${share}`, fn.short, fn.unscoped, bare];
    // Names tend to share their beginnings, so most of the room goes to the end.
    const head = Math.floor((room - 1) / 3);
    return choices.find((text) => text.length <= room) ??
      `${bare.slice(0, head)}…${bare.slice(head + 1 - room)}`;
  }

  paintOutline(context, { frame, x, width }) {
    const isCursor = frame === this.cursor && this.scroller.matches(":focus-visible");
    if (isCursor || (frame.fn === this.app.selected && width > 2)) {
      context.strokeStyle = isCursor ? this.app.colours.focus : this.app.colours.text;
      context.lineWidth = isCursor ? 3 : 1;
      context.strokeRect(x + 0.5, frame.depth * FLAME_ROW_HEIGHT + 0.5, Math.max(width - 2, 1),
        FLAME_ROW_HEIGHT - 2);
    }
  }

  frameAt({ offsetX, offsetY }) {
    const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / FLAME_ROW_HEIGHT)];
    return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.frame;
  }

  describe(frame) {
    const time = (ns) => `${formatTime(ns)} (${formatPercent(ns, this.root.total)})`;
    const parts = [time(frame.total)];
    if (frame.parent && !this.inverted) {
      parts.push(`self ${time(frame.self)}`);
      if (frame.fn.kind !== "sampled") {
        parts.push((frame.fn.partial ? "≥" : "") + plural(frame.calls, "call"));
      }
    }
    if (frame.parent && this.app.isDiff) {
      parts.push(`change in self time here ${formatChange(frame.change)}`);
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

  onKey(event) {
    const row = this.rows[this.cursor.depth] ?? [];
    const place = row.findIndex((box) => box.frame === this.cursor);
    const below = this.rows[this.cursor.depth + 1]?.find((box) => box.frame.parent === this.cursor);
    const actions = {
      ArrowUp: () => this.moveTo(this.cursor.parent),
      ArrowDown: () => this.moveTo(below?.frame),
      ArrowLeft: () => this.moveTo(row[place - 1]?.frame),
      ArrowRight: () => this.moveTo(row[place + 1]?.frame),
      Enter: () => this.zoomTo(this.cursor),
      Escape: () => this.zoomTo(this.root),
    };
    if (event.key in actions) {
      event.preventDefault();
      actions[event.key]();
    }
  }

  zoomTo(frame) {
    if (frame) {
      this.zoomed = frame;
      this.layOut();
      hideTooltip();
      this.moveTo(frame);
    }
  }

  moveTo(frame) {
    if (!frame) {
      return;
    }
    this.cursor = frame;
    scrollToShow(this.scroller, frame.depth * FLAME_ROW_HEIGHT, FLAME_ROW_HEIGHT);
    this.app.select(frame.fn);
    byId("status").textContent = `${frame.fn.short}: ${this.describe(frame)}`;
  }

  /* Brings the widest frame of `fn` into view or, if inverted, zooms to its callers. */
  reveal(fn) {
    const top = this.inverted && this.root.children.find((frame) => frame.fn === fn);
    if (top) {
      this.zoomed = this.cursor = top;
      this.scroller.scrollTop = 0;
      return;
    }
    const widestBox = () => this.rows.flat().filter((box) => box.frame.fn === fn)
      .sort(byFalling("width"))[0];
    if (!widestBox()) {
      this.zoomed = this.root;
      this.layOut();
    }
    const box = widestBox();
    if (box) {
      this.cursor = box.frame;
      const margin = 3 * FLAME_ROW_HEIGHT;
      scrollToShow(this.scroller, box.frame.depth * FLAME_ROW_HEIGHT - margin, 2 * margin);
    }
  }
}

function showTooltip({ clientX, clientY }, ...content) {
  const tooltip = byId("tooltip");
  tooltip.replaceChildren(...content);
  tooltip.hidden = false;
  tooltip.style.left = "0";
  const left = Math.min(clientX + 14, innerWidth - tooltip.offsetWidth - 8);
  const fitsBelow = clientY + 18 + tooltip.offsetHeight < innerHeight;
  tooltip.style.left = `${left}px`;
  tooltip.style.top = `${fitsBelow ? clientY + 18 : clientY - tooltip.offsetHeight - 8}px`;
}

function hideTooltip() {
  byId("tooltip").hidden = true;
}
