/* Numbers to text, and text to elements. Names reach the page only as text nodes. */
"use strict";

const TIME_UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "us"]];
const COUNT_FORMAT = new Intl.NumberFormat("en");
// It rounds down, so that a lower bound stays one.
const SHORT_COUNT_FORMAT = new Intl.NumberFormat("en",
  { notation: "compact", maximumSignificantDigits: 3, roundingMode: "floor" });

function formatTime(ns) {
  // 999.7 ms rounds to 1.00 s, so the unit is chosen after rounding.
  const rounded = Number(ns.toPrecision(3));
  for (const [scale, unit] of TIME_UNITS) {
    if (rounded >= scale) {
      const value = rounded / scale;
      return `${value >= 100 ? Math.round(ns / scale) : value.toPrecision(3)} ${unit}`;
    }
  }
  return `${Math.round(ns)} ns`;
}

function formatChange(ns) {
  return (ns < 0 ? "−" : "+") + formatTime(Math.abs(ns));
}

function formatPercent(part, whole) {
  const percent = whole > 0 ? (100 * part) / whole : 0;
  return percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/* The mark is explained beside the function's details. */
function formatSelfTime(tree, fn, ns) {
  return (tree.uncertain.has(fn) ? "~" : "") + formatTime(ns);
}

/* A sampled function has no call count, which is not the same as no calls. */
function formatCalls(fn, calls, format = COUNT_FORMAT) {
  return fn.kind === "sampled" ? "–" : (fn.partial ? "≥" : "") + format.format(calls);
}

function plural(count, noun) {
  return `${COUNT_FORMAT.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/* "blocked for 15.0 ms" and the like, for a frame or a cost. */
function describeWaits({ blocked, preempted }) {
  return [
    blocked > 0 && `blocked for ${formatTime(blocked)}`,
    preempted > 0 && `pre-empted for ${formatTime(preempted)}`,
  ].filter(Boolean);
}

function byId(id) {
  return document.getElementById(id);
}

/* `children` are elements or strings. */
function element(tag, className, ...children) {
  const result = document.createElement(tag);
  if (className) {
    result.className = className;
  }
  result.append(...children);
  return result;
}

function withAttributes(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    target.setAttribute(name, value);
  }
  return target;
}

function button(className, onClick, ...children) {
  const result = element("button", className, ...children);
  result.type = "button";
  result.addEventListener("click", onClick);
  return result;
}

/* The keyboard's place passes from this control to the one that replaces it with the same key. */
function keyed(control, key) {
  control.dataset.key = key;
  return control;
}

/* Draws shares of `whole` as one bar behind `target`. `parts` has an amount for each of the colours
 * that theme.css calls --bar-NAME. */
function withBar(target, whole, parts) {
  let end = 0;
  const stops = Object.entries(parts).map(([name, amount]) => {
    end += whole > 0 ? (100 * amount) / whole : 0;
    return `var(--bar-${name}) 0 ${end}%`;
  });
  target.classList.add("bar");
  target.style.backgroundImage = `linear-gradient(to right, ${stops}, transparent 0)`;
  return target;
}

function selfTimeParts(cost) {
  return { self: runningTime(cost), blocked: cost.blocked, preempted: cost.preempted };
}

function muted(text) {
  return element("span", "muted", text);
}

/* Where room is short, the scope gives way before the function's own name. */
function nameElement(fn) {
  const scope = fn.short.slice(0, -fn.unscoped.length);
  const name = element("span", "name function", element("span", "scope", scope),
    element("span", "own", fn.unscoped));
  return withAttributes(name, { title: fn.name });
}

/* Scrolls as little as will show the given stretch of the content. */
function scrollToShow(scroller, top, height) {
  const least = top + height - scroller.clientHeight;
  scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, least));
}
