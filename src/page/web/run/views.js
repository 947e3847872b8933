// The lists of a run: from projects down to changes, and across them by pattern and rule.

const BY_GAIN = ["saved", "cost saved"];
const SAVED = [figure("saved", (it) => it.saved), figure("cost saved", (it) => it.cost)];
const CHANGES = figure("changes", (it) => it.changes);
const MACHINE_SAVED = figure("machine saved", machineSaved);
const HEAT = { ...figure("heat", (it) => it.heat, false), cell: (it) => it.heat !== undefined && heatText(it.heat) };
/** @type {Map<string, any>} */
const FILE_TO_MODULE = new Map(MODULES.map((it) => [it.file, it]));

/** @type {(instructions: (group: Group) => number) => Column[]} */
const shareOf = (instructions) => [
  figure("instructions", instructions),
  ...SAVED,
  figure("saved %", (it) => (100 * it.saved) / (instructions(it) || 1), false),
  MACHINE_SAVED,
];

/** @type {(entries: Entry[]) => string} */
function sumText(entries) {
  const changes = changesIn(entries);
  const [saved, all] = [changes, entries].map((part) => total(part, (it) => it.saved));
  // Release 0.1.0 did not count all that a change removed.
  const cause = SUMMARY.totals.unused >= all - saved ? "that were unused in the input" : "that no change lists";
  const rest = all === saved ? "" : `, and ${NUMBER.format(all - saved)} more went ${cause}`;
  return `${counted(changes.length, "change")} saved ${counted(saved, "IR instruction")}${rest}.`;
}

/** @type {(owner: RunFunction) => Promise<HTMLElement>} */
const machineCode = async (owner) => assemblyDiff((await detailAt(owner.diff)).diff);

/** @type {(state: State) => Promise<Child>} */
async function functionPanel(state) {
  const owner = FUNCTIONS.get(state.function);
  if (!owner) return null;
  const known = facts([
    ["symbol", symbolText(owner)],
    ["IR instructions", `${NUMBER.format(owner.before)} \u2192 ${NUMBER.format(owner.after)}`],
    ["machine instructions", owner.machine?.map(NUMBER.format).join(" \u2192 ")],
    ["out of budget", owner.outOfBudget > 0 && withRemark(NUMBER.format(owner.outOfBudget), meaning("out of budget"))],
  ]);
  const title = element("h2", {}, wrapping(owner.label));
  return element("section", { className: "panel" }, title, known, owner.machine && await machineCode(owner));
}

/** @type {(change: Change) => Promise<Child[]>} */
async function changeInRun(change) {
  const { owner, kind } = change;
  const everywhere = Object.fromEntries([...RUN_FILTERS.map((it) => it.name), "q"].map((name) => [name, ""]));
  const parts = await changeDetail(change, [
    ["pattern", link({ ...everywhere, view: "changes", pattern: kind.pattern }, kind.pattern)],
    ["see also", link({ ...everywhere, view: "changes", function: owner.place }, "all changes of this function")],
  ]);
  if (!owner.machine || currentState().function) return parts;
  const title = element("summary", {}, `Machine code of the whole function: ${owner.machine.join(" \u2192 ")} instructions`);
  return [...parts, element("details", {}, title, await machineCode(owner))];
}

/** @type {(group: Group) => Promise<Child[]>} */
async function patternDetail({ key, entries, changes }) {
  const best = entries.reduce((a, b) => (b.saved > a.saved ? b : a));
  const all = link({ view: "changes", pattern: key }, `List ${counted(changes, "change")} of this pattern`);
  return [element("p", {}, all, changes > 1 && ". This one saves most:"), ...(await changeDetail(best))];
}

/** @type {View[]} */
const RUN_VIEWS = [
  {
    name: "projects",
    rows: (entries) => groups(entries, (it) => [it.owner.project], entries.length === ENTRIES.length ? Object.keys(SUMMARY.projects) : []),
    columns: [
      { title: "project", value: (it) => it.key },
      figure("modules", (it) => SUMMARY.projects[it.key].modules),
      figure("functions", (it) => SUMMARY.projects[it.key].functions),
      figure("changed", (it) => it.owners.size),
      CHANGES,
      ...shareOf((it) => SUMMARY.projects[it.key].totals.instructions_before),
      figure("taken back", (it) => SUMMARY.projects[it.key].totals.refused || undefined),
      figure("out of budget", (it) => SUMMARY.projects[it.key].totals.out_of_budget),
    ],
    leadsTo: (it) => ({ view: "files", project: it.key }),
    below: plots,
  },
  {
    name: "files",
    rows: (entries) => groups(entries, (it) => [it.owner.file]),
    columns: [
      { title: "file", value: (it) => it.key, cell: (it) => wrapping(it.key) },
      figure("functions changed", (it) => it.owners.size),
      CHANGES,
      ...shareOf((it) => FILE_TO_MODULE.get(it.key).instructions),
    ],
    leadsTo: (it) => ({ view: "functions", file: it.key }),
  },
  {
    name: "functions",
    rows: (entries) => groups(entries, (it) => [it.owner]),
    key: (it) => it.key.place,
    columns: [
      { title: "function", value: (it) => it.key.label, cell: (it) => ownerCell(it.key) },
      CHANGES,
      ...shareOf((it) => it.key.before),
      HEAT,
    ],
    leadsTo: (it) => ({ view: "changes", function: it.key.place }),
  },
  {
    name: "changes",
    rows: changesIn,
    key: (it) => `${it.owner.place}:${it.index + 1}`,
    columns: [
      { title: "function", value: (it) => it.owner.label, cell: (it) => ownerCell(it.owner), fixedBy: "function" },
      { title: "value", value: (it) => it.root },
      { title: "source", value: (it) => it.source, cell: (it) => it.source && wrapping(it.source) },
      { title: "rule", value: (it) => it.kind.chain, cell: (it) => chainCell(it.kind) },
      { title: "evidence", value: (it) => it.kind.evidence, cell: (it) => evidenceCell(it.kind) },
      ...SAVED,
      HEAT,
    ],
    detail: changeInRun,
    above: functionPanel,
  },
  {
    name: "patterns",
    rows: (entries) => groups(changesIn(entries), (it) => [it.kind.pattern]),
    columns: [
      { title: "pattern", value: (it) => it.key, cell: (it) => withRemark(element("code", {}, it.key), RULE_TEXTS.get(it.key)) },
      CHANGES,
      figure("functions", (it) => it.owners.size, false),
      figure("projects", (it) => new Set(Array.from(it.owners, (owner) => owner.project)).size, false),
      ...SAVED,
      HEAT,
    ],
    detail: patternDetail,
  },
  {
    name: "rules",
    rows: (entries) => groups(changesIn(entries), (it) => it.kind.causes),
    columns: [
      { title: "rule", value: (it) => it.key },
      { title: "what it does", value: (it) => causeText(it.key), cell: (it) => causeCell(it.key) },
      ...[CHANGES, ...SAVED].map((it) => ({ ...it, isSummed: false })),
    ],
    caption: (entries) => `${sumText(entries)} A change counts under each of its rules, so these rows have no total.`,
    leadsTo: (it) => ({ view: "changes", rule: it.key }),
  },
].map((view) => ({ key: (it) => it.key, ranking: BY_GAIN, caption: sumText, ...view }));
