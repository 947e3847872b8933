// The plots under the list of projects.

const PLOT_ROWS = 10;
/** The most instructions that a change of each class saves. */
const SIZE_CLASSES = [[0, "none"], [1, "1"], [2, "2"], [4, "3 to 4"], [8, "5 to 8"], [Infinity, "more"]];

/** @typedef {[Child, number]} Bar */

/** @type {(bars: Bar[]) => Bar[]} */
const largest = (bars) => bars.sort((a, b) => Math.abs(b[1]) - Math.abs(a[1])).slice(0, PLOT_ROWS);

/** @type {(id: string, title: Child, bars: Bar[], unit?: string) => Child} */
function plot(id, title, bars, unit = "") {
  const longest = Math.max(...bars.map(([, value]) => Math.abs(value)), Number.MIN_VALUE);
  const grid = element("div", { className: "plot" });
  for (const [label, value] of bars) {
    const bar = element("div", { className: value < 0 ? "bar negative" : "bar" });
    bar.style.width = `${(100 * Math.abs(value)) / longest}%`;
    const number = element("span", { className: "number" }, NUMBER.format(value) + unit);
    grid.append(element("span", { className: "label" }, label), bar, number);
  }
  return bars.length > 0 && element("section", { id }, element("h2", {}, title), grid);
}

/**
 * Each counts a change once. That of the rules does so under its first rule.
 * @type {(changes: Change[]) => Child[]}
 */
function plotsOfChanges(changes) {
  /** @type {(key: (change: Change) => string, label: (key: string) => Child) => Bar[]} */
  const count = (key, label) => largest(Array.from(Map.groupBy(changes, key), ([name, it]) => [name, it.length]))
    .map(([name, number]) => [label(name), number]);
  const bySize = Map.groupBy(changes, (it) => SIZE_CLASSES.findIndex(([limit]) => it.saved <= limit));
  return [
    plot("origins", "Changes by what found them", count((it) => it.kind.found_by, (origin) => link({ view: "changes", origin }, term(origin)))),
    plot("rules", "Changes by first rule", count((it) => it.kind.causes[0], (rule) => link({ view: "changes", rule }, rule))),
    plot("gains", "Changes by IR instructions saved", SIZE_CLASSES.map(([, label], at) => [label, bySize.get(at)?.length ?? 0])),
  ];
}

/** @type {() => Child[]} */
function plotsOfEffort() {
  const [seconds] = blocks("seconds");
  const unmodelled = plot("unmodelled", term("unmodelled", "Unmodelled operations"), largest(Object.entries(SUMMARY.totals.unmodelled)));
  if (!seconds) {
    const byProject = Object.entries(SUMMARY.projects).map(([name, it]) => [name, it.totals.regions]);
    return [
      plot("time", term("region", "Regions searched, by project"), largest(byProject)),
      plot("slowest", term("region", "Regions searched, by module"), largest(MODULES.map((it) => [it.file, it.regions]))),
      unmodelled,
    ];
  }
  const steps = { read: "reading", search: "search and proofs", cache: "cache hits", write: "writing" };
  const byStep = Object.entries(steps).map(([step, label]) => [label, total(seconds, (it) => it[step])]);
  const byModule = MODULES.map((it, at) => [it.file, total(Object.values(seconds[at]), Number)]);
  return [plot("time", "Where the time goes", byStep, " s"), plot("slowest", "Slowest modules", largest(byModule), " s"), unmodelled];
}

/**
 * The time of a search belongs to no change, so it is shown only for the whole run.
 * @type {(entries: Entry[]) => HTMLElement}
 */
function plots(entries) {
  const changes = changesIn(entries);
  const parts = [...(changes.length ? plotsOfChanges(changes) : []), ...(entries.length === ENTRIES.length ? plotsOfEffort() : [])];
  return element("div", { className: "plots" }, ...parts);
}
