/* Everything about the selected function, in the chosen threads. */
"use strict";

function figures({ tree }, cost) {
  const one = (title, value, note) => element("div", "", element("dt", "", title),
    element("dd", "", element("strong", "", value), muted(note)));
  const share = (ns) => formatPercent(ns, tree.total);
  const perCall = timePerCall(cost);
  return element("dl", "figures",
    one("Self", formatSelfTime(tree, cost.fn, cost.self), share(cost.self)),
    one("Total", formatTime(cost.total), share(cost.total)),
    one("Calls", formatCalls(cost.fn, cost.calls),
      perCall < 0 ? "" : `${formatTime(perCall)} each`));
}

/* `calleeOf` gives the function whose calls an edge counts. */
function neighbours(app, title, edges, whole, calleeOf) {
  if (edges.length === 0) {
    return "";
  }
  const entry = (edge) => {
    const callee = calleeOf(edge);
    const calls = callee.kind === "sampled" ? "sampled"
      : `${formatCalls(callee, edge.calls, SHORT_COUNT_FORMAT)}×`;
    return functionEntry(app, edge.fn, whole, { total: edge.total }, figure(formatTime(edge.total)),
      figure(calls, "muted"));
  };
  const overlap = edges.reduce((sum, edge) => sum + edge.total, 0) > whole;
  return element("section", title.toLowerCase(),
    element("h3", "", title, overlap ? muted("times overlap in a recursion") : ""),
    ...shortList(edges, entry));
}

function notes({ tree }, cost) {
  const { fn } = cost;
  const waits = tree.measure.key ? [] : describeWaits(cost);
  return [
    waits.length > 0 && `Of its self time, it was ${waits.join(" and ")}.`,
    tree.measure.key && `These figures are ${tree.measure.noun} only.`,
    fn.short !== fn.name && /[ []#\d/.test(fn.short) &&
      "#N tells apart functions that would look alike. The line below its name opens the full one.",
    fn.kind === "sampled" && "Not instrumented: its time comes from samples.",
    fn.kind === "call" && (fn.untimed ? "A library call that is counted but not timed: its time " +
      "and its callees are its caller's."
      : "A library call: its self time includes untraced callees."),
    fn.escaping && "Its address is taken, and calls through a pointer are not seen.",
    fn.partial && "≥ Tracing of it stopped early, so its calls are a lower bound and its time " +
      "comes from samples.",
    tree.uncertain.has(fn) && "~ Its self time is too short to measure reliably.",
  ].filter(Boolean).map((note) => element("p", "muted", note));
}

function placeOf(fn) {
  const text = `In ${fn.module}` + (fn.file && `, ${fn.file.split("/").at(-1)}:${fn.line}`);
  if (fn.name === fn.short && !fn.file.includes("/")) {
    return element("p", "muted", text);
  }
  return element("details", "muted", element("summary", "", text),
    element("div", "signature", fn.name), element("p", "", fn.file));
}

function renderDetails(app) {
  const { selected: fn, tree } = app;
  if (!fn) {
    byId("details").replaceChildren(muted(`No ${tree.measure.noun} was recorded.`));
    return;
  }
  const cost = tree.costs.get(fn) ?? emptyCost(fn);
  byId("details").replaceChildren(
    element("h2", "signature", fn.short),
    placeOf(fn),
    ...changeDetails(fn),
    app.isDiff ? element("h3", "", app.part.label) : "",
    tree.costs.has(fn) ? figures(app, cost)
      : element("p", "caution", `It has no calls or samples in: ${app.part.label}`),
    ...notes(app, cost),
    valueDetails(app, fn),
    lockDetails(app, fn),
    neighbours(app, "Callers", tree.callers(cost), cost.total, () => fn),
    neighbours(app, "Callees", tree.callees(cost), cost.total, (edge) => edge.fn),
    sourceLines(app, fn));
  byId("details").scrollTop = 0;
}
