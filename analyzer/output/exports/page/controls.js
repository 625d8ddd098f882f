/* The controls around the views, and the keys. They ask for changes of the state and are set from
 * it, and remember nothing themselves. */
"use strict";

function connectControls(app) {
  for (const [index, view] of app.views.entries()) {
    view.tab = withAttributes(button("", () => app.show(view), view.title),
      { role: "tab", title: `Key: ${index + 1}` });
    withAttributes(view.element, { role: "tabpanel", "aria-label": view.title });
    byId("tabs").append(view.tab);
    byId("panels").append(view.element);
  }
  connectSelector(app, byId("parts"));
  byId("all-threads").addEventListener("click", () => app.change({ of: "all" }));
  byId("theme").addEventListener("click", () => app.toggleTheme());
  byId("search").addEventListener("input", ({ target }) =>
    app.change({ search: target.value }, "search"));
  byId("previous").addEventListener("click", () => app.stepThroughMatches(-1));
  byId("next").addEventListener("click", () => app.stepThroughMatches(1));
  document.addEventListener("keydown", (event) => {
    const action = !event.ctrlKey && !event.metaKey && !event.altKey && actionOfKey(app, event);
    if (action) {
      event.preventDefault();
      action();
    }
  });
}

/* A selector needs the arrows, so it keeps the focus only for someone who came by keyboard. */
function connectSelector(app, selector) {
  let byPointer = false;
  selector.append(...app.data.parts.map((part) => new Option(part.label, part.key)));
  selector.hidden = selector.length < 2;
  selector.addEventListener("pointerdown", () => { byPointer = true; });
  selector.addEventListener("keydown", () => { byPointer = false; });
  selector.addEventListener("change", () => {
    app.change({ of: selector.value });
    if (byPointer) {
      app.view.focus();
    }
  });
}

/* Keys reach the view wherever the focus is, unless the control that has it needs them. */
function actionOfKey(app, { key, shiftKey, target }) {
  const inView = (action) => action && (() => {
    action();
    app.view.focus();
  });
  const clearSearch = inView(() => app.change({ search: "" }));
  const ofView = inView(app.view.keyActions()[key]);
  if (target === byId("search")) {
    const step = { Enter: shiftKey ? -1 : 1, ArrowDown: 1, ArrowUp: -1 }[key];
    if (key === "Escape" && app.state.search) {
      return clearSearch;
    }
    if (step && app.search) {
      return () => app.stepThroughMatches(step);
    }
    return step || key === "Escape" ? ofView ?? (() => app.view.focus()) : null;
  }
  if (key === "Escape") {
    return ofView ?? clearSearch;
  }
  const isPress = key === "Enter" && target.matches("button, summary");
  if (isPress || (target.matches("select") && key !== "/")) {
    return null;
  }
  const view = app.views[Number(key) - 1];
  const others = {
    "/": () => {
      byId("search").focus();
      byId("search").select();
    },
    t: () => app.toggleTheme(),
  };
  return ofView ?? (view ? inView(() => app.show(view)) : others[key]);
}

function renderControls({ views, view: shown, part, state, search, chosen }) {
  for (const view of views) {
    view.element.hidden = view !== shown;
    view.tab.setAttribute("aria-selected", view === shown);
  }
  byId("parts").value = part.key;
  byId("idleness").hidden = !part.idleness;
  byId("idleness").firstChild.textContent = part.idleness ?? "";
  byId("all-threads").hidden = part.key !== "working";
  if (byId("search").value !== state.search) {
    byId("search").value = state.search;
  }
  byId("matches").textContent = search?.describe(chosen) ?? "";
  byId("previous").hidden = byId("next").hidden = !search?.costs.length;
  const facts = { ...part.facts, ...lockFacts(part) };
  byId("facts").replaceChildren(...Object.entries(facts).map(([name, value]) =>
    element("div", "", element("dt", "", name), element("dd", "", value))));
}

function renderHeader({ title, warnings, comparison }) {
  document.title = `${title} – ftrace`;
  byId("title").textContent = byId("title").title = title;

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
