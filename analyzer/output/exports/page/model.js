/* Call trees and their sums. Trees can be 50,000 frames deep, so nothing here recurses.
 *
 * Times are in nanoseconds, and a frame's children come by falling total. In a diff, `change` is
 * the head's self time less the base's, and `colour` shows it on a scale from -1 to 1. */
"use strict";

const WHOLE_RUN = { name: "all", short: "all", unscoped: "all", module: "", kind: "root" };

function byFalling(key) {
  return (a, b) => b[key] - a[key];
}

function getOrAdd(map, key, create) {
  return map.get(key) ?? map.set(key, create(key)).get(key);
}

function newFrame(parent, fn, calls = 0, self = 0, recursive = false, change = 0, colour = 0) {
  const depth = parent ? parent.depth + 1 : 0;
  return { fn, parent, children: [], depth, calls, self, total: self, recursive, change, colour };
}

class CallTree {
  /* `rows` are as html.c writes them: a parent comes first, and index 0 is the unwritten root. */
  constructor(rows, functions) {
    this.root = newFrame(null, WHOLE_RUN);
    this.frames = [this.root];
    for (const [parent, fn, ...figures] of rows) {
      const frame = newFrame(this.frames[parent], functions[fn], ...figures);
      frame.parent.children.push(frame);
      this.frames.push(frame);
    }
    for (let index = this.frames.length - 1; index > 0; index--) {
      this.frames[index].parent.total += this.frames[index].total;
    }
    this.total = this.root.total;
    this.costs = new Map();
    for (const frame of this.frames) {
      frame.children.sort(byFalling("total"));
      if (frame.parent) {
        this.addCost(frame);
      }
    }
    this.ranking = [...this.costs.values()].sort(byFalling("self"));
    this.invertedRoot = new InvertedFrame(WHOLE_RUN, null);
    for (const frame of this.frames.slice(1)) {
      this.invertedRoot.add(frame, frame);
    }
  }

  addCost(frame) {
    const cost = getOrAdd(this.costs, frame.fn, emptyCost);
    addToCost(cost, frame);
    cost.frames.push(frame);
  }

  callers(cost) {
    return sumByFunction(cost.frames, (frame) => frame.parent.fn);
  }

  callees(cost) {
    return sumByFunction(cost.frames.flatMap((frame) => frame.children), (frame) => frame.fn);
  }

  /* The time during which one of `functions` was on the stack. */
  timeUnder(functions) {
    let time = 0;
    const pending = [this.root];
    while (pending.length > 0) {
      const frame = pending.pop();
      if (functions.has(frame.fn)) {
        time += frame.total;
      } else {
        frame.children.forEach((child) => pending.push(child));
      }
    }
    return time;
  }
}

/* `recursive` stays true if the total is all counted in outer frames of the same function. */
function emptyCost(fn) {
  return { fn, calls: 0, self: 0, total: 0, change: 0, recursive: true, frames: [] };
}

function addToCost(cost, frame) {
  cost.calls += frame.calls;
  cost.self += frame.self;
  cost.change += frame.change;
  if (!frame.recursive) {
    cost.total += frame.total;
    cost.recursive = false;
  }
}

function sumByFunction(frames, functionOf) {
  const costs = new Map();
  for (const frame of frames) {
    addToCost(getOrAdd(costs, functionOf(frame), emptyCost), frame);
  }
  return [...costs.values()].sort(byFalling("total"));
}

/* A frame of the tree that has functions at the top and their callers below. Its figures are the
 * top function's own, by way of this path. The whole inverted tree can be the square of the call
 * tree in size, so children are made only when they are asked for. */
class InvertedFrame {
  constructor(fn, parent) {
    this.fn = fn;
    this.parent = parent;
    this.depth = parent ? parent.depth + 1 : 0;
    this.calls = 0;
    this.total = 0;
    this.change = 0;
    this.colour = 0;
    this.origins = []; // the frames whose self time this is
    this.nextSteps = []; // for each origin, its ancestor that belongs one level further down
    this.madeChildren = null;
  }

  add(origin, nextStep) {
    this.calls += origin.calls;
    this.total += origin.self;
    this.change += origin.change;
    this.colour += origin.colour;
    if (nextStep.parent) {
      this.origins.push(origin);
      this.nextSteps.push(nextStep);
    }
  }

  get children() {
    if (!this.madeChildren) {
      const children = new Map();
      const newChild = (fn) => new InvertedFrame(fn, this);
      this.nextSteps.forEach((step, index) =>
        getOrAdd(children, step.fn, newChild).add(this.origins[index], step.parent));
      this.madeChildren = [...children.values()].sort(byFalling("total"));
      this.origins = this.nextSteps = null;
    }
    return this.madeChildren;
  }
}
