/* Numbers to text, and text to elements. Names reach the page only as text nodes. */
"use strict";

const TIME_UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "us"]];
const COUNT_FORMAT = new Intl.NumberFormat("en");
const SHORT_COUNT_FORMAT =
  new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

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
function formatSelfTime(fn, ns) {
  return (fn.uncertain ? "~" : "") + formatTime(ns);
}

/* A sampled function has no call count, which is not the same as no calls. */
function formatCalls(fn, calls, format = COUNT_FORMAT) {
  return fn.kind === "sampled" ? "–" : (fn.partial ? "≥" : "") + format.format(calls);
}

function plural(count, noun) {
  return `${COUNT_FORMAT.format(count)} ${noun}${count === 1 ? "" : "s"}`;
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

/* Draws part / whole as a bar behind `target`. */
function withBar(target, part, whole, kind = "self") {
  target.classList.add("bar", kind);
  target.style.setProperty("--share", `${whole > 0 ? (100 * part) / whole : 0}%`);
  return target;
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
