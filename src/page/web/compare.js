// The page of a comparison: what got better and worse from run A to run B.

/**
 * @typedef {object} Sides
 * @property {[number, number]} saved By each run's own cost model.
 * @property {string} rules Those that came and went.
 * @property {[Change[], Change[]]} only The changes that the other run did not make.
 * @property {number} gain
 *
 * @typedef {Owner & Sides} Difference
 */

const [COMPARISON] = blocks("comparison");
/** @type {Difference[]} */
const DIFFERENCES = blocks("difference").map((it) => {
  const saved = it.saved.map(rounded);
  Object.assign(it, { label: it.label ?? it.name, place: `${it.file}:${it.line}`, gain: it.saved[1] - it.saved[0] });
  return Object.assign(it, { saved, only: it.changes.map((rows, side) => changesOf(it, it.models[side], rows)) });
});

/** @type {(differences: Difference[], sign: number) => Difference[]} */
const towards = (differences, sign) => differences.filter((it) => sign * it.gain > 0);

/** @type {(differences: Difference[]) => string} */
const tallyText = (differences) =>
  `${counted(towards(differences, 1).length, "function")} got better in B, and ${NUMBER.format(towards(differences, -1).length)} worse.`;

/** @type {(difference: Difference) => Promise<Child[]>} */
async function differenceDetail(difference) {
  /** @type {(change: Change, isOpen: boolean) => Promise<HTMLElement>} */
  const folded = async (change, isOpen) => {
    const title = element("summary", {}, `${change.root}: ${change.kind.chain}, saved ${change.cost ?? change.saved}`);
    return element("details", { open: isOpen }, title, ...(await changeDetail(change)));
  };
  const parts = difference.only.map(async (changes, side) => {
    const part = element("section", {}, element("h2", {}, `Only in ${"AB"[side]}: ${counted(changes.length, "change")}`));
    const ranked = changes.toSorted((a, b) => (b.cost ?? b.saved) - (a.cost ?? a.saved));
    for (const it of await Promise.all(ranked.map((change, at) => folded(change, at === 0)))) part.append(it);
    return part;
  });
  return Promise.all(parts);
}

/** @type {(name: string, sign: number, title: string) => View} */
const functionsView = (name, sign, title) => ({
  name,
  rows: (differences) => towards(differences, sign),
  key: (it) => it.place,
  columns: [
    { title: "function", value: (it) => it.label, cell: ownerCell },
    { title: "rules that came and went", value: (it) => it.rules },
    figure("A saved", (it) => it.saved[0]),
    figure("B saved", (it) => it.saved[1]),
    figure(title, (it) => rounded(sign * it.gain)),
  ],
  ranking: [title],
  caption: (differences) => `${tallyText(differences)} Savings are in ${COMPARISON.unit}.`,
  detail: differenceDetail,
});

/** @type {(name: string, title: string, counts: object, text: (name: string) => HTMLElement) => View} */
const countsView = (name, title, counts, text) => ({
  name,
  rows: () => Object.entries(counts).filter(([, [a, b]]) => a !== b).sort(([, x], [, y]) => Math.abs(y[1] - y[0]) - Math.abs(x[1] - x[0])),
  key: ([key]) => key,
  columns: [
    { title, value: ([key]) => key },
    { title: "meaning", value: ([key]) => text(key).textContent, cell: ([key]) => text(key) },
    figure("changes in A", ([, [a]]) => a, false),
    figure("in B", ([, [, b]]) => b, false),
    figure("B \u2212 A", ([, [a, b]]) => b - a, false),
  ],
  isWhole: true,
  caption: () => "Those whose counts differ, over all functions that both runs have.",
  leadsTo: ([key]) => ({ view: counts[key][1] > counts[key][0] ? "better" : "worse", q: "", project: "", rule: "", evidence: "", [title]: key }),
});

/** @type {View} */
const PROJECTS_VIEW = {
  name: "projects",
  rows: (differences) => Array.from(Map.groupBy(differences, (it) => it.project), ([name, own]) => ({ name, own })),
  key: (it) => it.name,
  columns: [
    { title: "project", value: (it) => it.name },
    figure("better", (it) => towards(it.own, 1).length),
    figure("worse", (it) => towards(it.own, -1).length),
    figure("gained", (it) => rounded(total(towards(it.own, 1), (one) => one.gain))),
    figure("lost", (it) => rounded(-total(towards(it.own, -1), (one) => one.gain))),
    figure("net gain", (it) => rounded(total(it.own, (one) => one.gain))),
    figure("left in A", (it) => COMPARISON.projects[it.name].instructions[0]),
    figure("left in B", (it) => COMPARISON.projects[it.name].instructions[1]),
  ],
  ranking: ["net gain"],
  caption: (differences) => `${tallyText(differences)} Gains are in ${COMPARISON.unit}; what is left, in IR instructions.`,
  leadsTo: (it) => ({ view: towards(it.own, 1).length ? "better" : "worse", project: it.name }),
};

/** @type {(difference: Difference, test: (change: Change) => boolean) => boolean} */
const differsBy = (difference, test) => difference.only.some((changes) => changes.some(test));

/** @type {(pattern: RegExp) => (difference: Difference) => boolean} */
function differenceHolds(pattern) {
  const inChange = changeHolds(pattern);
  return (it) => holds([it.project, it.label, symbolText(it), it.rules], pattern) || differsBy(it, inChange);
}

const TALLIES = Object.values(COMPARISON.projects);
const [LEFT_IN_A, LEFT_IN_B] = [0, 1].map((side) => total(TALLIES, (it) => it.instructions[side]));
drawHeadline(
  [
    [total(TALLIES, (it) => it.functions), "functions in both runs"],
    [towards(DIFFERENCES, 1).length, "got better in B"],
    [towards(DIFFERENCES, -1).length, "got worse in B"],
    [Math.abs(LEFT_IN_A - LEFT_IN_B), `${LEFT_IN_B > LEFT_IN_A ? "more" : "fewer"} IR instructions in B: ${NUMBER.format(LEFT_IN_A)} \u2192 ${NUMBER.format(LEFT_IN_B)}`],
  ],
  [`A is ${COMPARISON.names[0]}, and B is ${COMPARISON.names[1]}.`, ...COMPARISON.notes],
);
await start({
  items: DIFFERENCES,
  holds: differenceHolds,
  filters: [
    { name: "project", choices: distinct(DIFFERENCES.map((it) => it.project)), admits: (it, value) => it.project === value },
    { name: "rule", choices: distinct(KINDS.flatMap((it) => it.causes)), admits: (it, value) => differsBy(it, ({ kind }) => kind.causes.includes(value)) },
    { name: "evidence", choices: evidenceChoices(), admits: (it, value) => differsBy(it, ({ kind }) => hasEvidence(kind, value)) },
  ],
  views: [
    PROJECTS_VIEW,
    functionsView("better", 1, "gained"),
    functionsView("worse", -1, "lost"),
    countsView("rules", "rule", COMPARISON.rules, causeCell),
    countsView("verdicts", "evidence", COMPARISON.verdicts, (it) => element("span", {}, meaning(it))),
  ],
});
