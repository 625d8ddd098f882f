/* A comparison's verdicts, in a table and in the sidebar.
 *
 * A function has three kinds of figures, which may lie far apart, so each always has its label: its
 * `self` time, the `judged` time that takes in the callees it answers for, and the `corrected`
 * change of that. */
"use strict";

const NOTABLE_CALLEES = 1.01; // judged time over self time

function measuredChange({ judged }) {
  return judged.head - judged.base;
}

function relativeChange(row) {
  return row.judged.base > 0 ? measuredChange(row) / row.judged.base : Infinity;
}

function formatRelativeChange(row) {
  if (row.presence || row.judged.base === 0) {
    return row.presence ?? "–";
  }
  const change = measuredChange(row);
  return (change < 0 ? "−" : "+") + formatPercent(Math.abs(change), row.judged.base);
}

function formatJudged(row, side) {
  const isAbsent = row.presence === (side === "base" ? "added" : "removed");
  return isAbsent ? "–" : (row.uncertain ? "~" : "") + formatTime(row.judged[side]);
}

function formatMargin({ margin }) {
  return margin === null ? "" : `±${formatTime(margin)}`;
}

function takesInCallees({ self, judged }) {
  return judged.base > NOTABLE_CALLEES * self.base || judged.head > NOTABLE_CALLEES * self.head;
}

class VerdictTable extends Grid {
  constructor(app) {
    super(app, "Verdicts", "grid");
    this.hint = "Times include library helpers. Corrected leaves out drift, the tracer's cost " +
      "and moved time.";
    this.nameWidth = GRID_LEAST_NAME_WIDTH;
  }

  listColumns() {
    const coloured = (row, text) => element("div", row.verdict, text);
    const side = (title, key) => numberColumn(title, (row) => row.judged[key],
      (row) => formatJudged(row, key), { width: 80 });
    return [
      nameColumn(this.app),
      {
        title: "Verdict",
        width: 108,
        cell: (row) => coloured(row, row.verdict),
        sortKey: (row) => row.verdict,
      },
      side("Base", "base"),
      side("Head", "head"),
      numberColumn("Change", measuredChange, (row) => formatChange(measuredChange(row)),
        { width: 92 }),
      numberColumn("%", relativeChange, formatRelativeChange, { dropOrder: 2 }),
      numberColumn("Corrected", (row) => row.corrected,
        (row) => coloured(row, formatChange(row.corrected)), { width: 108 }),
      numberColumn("±95%", null, formatMargin, { width: 88, dropOrder: 1 }),
    ];
  }

  listRows() {
    return onlyMatching(this.app, this.app.data.comparison.functions);
  }
}

function changeEntries(app, rows) {
  const largest = Math.max(...rows.map((row) => Math.abs(row.corrected)));
  return rows.map((row) => {
    const bar = { [row.corrected > 0 ? "slower" : "faster"]: Math.abs(row.corrected) };
    const measured = `${formatJudged(row, "base")} → ${formatJudged(row, "head")}` +
      (takesInCallees(row) ? " with helpers" : "");
    const entry = functionEntry(app, row.fn, largest, bar,
      element("span", `number ${row.verdict}`, row.verdict), muted(measured),
      element("span", "number muted", `corrected ${formatChange(row.corrected)}`));
    entry.classList.add("change");
    return entry;
  });
}

function changeDetails({ comparison: row }) {
  if (!row) {
    return [];
  }
  const selfTimes = `Its self time alone went from ${formatTime(row.self.base)} to ` +
    `${formatTime(row.self.head)}.`;
  return [
    element("p", "", element("strong", row.verdict, row.verdict), `: ${row.description}`),
    takesInCallees(row) ? element("p", "", selfTimes) : "",
  ];
}
