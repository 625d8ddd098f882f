/* What a search finds in one tree. It looks at names as the page shows them: a full C++ name has
 * nearly every word in some template argument. */
"use strict";

class Search {
  /* `costs` are in the order in which the matches are stepped through. */
  constructor(text, tree, costs) {
    this.text = text;
    this.tree = tree;
    this.costs = costs.filter(({ fn }) => this.findsText(fn.short) || fn.name === text);
    this.functions = new Set(this.costs.map((cost) => cost.fn));

    // For each frame, the costliest match at or below it, and the time under all of them.
    this.inside = new Array(tree.frames.length).fill(null);
    const times = new Float64Array(tree.frames.length);
    for (let index = tree.frames.length - 1; index > 0; index--) {
      const frame = tree.frames[index];
      if (this.has(frame.fn)) {
        this.inside[index] = frame;
        times[index] = frame.total;
      }
      const above = frame.parent.index;
      times[above] += times[index];
      if (this.inside[index]?.total >= (this.inside[above]?.total ?? 0)) {
        this.inside[above] = this.inside[index];
      }
    }
    this.time = times[0];
  }

  findsText(shown) {
    return shown.toLowerCase().includes(this.text.toLowerCase());
  }

  has(fn) {
    return this.functions.has(fn);
  }

  /* A matching frame at or below `frame`, if any. An inverted frame's callers are not looked at. */
  matchIn(frame) {
    return this.has(frame.fn) ? frame : this.inside[frame.index];
  }

  placeOf(fn) {
    return this.costs.findIndex((cost) => cost.fn === fn);
  }

  /* The match after `fn`, or with a `step` of -1 the one before. */
  after(fn, step) {
    const place = this.placeOf(fn);
    return this.costs.at(place < 0 ? Math.min(step, 0) : (place + step) % this.costs.length)?.fn;
  }

  describe(fn) {
    if (this.costs.length === 0) {
      return "No function matches";
    }
    const place = this.placeOf(fn);
    return `${place < 0 ? "" : `${COUNT_FORMAT.format(place + 1)} of `}` +
      `${plural(this.costs.length, "function")}, ` +
      `${formatPercent(this.time, this.tree.total)} of the ${this.tree.measure.noun}`;
  }
}
