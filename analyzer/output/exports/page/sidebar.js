/* The ranking that the page leads with, and the lists that the sidebar is made of. */
"use strict";

const HOT_SPOT_COUNT = 10;
const CHANGE_COUNT = 6; // these take two lines each
const SHORT_LIST_COUNT = 8; // shown until the user asks for all

function figure(text, className = "") {
  return element("span", `number ${className}`, text);
}

function columnHeadings(className, title, ...columns) {
  return element("div", `headings ${className}`, element("h3", "", ...title),
    ...columns.map((text) => figure(text, "muted")));
}

function functionEntry(app, fn, whole, barParts, ...cells) {
  const name = withBar(nameElement(fn), whole, barParts);
  if (fn === WHOLE_RUN) {
    name.replaceChildren(muted("top of the stack"));
    return element("div", "entry", name, ...cells);
  }
  const entry = keyed(button("entry", () => app.reveal(fn), name, ...cells), `function ${fn.id}`);
  entry.classList.toggle("current", fn === app.selected);
  return entry;
}

/* The entries of the first few `items`, and a button for the rest. */
function shortList(items, entry) {
  const rest = items.slice(SHORT_LIST_COUNT);
  const more = button("entry muted", () => {
    const entries = new DocumentFragment();
    rest.forEach((item) => entries.append(entry(item)));
    const first = entries.firstChild;
    more.replaceWith(entries);
    first.focus();
  }, element("span", "", `${rest.length} more…`));
  return [...items.slice(0, SHORT_LIST_COUNT).map(entry), rest.length > 0 ? more : ""];
}

/* Chooses the kind of time that the whole page shows, where the recording knows of waiting. */
function measureButtons(app) {
  const { sums } = app.treeOf(app.part, MEASURES[0]);
  if (sums.blocked + sums.preempted === 0 && !app.tree.measure.key) {
    return "";
  }
  return element("div", "measures", ...MEASURES.map((measure) => {
    const [ns] = measure.take(sums.self, sums.blocked, sums.preempted);
    const choice = button(measure.key, () => app.change({ time: measure.key }),
      element("span", "", measure.title), muted(formatTime(ns)));
    return withAttributes(keyed(choice, `time ${measure.key}`),
      { "aria-pressed": measure === app.tree.measure });
  }));
}

function timeEntries(app, costs, largest) {
  return costs.map((cost) => functionEntry(app, cost.fn, largest, selfTimeParts(cost),
    figure(formatPercent(cost.self, app.tree.total)),
    figure(formatSelfTime(app.tree, cost.fn, cost.self), "muted")));
}

/* With a search it lists the matches, around the chosen one. */
function renderHotSpots(app) {
  const { search, tree, isDiff } = app;
  const count = isDiff ? CHANGE_COUNT : HOT_SPOT_COUNT;
  const first = Math.floor(Math.max(search?.placeOf(app.chosen) ?? 0, 0) / count) * count;
  const ranking = search?.costs ?? app.ranking.filter((row) => isDiff || row.self > 0);
  const rows = ranking.slice(first, first + count);
  const title = isDiff ? "What changed" : "Where the time goes";
  const note = isDiff ? "gravest first" : `self, of ${formatTime(tree.total)}`;
  byId("hot-spots").replaceChildren(
    element("h2", "", search ? "Matches" : title, muted(note)),
    measureButtons(app),
    ...isDiff ? changeEntries(app, rows) : timeEntries(app, rows, ranking[0]?.self));
  const current = byId("hot-spots").querySelector(".current");
  if (current) {
    scrollToShow(byId("hot-spots"), current.offsetTop, current.offsetHeight);
  }
}
