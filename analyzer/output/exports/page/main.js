/* From the state in the address to everything that the page shows. Whatever the user does goes
 * through change(), and then render() starts again from the state.
 *
 * A view has `element`, `focus()`, `render()`, `status()`, `keyActions()` and `reveal(fn)`, which
 * gives the changes of state that bring a function into sight. Only the shown one is rendered. */
"use strict";

class App {
  constructor(data) {
    this.data = data;
    this.isDiff = Boolean(data.comparison);
    this.trees = new Map();
    this.functionsByName = new Map(data.functions.map((fn) => [fn.short, fn]));
    this.functionsByFullName = new Map(data.functions.map((fn) => [fn.name, fn]).reverse());
    this.views = [
      ["flame", "Flame graph", new FlameGraph(this, false)],
      ["inverted", "Inverted", new FlameGraph(this, true)],
      this.isDiff && ["verdicts", "Verdicts", new VerdictTable(this)],
      ["functions", "Functions", new FunctionTable(this)],
      ["tree", "Tree", new TreeTable(this)],
      data.parts[0].values?.length && ["values", "Values", new ValueTable(this)],
      data.parts[0].locks && ["locks", "Locks", new LockTable(this)],
    ].filter(Boolean).map(([key, title, view]) => Object.assign(view, { key, title }));
    connectControls(this);
    this.address = new Address(() => this.render());
    this.render();
  }

  get state() {
    return this.address.state;
  }

  change(changes, gesture) {
    this.address.change(changes, gesture);
  }

  show(view) {
    this.change({ tab: view.key });
  }

  toggleTheme() {
    this.change({ theme: this.theme === "dark" ? "light" : "dark" });
  }

  /* `changes` may say which `frame` of the function is meant. */
  choose(fn, changes, gesture) {
    const name = fn && fn !== WHOLE_RUN ? fn.short : "";
    this.change({ function: name, frame: "", ...changes }, gesture);
  }

  reveal(fn, gesture) {
    this.choose(fn, this.view.reveal(fn), gesture);
  }

  stepThroughMatches(step) {
    const fn = this.search.after(this.chosen, step);
    if (fn) {
      this.reveal(fn, "step");
    }
  }

  treeOf(part, measure) {
    return getOrAdd(this.trees, `${part.key} ${measure.key}`,
      () => new CallTree(part, this.data.functions, measure));
  }

  /* What the report lacks gives way to the default. `chosen` is the function that the state names,
   * and `selected` the one that the sidebar describes. */
  resolveState() {
    const { state, data } = this;
    const find = (choices, key) => choices.find((choice) => choice.key === key);
    const pick = (choices, key) => find(choices, key) ?? choices[0];
    const usualTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    this.theme = ["light", "dark"].includes(state.theme) ? state.theme : usualTheme;
    this.view = pick(this.views, state.tab);
    this.part = find(data.parts, state.of) ?? pick(data.parts, data.usualPart);
    this.tree = this.treeOf(this.part, pick(MEASURES, this.isDiff ? "" : state.time));
    this.ranking = data.comparison?.functions ?? this.tree.ranking;

    const text = state.search.trim();
    if (this.search?.text !== text || this.search.tree !== this.tree) {
      this.search = text ? new Search(text, this.tree, this.ranking) : null;
    }
    this.chosen = this.functionsByName.get(state.function) ?? null;
    this.selected = this.chosen ?? this.ranking[0]?.fn;
  }

  render() {
    const before = { tree: this.tree, selected: this.selected, focused: document.activeElement };
    this.resolveState();
    document.documentElement.dataset.theme = this.theme;
    this.colours = new Colours(this.tree, this.isDiff);
    hideTooltip();
    renderControls(this);
    this.renderView();
    renderHotSpots(this);
    if (this.tree !== before.tree || this.selected !== before.selected) {
      renderDetails(this);
    }
    if (!before.focused.isConnected) {
      const heir = [...document.querySelectorAll("[data-key]")].find((control) =>
        control.dataset.key === before.focused.dataset.key && control.offsetParent);
      (heir ?? this.view).focus({ preventScroll: true });
    }
  }

  renderView() {
    this.view.render();
    byId("status").textContent = byId("status").title = this.view.status();
  }
}

/* Links the report's functions and what it says about them by their numbers. The threads that
 * worked have the locks of all. */
function link({ functions, parts, comparison }) {
  parts.forEach((part) => { part.locks ??= parts[0].locks; });
  functions.forEach((fn, id) => { fn.id = id; });
  for (const row of comparison?.functions ?? []) {
    row.fn = functions[row.function];
    row.fn.comparison = row;
  }
}

const report = JSON.parse(byId("data").textContent);
link(report);
renderHeader(report);
new App(report);
