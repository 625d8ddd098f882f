/* Calls by the value of an argument, a tag or the result, as html_values.c writes them. A `field`
 * is one of those three, of one function. */
"use strict";

const VALUES_IN_DETAILS = 3;

/* The costliest function first, and its fields in their own order. */
function fieldsOf({ values = [] }) {
  const times = new Map();
  for (const field of values) {
    times.set(field.function, Math.max(times.get(field.function) ?? 0, field.total));
  }
  return values.slice().sort((a, b) => times.get(b.function) - times.get(a.function) ||
    a.function - b.function || a.place - b.place);
}

/* Its values, and what is left of them as one more. */
function valuesOf({ values, count, calls, total }) {
  const left = (key, whole) => values.reduce((rest, value) => rest - value[key], whole);
  const rest = {
    text: `(${plural(count - values.length, "more value")})`,
    calls: left("calls", calls),
    total: left("total", total),
  };
  return count > values.length ? [...values, rest] : values;
}

class ValueTable extends Outline {
  constructor(app) {
    super(app, "Values");
    this.hint = "Calls by the value of an argument, a tag or the result. ? was not recorded.";
  }

  status() {
    return this.cursor?.slowest
      ? `See the longest of these calls with --replay --call ${this.cursor.slowest}` : this.hint;
  }

  listColumns() {
    return [
      this.outlineColumn("Value"),
      optionalColumn("Total", "total", formatTime),
      shareColumn("total", "self", 2),
      optionalColumn("Calls", "calls", (calls) => COUNT_FORMAT.format(calls), { width: 100 }),
      optionalColumn("Mean", "total", (total, { calls }) => formatTime(total / calls),
        { dropOrder: 3 }),
      optionalColumn("Longest", "longest", formatTime, { dropOrder: 1 }),
    ];
  }

  listGroups(part) {
    return fieldsOf(part).map((field) => {
      const fn = this.app.data.functions[field.function];
      return [
        { ...field, level: 0, fn, text: `${fn.short}: ${field.name}`,
          remark: plural(field.count, "value") },
        ...valuesOf(field).map((value) => ({ ...value, level: 1, fn, whole: field.total })),
      ];
    });
  }
}

/* The costliest values of each field that has more than one. */
function valueDetails(app, fn) {
  const fields = fieldsOf(app.part).filter((field) => field.function === fn.id && field.count > 1);
  const entry = ([field, { text, total, calls }]) =>
    button("entry", () => app.choose(fn, { tab: "values" }),
      withAttributes(withBar(element("span", "name", muted(`${field.name}=`), text), field.total,
        { self: total }), { title: text }),
      figure(formatTime(total)), figure(`${SHORT_COUNT_FORMAT.format(calls)}×`, "muted"));
  const costliest = fields.flatMap((field) =>
    field.values.slice(0, VALUES_IN_DETAILS).map((value) => [field, value]));
  return costliest.length === 0 ? "" : element("section", "values",
    element("h3", "", "Costliest values", muted(app.tree.measure.key && "all time")),
    ...shortList(costliest, entry));
}
