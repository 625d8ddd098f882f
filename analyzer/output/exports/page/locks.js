/* Who waited for which lock and who held it, as html_locks.c writes it. */
"use strict";

const LOCK_WORDS = { holder: "holder", nobody: "(nobody seen: mostly the time to wake up)" };
const CONDITION_WORDS = { holder: "signaller", nobody: "(nobody: timed out, or still waiting)" };

function lockWaitTime({ locks }) {
  return locks.reduce((sum, lock) => sum + lock.time, 0);
}

/* For the page's header. */
function lockFacts({ locks }) {
  const deadlocked = locks?.open.filter((wait) => wait.deadlock).length;
  return {
    ...locks && { "Waiting for locks": formatTime(lockWaitTime(locks)) },
    ...deadlocked && { Deadlocked: plural(deadlocked, "thread") },
  };
}

class LockTable extends Outline {
  constructor(app) {
    super(app, "Locks");
  }

  status() {
    return "A holder's time is what others waited while it had the lock." +
      (this.app.part.key === "working" ? " Idle threads count here." : "");
  }

  listColumns() {
    const place = ({ file, line }) =>
      element("div", "muted", file ? `${file.split("/").at(-1)}:${line}` : "");
    return [
      this.outlineColumn("Lock"),
      optionalColumn("Waited", "time", formatTime),
      shareColumn("time", "blocked", 3),
      optionalColumn("Waits", "waits", (waits) => (waits ? COUNT_FORMAT.format(waits) : "")),
      optionalColumn("Longest", "longest", formatTime, { dropOrder: 2 }),
      { title: "Line", width: 170, cell: place, dropOrder: 1 },
    ];
  }

  listGroups({ locks: { open, locks, conditions } }) {
    return [
      ...open.map((wait) => this.openWaitRows(wait)),
      ...locks.map((lock) => this.lockRows(lock, LOCK_WORDS)),
      ...locks.length > 0 ? [] : [[{ level: 0, text: "No thread had to wait for a lock." }]],
      ...conditions.map((condition) => this.lockRows(condition, CONDITION_WORDS)),
    ];
  }

  /* A site may be in a function that was not traced. */
  siteRow(role, site, more) {
    const fn = this.app.functionsByFullName.get(site.name);
    return { ...site, level: 1, role, fn, text: fn ? undefined : site.short, ...more };
  }

  lockRows({ name, kind, instances, gaveUp, unowned, waiters, holders, ...figures }, words) {
    const remark = [
      kind === "condition" ? "condition: idleness, not contention" : kind,
      instances > 1 && `${COUNT_FORMAT.format(instances)} of them`,
      gaveUp > 0 && `${COUNT_FORMAT.format(gaveUp)} timed out`,
    ].filter(Boolean).join(", ");
    const whole = figures.time;
    const nobody = { level: 1, role: words.holder, text: words.nobody, time: unowned, whole };
    return [
      { level: 0, text: name, remark, ...figures },
      ...waiters.map((site) => this.siteRow("waiter", site, { whole })),
      ...holders.map((site) => this.siteRow(words.holder, site, { whole })),
      ...unowned > whole / 100 ? [nobody] : [],
    ];
  }

  openWaitRows({ lock, deadlock, holders, ...site }) {
    const row = (role, party) => this.siteRow(role, party, { remark: `thread ${party.tid}` });
    return [
      { level: 0, text: lock, remark: deadlock ? "deadlock" : "still waiting at the end" },
      row("waiter", site),
      ...holders.map((holder) => row("holder", holder)),
    ];
  }
}

/* The locks that `fn` waited for, or kept others waiting for. */
function lockDetails(app, fn) {
  const roles = (app.part.locks?.locks ?? []).flatMap((lock) =>
    Object.entries({ waited: lock.waiters, held: lock.holders }).flatMap(([role, sites]) =>
      sites.filter((site) => site.name === fn.name).map(({ time }) => ({ lock, role, time }))));
  roles.sort(byFalling("time"));
  const entry = ({ lock, role, time }) =>
    button("entry", () => app.choose(fn, { tab: "locks" }),
      withAttributes(withBar(element("span", "name", lock.name), roles[0].time, { blocked: time }),
        { title: lock.name }),
      figure(formatTime(time)), figure(role, "muted"));
  return roles.length === 0 ? "" : element("section", "locks",
    element("h3", "", "Locks", muted("its waits, and others' while it held one")),
    ...shortList(roles, entry));
}
