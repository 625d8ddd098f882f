/* The state of the page, and the controls that change it.
 *
 * A view has `element`, `hint`, `focus()`, `render()` and `reveal(fn)`. Only the one that is shown
 * is kept up to date. */
"use strict";

class App {
  constructor(data) {
    this.data = data;
    this.isDiff = Boolean(data.comparison);
    this.builtTrees = new Map();
    this.matches = null; // the functions that the search finds, or null without a search
    this.setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
    this.loadTree(0);

    this.views = [];
    this.addView("Flame graph", new FlameGraph(this, false));
    this.addView("Inverted", new FlameGraph(this, true));
    if (this.isDiff) {
      this.addView("Verdicts", new VerdictTable(this, data.comparison.functions));
    }
    this.addView("Functions", new FunctionTable(this));
    this.addView("Tree", new TreeTable(this));
    this.connectControls();
    this.show(this.views[0]);
    this.render();
  }

  addView(title, view) {
    const number = this.views.push(view);
    view.tab = withAttributes(button("", () => this.show(view), title),
      { role: "tab", title: `Key: ${number}` });
    withAttributes(view.element, { role: "tabpanel", "aria-label": title });
    byId("tabs").append(view.tab);
    byId("panels").append(view.element);
  }

  connectControls() {
    const trees = byId("trees");
    trees.append(...this.data.trees.map((tree) => new Option(tree.label)));
    trees.hidden = trees.length < 2;
    trees.addEventListener("change", () => {
      this.loadTree(trees.selectedIndex);
      this.search();
    });
    byId("theme").addEventListener("click", () => this.toggleTheme());
    byId("search").addEventListener("input", () => this.search());
    byId("search").addEventListener("keydown", (event) => this.onSearchKey(event));
    document.addEventListener("keydown", (event) => this.onKey(event));
  }

  loadTree(index) {
    this.tree = getOrAdd(this.builtTrees, index,
      () => new CallTree(this.data.trees[index].nodes, this.data.functions));
    this.colours = new Colours(this.tree, this.isDiff);
    if (!this.tree.costs.has(this.selected)) {
      this.selected = hotSpots(this)[0]?.fn ?? this.tree.ranking[0]?.fn;
    }
  }

  setTheme(dark) {
    this.dark = dark;
    document.documentElement.dataset.theme = dark ? "dark" : "light";
  }

  toggleTheme() {
    this.setTheme(!this.dark);
    this.colours = new Colours(this.tree, this.isDiff);
    this.render();
  }

  show(shown) {
    this.view = shown;
    for (const view of this.views) {
      view.element.hidden = view !== shown;
      view.tab.setAttribute("aria-selected", view === shown);
    }
    byId("status").textContent = shown.hint;
    hideTooltip();
    shown.render();
  }

  render() {
    this.view.render();
    renderHotSpots(this);
    renderDetails(this);
  }

  select(fn) {
    if (fn !== WHOLE_RUN) {
      this.selected = fn;
    }
    this.render();
  }

  /* Selects `fn` from the sidebar or the search. The sidebar is rebuilt, so the keyboard's place in
   * it is restored. */
  reveal(fn) {
    const card = document.activeElement.closest("aside .card");
    this.view.reveal(fn);
    this.select(fn);
    (card?.querySelector(".current") ?? card?.querySelector("button"))?.focus();
  }

  search() {
    const text = byId("search").value.trim().toLowerCase();
    const found = this.tree.ranking.map((cost) => cost.fn).filter((fn) =>
      fn.name.toLowerCase().includes(text) || fn.short.toLowerCase().includes(text));
    this.matches = text ? new Set(found) : null;
    byId("matches").textContent = text && `${plural(found.length, "function")}, ` +
      `${formatPercent(this.tree.timeUnder(this.matches), this.tree.total)} of the time`;
    this.render();
  }

  /* Enter steps through the matches by falling self time. */
  onSearchKey(event) {
    if (event.key === "Enter" && this.matches?.size > 0) {
      const found = [...this.matches];
      this.lastFound = found[(found.indexOf(this.lastFound) + 1) % found.length];
      this.reveal(this.lastFound);
    } else if (event.key === "Escape") {
      event.target.value = "";
      this.search();
      this.view.focus();
    }
  }

  onKey(event) {
    if (event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey) {
      return;
    }
    const view = this.views[Number(event.key) - 1];
    if (view) {
      this.show(view);
      view.focus();
    } else if (event.key === "/") {
      event.preventDefault();
      byId("search").focus();
      byId("search").select();
    } else if (event.key === "t") {
      this.toggleTheme();
    }
  }
}

/* Moves what the report says about functions, by their numbers, onto the functions. */
function annotateFunctions({ functions, remarks = [], lines = [], comparison }) {
  for (const remark of remarks) {
    Object.assign(functions[remark.function], remark);
  }
  for (const line of lines) {
    (functions[line.function].lines ??= []).push(line);
  }
  for (const row of comparison?.functions ?? []) {
    row.fn = functions[row.function];
    row.fn.comparison = row;
  }
}

function renderHeader({ title, facts, warnings, comparison }) {
  document.title = `${title} – ftrace`;
  byId("title").textContent = byId("title").title = title;
  byId("facts").append(...Object.entries(facts).map(([name, value]) =>
    element("div", "", element("dt", "", name), element("dd", "", value))));

  const box = byId("warnings");
  box.hidden = warnings.length === 0;
  box.querySelector("summary").textContent = plural(warnings.length, "warning");
  box.querySelector("ul").append(...warnings.map((warning) => element("li", "", warning)));

  if (comparison) {
    byId("verdict").hidden = false;
    byId("verdict").classList.add(comparison.verdict);
    byId("verdict").append(element("strong", "", comparison.summary), comparison.method);
  }
}

const report = JSON.parse(byId("data").textContent);
annotateFunctions(report);
renderHeader(report);
new App(report);
