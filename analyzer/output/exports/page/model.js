/* Call trees and their sums. Trees can be 50,000 frames deep, so nothing here recurses.
 *
 * Times are in nanoseconds, and a frame's children come by falling total. In a diff, `change` is
 * a path's part of its function's corrected change, and `colour` shows it from -1 to 1. */
"use strict";

const WHOLE_RUN = { name: "all", short: "all", unscoped: "all", module: "", kind: "root" };

/* What a frame's ancestors may already have: its function, or its caller's call too. */
const REPEATS_FUNCTION = 1;
const REPEATS_EDGE = 2;

/* The kinds of time that a tree can be made of. `take` gives the self, blocked and pre-empted time
 * that it keeps of a frame's. */
const MEASURES = [
  { key: "", title: "All", noun: "time", take: (...times) => times },
  {
    key: "running",
    title: "Running",
    noun: "running time",
    take: (self, blocked, preempted) => [Math.max(self - blocked - preempted, 0), 0, 0],
  },
  { key: "blocked", title: "Blocked", noun: "blocked time", take: (self, ns) => [ns, ns, 0] },
  {
    key: "preempted",
    title: "Pre-empted",
    noun: "pre-empted time",
    take: (self, blocked, ns) => [ns, 0, ns],
  },
];

function byFalling(key) {
  return (a, b) => b[key] - a[key];
}

function getOrAdd(map, key, create) {
  return map.get(key) ?? map.set(key, create(key)).get(key);
}

function runningTime({ self, blocked, preempted }) {
  return Math.max(self - blocked - preempted, 0);
}

/* `row` is as html_page.c writes it. */
function newFrame(index, parent, fn, row, measure) {
  const [, , calls = 0, time = 0, repeats = 0, wait = 0, delay = 0, change = 0, colour = 0] = row;
  const [self, blocked, preempted] = measure.take(time, wait, delay);
  const depth = parent ? parent.depth + 1 : 0;
  return {
    index, fn, parent, children: [], depth, calls, self, total: self, blocked, preempted, repeats,
    change, colour,
  };
}

/* One choice of threads, or one side of a comparison, in one measure. */
class CallTree {
  /* In `part.nodes` a parent comes first, and index 0 is the unwritten root. */
  constructor(part, functions, measure) {
    this.measure = measure;
    this.root = newFrame(0, null, WHOLE_RUN, [], measure);
    this.frames = [this.root];
    for (const row of part.nodes) {
      const parent = this.frames[row[0]];
      const frame = newFrame(this.frames.length, parent, functions[row[1]], row, measure);
      parent.children.push(frame);
      this.frames.push(frame);
    }
    for (let index = this.frames.length - 1; index > 0; index--) {
      this.frames[index].parent.total += this.frames[index].total;
    }
    this.total = this.root.total;
    this.costs = new Map();
    this.sums = emptyCost(WHOLE_RUN);
    for (const frame of this.frames) {
      frame.children.sort(byFalling("total"));
      if (frame.parent) {
        this.addCost(frame);
      }
    }
    this.ranking = [...this.costs.values()].sort(byFalling("self"));
    this.mostRunning = this.ranking.reduce((most, cost) => Math.max(most, runningTime(cost)), 0);
    const timesCode = measure.key === "" || measure.key === "running";
    this.uncertain = new Set(timesCode ? part.uncertain?.map((id) => functions[id]) : []);
  }

  addCost(frame) {
    const cost = getOrAdd(this.costs, frame.fn, emptyCost);
    addToCost(cost, frame, REPEATS_FUNCTION);
    addToCost(this.sums, frame, REPEATS_FUNCTION);
    cost.frames.push(frame);
  }

  get invertedRoot() {
    if (!this.madeInvertedRoot) {
      this.madeInvertedRoot = new InvertedFrame(WHOLE_RUN, null);
      this.frames.slice(1).forEach((frame) => this.madeInvertedRoot.add(frame, frame));
    }
    return this.madeInvertedRoot;
  }

  callers(cost) {
    return sumEdges(cost.frames, (frame) => frame.parent.fn);
  }

  callees(cost) {
    return sumEdges(cost.frames.flatMap((frame) => frame.children), (frame) => frame.fn);
  }

  costliestFrame(fn) {
    return this.costs.get(fn)?.frames.reduce((best, frame) =>
      (frame.total > best.total ? frame : best));
  }
}

function emptyCost(fn) {
  return { fn, calls: 0, self: 0, total: 0, blocked: 0, preempted: 0, frames: [] };
}

/* A frame that repeats as much as `counted` has its total in an outer frame already. */
function addToCost(cost, frame, counted) {
  cost.calls += frame.calls;
  cost.self += frame.self;
  cost.blocked += frame.blocked;
  cost.preempted += frame.preempted;
  cost.total += frame.repeats < counted ? frame.total : 0;
}

/* An edge's total is the time during which such a call was on the stack. */
function sumEdges(frames, functionOf) {
  const costs = new Map();
  for (const frame of frames) {
    addToCost(getOrAdd(costs, functionOf(frame), emptyCost), frame, REPEATS_EDGE);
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
    this.blocked = 0;
    this.preempted = 0;
    this.change = 0;
    this.colour = 0;
    this.origins = []; // the frames whose self time this is
    this.nextSteps = []; // for each origin, its ancestor that belongs one level further down
    this.madeChildren = null;
  }

  add(origin, nextStep) {
    this.calls += origin.calls;
    this.total += origin.self;
    this.blocked += origin.blocked;
    this.preempted += origin.preempted;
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
