/* A function's source lines, with the samples in their own code apart from those in their calls. */
"use strict";

/* The rows are as html.c writes them. What is `inlined` counts as a call on another line too. */
function linesOf({ data, part }, fn) {
  const rows = part.lines?.filter((row) => row[0] === fn.id) ?? [];
  return rows.map(([, place, isOwn, ...figures]) => {
    const [self, calls, inlined] = [0, 2, 4].map((at) =>
      ({ ns: figures[at], samples: figures[at + 1] }));
    return { ...data.places[place], isOwn, self, calls, inlined };
  });
}

function sourceLines(app, fn) {
  const lines = linesOf(app, fn);
  if (!lines.some(({ line }) => line)) {
    return "";
  }
  const sum = (key) => lines.reduce((total, { self, calls, inlined }) =>
    total + self[key] - inlined[key] + calls[key], 0);
  const [whole, samples] = [sum("ns"), sum("samples")];
  const hasEnough = samples >= app.data.enoughSamples;
  const share = (cost) => cost.samples === 0 ? ""
    : hasEnough ? formatPercent(cost.ns, whole) : COUNT_FORMAT.format(cost.samples);
  const amount = (cost) => `${formatTime(cost.ns)}, ${plural(cost.samples, "sample")}`;

  const entry = ({ file, line, text, self, calls }) => {
    const place = file === fn.file ? `${line}` : `${file.split("/").at(-1)}:${line}`;
    const code = element("span", "name", muted(line ? place : "no line"), " ", text.trim());
    withBar(code, whole, { self: self.ns, total: calls.ns });
    return withAttributes(element("div", "entry source", code, figure(share(self)),
      figure(share(calls))),
    { title: `${file}:${line}\n${text}\nself ${amount(self)}\nin calls ${amount(calls)}` });
  };
  const foreign = lines.filter(({ isOwn }) => !isOwn).sort((a, b) => b.self.ns - a.self.ns);
  return element("section", "lines",
    columnHeadings("source", ["Lines", muted(`${plural(samples, "sample")} of CPU time`)],
      "self", "in calls"),
    hasEnough ? "" : element("p", "caution", "Too few samples to compare lines, so these are " +
      "counts. Run for longer, or raise FTRACE_SAMPLE."),
    ...lines.filter(({ isOwn }) => isOwn).map(entry),
    foreign.length > 0 ? element("p", "muted", "Inlined above, or from elsewhere:") : "",
    ...shortList(foreign, entry));
}
