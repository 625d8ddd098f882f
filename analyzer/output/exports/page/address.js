/* The page's state, which lives in its address: "#tab=tree&function=parse". So a reload, a link,
 * Back and Forward all show what was shown.
 *
 * Every value is text, and "" stands for the default. Anyone can write an address, so a value is
 * only ever looked up in the report, or put into the search box. */
"use strict";

const STATE_KEYS =
  ["tab", "of", "time", "function", "frame", "zoom", "inverted", "search", "sort", "theme"];
const ADDRESS_PAUSE_MS = 400; // browsers refuse a page that rewrites its address much faster

class Address {
  constructor(onChange) {
    this.onChange = onChange;
    this.read();
    addEventListener("hashchange", () => {
      this.read();
      onChange();
    });
    // A browser may put old values into the controls of a page that it returns to.
    addEventListener("pageshow", onChange);
    addEventListener("beforeunload", () => this.flush());
  }

  read() {
    const parameters = new URLSearchParams(location.hash.slice(1));
    this.state = Object.fromEntries(STATE_KEYS.map((key) => [key, parameters.get(key) ?? ""]));
    this.gesture = null;
    this.forgetTimer();
  }

  /* Changes that follow each other with one `gesture`, as typing does, are one step for Back. */
  change(changes, gesture) {
    if (Object.entries(changes).some(([key, value]) => this.state[key] !== value)) {
      const goesOn = gesture && gesture === this.gesture;
      if (!goesOn) {
        this.flush();
      }
      this.state = { ...this.state, ...changes };
      this.gesture = gesture;
      if (goesOn) {
        this.timer ??= setTimeout(() => this.flush(), ADDRESS_PAUSE_MS);
      } else {
        history.pushState(null, "", this.url());
      }
    }
    this.onChange();
  }

  flush() {
    if (this.timer) {
      this.forgetTimer();
      history.replaceState(null, "", this.url());
    }
  }

  forgetTimer() {
    clearTimeout(this.timer);
    this.timer = null;
  }

  url() {
    const url = new URL(location.href);
    url.hash = new URLSearchParams(Object.entries(this.state).filter(([, value]) => value));
    return url;
  }
}

/* A frame as the numbers of the functions above it: "0.7x3.2" has function 7 three times in a row.
 * Unlike a frame's own number, that means the same in every thread and build. */
function pathOf(frame) {
  const steps = [];
  for (; frame.parent; frame = frame.parent) {
    if (steps.at(-1)?.id === frame.fn.id) {
      steps.at(-1).count++;
    } else {
      steps.push({ id: frame.fn.id, count: 1 });
    }
  }
  return steps.reverse().map(({ id, count }) => (count > 1 ? `${id}x${count}` : id)).join(".");
}

/* Follows `path` as far as this tree has it. */
function frameOnPath(root, path) {
  let frame = root;
  for (const step of path ? path.split(".") : []) {
    const [id, count = 1] = step.split("x").map(Number);
    for (let done = 0; done < count; done++) {
      const child = frame.children.find((candidate) => candidate.fn.id === id);
      if (!child) {
        return frame;
      }
      frame = child;
    }
  }
  return frame;
}
