/* Paints the rows of a flame graph that are in view. A box is {frame, x, width}. */
"use strict";

const FLAME_ROW_HEIGHT = 19;
const FLAME_FEWEST_LETTERS = 4;
const FLAME_TEXT_PADDING = 4;

class FlameCanvas {
  constructor(app) {
    this.app = app;
    this.element = element("canvas");
  }

  paint({ scroller, width, rows, marks, zoomed, cursor }) {
    const { clientHeight: height, scrollTop } = scroller;
    Object.assign(this.element,
      { width: width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(this.element.style, { width: `${width}px`, height: `${height}px` });
    const context = this.element.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(0, -Math.round(scrollTop));
    context.font = this.app.colours.font;
    context.textBaseline = "middle";
    this.letterWidth = context.measureText("m").width;

    const first = Math.floor(scrollTop / FLAME_ROW_HEIGHT);
    const visible = rows.slice(first, first + Math.ceil(height / FLAME_ROW_HEIGHT) + 1).flat();
    visible.forEach((box) => this.paintBox(context, box, box.frame.depth < zoomed.depth));
    visible.forEach((box) => this.paintOutline(context, box, box.frame === cursor));
    context.fillStyle = this.app.colours.plain("mark");
    for (const mark of marks) {
      context.fillRect(mark.x, mark.depth * FLAME_ROW_HEIGHT, mark.width, FLAME_ROW_HEIGHT - 1);
    }
  }

  paintBox(context, { frame, x, width }, isAboveZoom) {
    const { colours, search } = this.app;
    const y = frame.depth * FLAME_ROW_HEIGHT;
    const matched = search?.has(frame.fn);
    context.globalAlpha = (search ? !matched : isAboveZoom) ? 0.5 : 1;

    // Callees stand at the left, so the right end is self time, and that ends with the waiting.
    const drawn = width > 2 ? width - 1 : width;
    let left = drawn;
    const fill = (colour, part) => {
      left -= part;
      context.fillStyle = colour;
      context.fillRect(x + left, y, part, FLAME_ROW_HEIGHT - 1);
    };
    for (const kind of ["blocked", "preempted"]) {
      if (frame[kind] > 0 && frame.parent && !matched && !isAboveZoom) {
        fill(colours.plain(kind), Math.min((drawn * frame[kind]) / frame.total, left));
      }
    }
    fill(matched ? colours.plain("match") : colours.fill(frame), left);

    const room = Math.floor((width - 2 * FLAME_TEXT_PADDING) / this.letterWidth);
    if (room >= FLAME_FEWEST_LETTERS) {
      context.fillStyle = colours.text;
      context.fillText(this.label(frame, room), x + FLAME_TEXT_PADDING, y + FLAME_ROW_HEIGHT / 2,
        width - FLAME_TEXT_PADDING);
    }
    context.globalAlpha = 1;
  }

  label({ fn, total }, room) {
    const share = formatPercent(total, this.app.tree.total);
    if (fn === WHOLE_RUN) {
      return `all ${this.app.tree.measure.noun}  ${formatTime(total)}`;
    }
    const bare = fn.unscoped.replace(/(.)[<(].*/, "$1");
    const choices = [`${fn.short}  ${share}`, fn.short, fn.unscoped, bare];
    // Names tend to share their beginnings, so most of the room goes to the end.
    const head = Math.floor((room - 1) / 3);
    return choices.find((text) => text.length <= room) ??
      `${bare.slice(0, head)}…${bare.slice(head + 1 - room)}`;
  }

  paintOutline(context, { frame, x, width }, isCursor) {
    if (frame.fn === this.app.selected && (isCursor || width > 2)) {
      context.strokeStyle = isCursor ? this.app.colours.focus : this.app.colours.text;
      context.lineWidth = isCursor ? 2 : 1;
      context.strokeRect(x + 0.5, frame.depth * FLAME_ROW_HEIGHT + 0.5, Math.max(width - 2, 1),
        FLAME_ROW_HEIGHT - 2);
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
