/* What the colour of a frame says: where the code runs or waits or, in a diff, what changed. */
"use strict";

class Colours {
  /* Reads the current theme: make a new one when that changes. */
  constructor(tree, isDiff) {
    this.tree = tree;
    this.isDiff = isDiff;
    this.style = getComputedStyle(document.body);
    this.shades = new Map();
    this.text = this.style.getPropertyValue("--text");
    this.focus = this.style.getPropertyValue("--focus");
    this.font = `11px ${this.style.getPropertyValue("--mono")}`;
  }

  shade(name) {
    return getOrAdd(this.shades, name, () =>
      this.style.getPropertyValue(`--flame-${name}`).trim().split(" ").map(Number));
  }

  blend(from, to, amount) {
    const end = this.shade(to);
    return `rgb(${this.shade(from).map((start, index) => start + (end[index] - start) * amount)})`;
  }

  plain(name) {
    return `rgb(${this.shade(name)})`;
  }

  /* Outside a diff a function has one colour everywhere, so that a cost spread over many paths
   * still shows. */
  fill({ fn, colour }) {
    const cost = this.tree.costs.get(fn);
    if (!cost || this.tree.total === 0) {
      return this.plain("neutral");
    }
    if (this.isDiff) {
      return this.blend("neutral", colour > 0 ? "slower" : "faster", Math.min(Math.abs(colour), 1));
    }
    if (fn.kind === "sampled") {
      return this.plain("library");
    }
    if (fn.kind === "region") {
      return this.plain("region");
    }
    const heat = (runningTime(cost) / (this.tree.mostRunning || 1)) ** 0.7;
    const scale = fn.kind === "call" ? "call-" : "";
    return this.blend(`${scale}cool`, `${scale}hot`, heat);
  }

  legend() {
    const key = (text, ...names) => {
      const swatch = element("span", "swatch");
      const stops = [names[0], ...names].map((name) => this.plain(name));
      swatch.style.background = `linear-gradient(to right, ${stops})`;
      return element("span", "muted", swatch, text);
    };
    if (this.isDiff) {
      return [key("slower, once corrected", "neutral", "slower"),
        key("faster", "neutral", "faster")];
    }
    const has = (kind) => this.tree.ranking.some((cost) => cost.fn.kind === kind);
    const { blocked, preempted } = this.tree.sums;
    return [
      this.tree.mostRunning > 0 &&
        key(`function's self time${blocked + preempted > 0 ? ", running" : ""}`, "cool", "hot"),
      blocked > 0 && key("blocked", "blocked"),
      preempted > 0 && key("pre-empted", "preempted"),
      has("call") && key("library call", "call-cool", "call-hot"),
      has("sampled") && key("sampled", "library"),
      has("region") && key("region", "region"),
    ].filter(Boolean);
  }
}
