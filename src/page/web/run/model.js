// The functions and changes of a run, and their sums. Every figure in a list is a sum of `ENTRIES`.

/**
 * @typedef {object} Sizes
 * @property {string} model
 * @property {number} before
 * @property {number} after
 * @property {number} outOfBudget
 * @property {[number, number]} [machine] Machine instructions before and after.
 * @property {number} [diff] The index of the diff of its assembly.
 *
 * @typedef {Owner & Sizes} RunFunction
 *
 * @typedef {Change | { owner: RunFunction, saved: number, kind?: undefined }} Entry
 * A change, or what a function lost without one.
 *
 * @typedef {object} Group
 * @property {any} key
 * @property {Entry[]} entries
 * @property {number} changes
 * @property {number} saved
 * @property {number | undefined} cost
 * @property {number | undefined} heat
 * @property {Set<RunFunction>} owners Those with a change among `entries`.
 */

const [SUMMARY] = blocks("summary");
const MODULES = blocks("module");
/** @type {Map<string, RunFunction>} */
const FUNCTIONS = new Map();
/** @type {Entry[]} */
const ENTRIES = [];

for (const { file, project, functions } of MODULES) {
  for (const owner of functions) {
    Object.assign(owner, { file, project, label: owner.label ?? owner.name, place: `${file}:${owner.line}` });
    FUNCTIONS.set(owner.place, owner);
    const changes = changesOf(owner, owner.model, owner.changes);
    for (const change of changes) ENTRIES.push(change);
    const rest = owner.before - owner.after - total(changes, (it) => it.saved);
    if (rest) ENTRIES.push({ owner, saved: rest });
  }
}

/** @type {(entries: Entry[]) => Change[]} */
const changesIn = (entries) => entries.filter((it) => it.kind);

/** @type {(key: any) => Group} */
const emptyGroup = (key) => ({ key, entries: [], changes: 0, saved: 0, cost: undefined, heat: undefined, owners: new Set() });

/**
 * An entry joins the group of each of its `keys`. The groups of `always` are there even if empty.
 * @type {(entries: Entry[], keys: (entry: Entry) => any[], always?: any[]) => Group[]}
 */
function groups(entries, keys, always = []) {
  const all = new Map(always.map((key) => [key, emptyGroup(key)]));
  for (const entry of entries) {
    for (const key of keys(entry)) {
      const group = all.get(key) ?? all.set(key, emptyGroup(key)).get(key);
      group.entries.push(entry);
      group.saved += entry.saved;
      if (!entry.kind) continue;
      group.changes += 1;
      group.owners.add(entry.owner);
      if (entry.cost !== undefined) group.cost = rounded((group.cost ?? 0) + entry.cost);
      if (entry.heat !== undefined) group.heat = Math.max(group.heat ?? 0, entry.heat);
    }
  }
  return [...all.values()];
}

/** @type {(group: Group) => number | undefined} */
function machineSaved({ entries }) {
  const measured = [...new Set(entries.map((it) => it.owner.machine))].filter(Boolean);
  return measured.length ? total(measured, ([before, after]) => before - after) : undefined;
}

/** @type {(pattern: RegExp) => (entry: Entry) => boolean} */
function entryHolds(pattern) {
  const inChange = changeHolds(pattern);
  return (it) => (it.kind ? inChange(it) : holds([it.owner.project, it.owner.label, symbolText(it.owner)], pattern));
}

/** @type {Filter[]} */
const RUN_FILTERS = [
  {
    name: "project",
    choices: Object.keys(SUMMARY.projects),
    narrower: ["file", "function"],
    admits: (it, value) => it.owner.project === value,
  },
  { name: "file", narrower: ["function"], admits: (it, value) => it.owner.file === value },
  { name: "function", label: (place) => FUNCTIONS.get(place)?.label, admits: (it, value) => it.owner.place === value },
  { name: "rule", choices: distinct(KINDS.flatMap((it) => it.causes)), admits: (it, value) => it.kind?.causes.includes(value) },
  { name: "evidence", choices: evidenceChoices(), admits: (it, value) => it.kind && hasEvidence(it.kind, value) },
  { name: "origin", choices: distinct(KINDS.map((it) => it.found_by)), admits: (it, value) => it.kind?.found_by === value },
  { name: "pattern", admits: (it, value) => it.kind?.pattern === value },
];
