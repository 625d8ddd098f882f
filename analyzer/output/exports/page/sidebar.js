/* The hot spots, and everything about the selected function. */
"use strict";

const HOT_SPOT_COUNT = 10;
const NEIGHBOUR_COUNT = 8; // shown until the user asks for all

function entryFigures(first, second) {
  return [element("span", "number", first), element("span", "number muted", second)];
}

function functionEntry(app, fn, bar, first, second) {
  const name = withBar(nameElement(fn), ...bar);
  if (fn === WHOLE_RUN) {
    name.replaceChildren(muted("top of the stack"));
    return element("div", "entry", name, ...entryFigures(first, second));
  }
  const entry = button("entry", () => app.reveal(fn), name, ...entryFigures(first, second));
  entry.classList.toggle("current", fn === app.selected);
  return entry;
}

/* The costs that the page leads with. In a diff, a regression comes first whatever its size. */
function hotSpots(app) {
  const size = (cost) => (app.isDiff ? Math.abs(cost.change) : cost.self);
  const regressed = (cost) => cost.fn.comparison?.verdict === "regression";
  return app.tree.ranking.filter((cost) => size(cost) > 0 || regressed(cost))
    .sort((a, b) => regressed(b) - regressed(a) || size(b) - size(a)).slice(0, HOT_SPOT_COUNT);
}

function renderHotSpots(app) {
  const costs = hotSpots(app);
  const { total } = app.tree;
  const timeEntry = ({ fn, self }) =>
    functionEntry(app, fn, [self, costs[0].self], formatPercent(self, total),
      formatSelfTime(fn, self));
  const largestChange = Math.max(...costs.map((cost) => Math.abs(cost.change)));
  const changeEntry = ({ fn, change }) => {
    const bar = [Math.abs(change), largestChange, change > 0 ? "slower" : "faster"];
    const { verdict } = fn.comparison ?? {};
    const entry = functionEntry(app, fn, bar, formatChange(change), verdict ?? "");
    entry.classList.add("change");
    entry.lastChild.className = `number ${verdict === "pass" ? "muted" : verdict}`;
    return entry;
  };
  byId("hot-spots").replaceChildren(
    element("h2", "", app.isDiff ? "What changed most" : "Where the time goes",
      muted(app.isDiff ? "self time" : `self time, of ${formatTime(total)}`)),
    ...costs.map(app.isDiff ? changeEntry : timeEntry));
}

function figures(app, cost) {
  const figure = (title, value, note) => element("div", "", element("dt", "", title),
    element("dd", "", element("strong", "", value), muted(note)));
  const time = (title, ns) => figure(title, formatTime(ns), formatPercent(ns, app.tree.total));
  return element("dl", "figures", time("Self", cost.self), time("Total", cost.total),
    figure("Calls", formatCalls(cost.fn, cost.calls),
      cost.calls > 0 && !cost.fn.partial ? `${formatTime(cost.total / cost.calls)} each` : ""));
}

function neighbours(app, title, costs, whole) {
  if (costs.length === 0) {
    return "";
  }
  const entry = ({ fn, calls, total, recursive, countedFn = fn }) => functionEntry(app, fn,
    [total, whole, "total"], recursive ? "recursive" : formatTime(total),
    countedFn.kind === "sampled" ? "sampled" : `${SHORT_COUNT_FORMAT.format(calls)}×`);
  const section = element("section", title.toLowerCase(), element("h3", "", title),
    ...costs.slice(0, NEIGHBOUR_COUNT).map(entry));
  if (costs.length > NEIGHBOUR_COUNT) {
    const showAll = () => {
      const last = more.previousSibling;
      more.remove();
      costs.slice(NEIGHBOUR_COUNT).forEach((cost) => section.append(entry(cost)));
      last.nextSibling.focus();
    };
    const more = button("entry muted", showAll,
      element("span", "", `${costs.length - NEIGHBOUR_COUNT} more…`));
    section.append(more);
  }
  return section;
}

function sourceLines(fn) {
  if (!fn.lines?.length) {
    return "";
  }
  const whole = fn.lines.reduce((sum, line) => sum + line.ns, 0);
  const entries = fn.lines.map(({ file, line, ns, samples, text }) => {
    const place = file === fn.file ? `${line}` : `${file.split("/").at(-1)}:${line}`;
    const code = withBar(element("span", "name", muted(place), " ", text.trim()), ns, whole);
    const entry = element("div", "entry source", code,
      ...entryFigures(formatPercent(ns, whole), COUNT_FORMAT.format(samples)));
    return withAttributes(entry, { title: `${file}:${line}\n${text}` });
  });
  const heading = element("h3", "", "Lines",
    muted("share and samples, with calls, in all threads"));
  return element("section", "lines", heading, ...entries);
}

function notes(fn) {
  return [
    `In ${fn.module}` + (fn.file && `, ${fn.file}:${fn.line}`),
    fn.kind === "sampled" && "Not instrumented: its time comes from samples.",
    fn.uncertain && "~ Its self time is too short to measure reliably.",
    fn.blocked + fn.preempted > 0 && `Over all threads it was blocked for ` +
      `${formatTime(fn.blocked)} and pre-empted for ${formatTime(fn.preempted)}.`,
    fn.comparison && `Verdict: ${fn.comparison.verdict}; ${fn.comparison.description}`,
  ].filter(Boolean).map((note) => element("p", "muted", note));
}

function renderDetails(app) {
  const fn = app.selected;
  if (!fn) {
    byId("details").replaceChildren(muted("No time was recorded."));
    return;
  }
  const cost = app.tree.costs.get(fn) ?? emptyCost(fn);
  const callers = app.tree.callers(cost).map((caller) => ({ ...caller, countedFn: fn }));
  byId("details").replaceChildren(
    element("h2", "signature", fn.short),
    fn.name === fn.short ? "" : element("details", "muted", element("summary", "", "Full name"),
      element("div", "signature", fn.name)),
    ...notes(fn),
    figures(app, cost),
    neighbours(app, "Callers", callers, cost.total),
    neighbours(app, "Callees", app.tree.callees(cost), cost.total),
    sourceLines(fn));
  byId("details").scrollTop = 0;
}
