// The page of a discovery session: each find, with all that a pull request needs.

/**
 * @typedef {object} Find
 * @property {number} rank
 * @property {string} name
 * @property {string} rule
 * @property {string} family
 * @property {string[]} status Whether LLVM has it, and where it gains.
 * @property {string[]} objections
 * @property {boolean} hasPatch
 * @property {Map<string, number>} hits By project.
 * @property {number} saved
 * @property {number | null} machineSaved
 * @property {number | null} effect
 * @property {number} detail The index of its entry of catalog.json.
 */

GLOSSARY.Finds = {
  "new": "opt -O3 leaves the example larger than the rule does.",
  "known": "opt -O3 already does as well on the example.",
  "unchecked": "opt has not yet been run on the example.",
  "canonical": "It saves IR instructions, so it suits every target.",
  "target-specific": "It saves only machine instructions.",
  "objections": "What a reviewer of a pull request would hold against it.",
  "rank": "Its place in the catalogue.",
  "hits": "How often the pattern occurs in the corpus.",
  "saved per hit": "IR instructions that the rule saves on its example.",
  "machine saved per hit": "Machine instructions that it saves there, by llc.",
  "effect": "Machine instructions saved in the functions where it occurs, after opt -O3 and llc.",
};

/** @type {Find[]} */
const FINDS = blocks("find").map((it, at) => ({
  ...it,
  objections: [...it.objections, ...(it.effect < 0 ? ["more machine code in the corpus"] : [])],
  rank: at + 1,
  hits: new Map(Object.entries(it.projectToHits)),
  status: [it.isNew === null ? "unchecked" : it.isNew ? "new" : "known", it.isCanonical ? "canonical" : "target-specific"],
}));

/** @type {(find: Find) => number} */
const hitsOf = ({ hits }) => total([...hits.values()], Number);

/** @type {(place: Detail) => string} */
const placeText = (it) => `@${it.function} at ${it.file}${it.line ? `:${it.line}` : ""}${it.source ? ` (${it.source})` : ""}`;

/** @type {(place: Detail, more?: string) => HTMLElement} */
const placeItem = (place, more = "") => element("li", {}, withRemark(wrapping(place.label ?? place.function), placeText(place) + more));

/** @type {(entry: Detail, find: Find) => HTMLElement} */
function findFacts(entry, { status, objections }) {
  const { novelty, effect } = entry;
  const warning = (/** @type {string} */ text) => element("span", { className: "warning" }, text);
  return facts([
    ["status", withRemark(status[0] + (novelty ? ` to LLVM ${novelty.llvm_version}` : ""), meaning(status[0]))],
    ["scope", explained(status[1])],
    ["objections", objections.length > 0 && warning(objections.join("; "))],
    ["warning", novelty?.is_undone && warning("InstCombine turns @tgt back into @src, so adding the fold there would loop.")],
    ["proved at widths", entry.proved_widths || "those of the example"],
    ["open at widths", entry.open_widths && withRemark(entry.open_widths, "The proof was given up there, and no counterexample is known.")],
    ["general proof", entry.proof_verdict],
    ["guard", entry.guard_note],
    ["variants", entry.variants.join(", ")],
    ["must have one use", entry.one_use.join(", ")],
    ["flags that survive", entry.flags.join(", ")],
    ["patch fires at", effect && counted(effect.occurrences, "occurrence")],
    ["effect", effect?.functions.length > 0 && withRemark(
      `${NUMBER.format(effect.ir_saved)} IR and ${NUMBER.format(effect.machine_saved)} machine instructions saved`,
      `After opt -O3 and llc. ${effect.regressions} of ${counted(effect.functions.length, "function")} got longer.`)],
  ]);
}

/** @type {(entry: Detail, find: Find) => HTMLElement} */
function occurrences({ places, effect }, find) {
  const counts = Array.from(find.hits, ([project, hits]) => `${project}: ${NUMBER.format(hits)}`).join(", ");
  const part = places.length < hitsOf(find) ? `. Listed: ${NUMBER.format(places.length)}.` : "";
  const savings = (effect?.functions ?? []).map((it) => placeItem(it, `: saved ${it.ir_saved} IR, ${it.machine_saved} machine`));
  return element("div", { className: "places" },
    element("h3", {}, "occurrences"),
    counts ? counts + part : "None were found.",
    element("ul", {}, ...places.map((it) => placeItem(it))),
    savings.length > 0 && element("details", {}, element("summary", {}, "Effect by function"), element("ul", {}, ...savings)));
}

/** @type {(machine: Detail, at: number) => HTMLElement} */
function assembly({ llc_flags, instructions_saved, source, target }, at) {
  const title = element("summary", {}, `${["llc", ...llc_flags].join(" ")}: ${counted(instructions_saved, "machine instruction")} saved`);
  return element("details", { className: "assembly", open: at === 0 }, title, beforeAndAfter(source, target, "machine code "));
}

/** @type {(find: Find) => Promise<Child[]>} */
async function findDetail(find) {
  const entry = await detailAt(find.detail);
  const machines = [entry.machine, ...entry.assembly].filter(Boolean);
  const patch = copyable("patch for InstCombine", entry.patch) ?? element("p", { className: "faint" }, "There is no C++ patch for this rule.");
  return [
    sides(element("div", {}, copyable("rule", entry.rule), findFacts(entry, find)), patch),
    sides(copyable("example", entry.example), copyable("proof, for Alive2", entry.proof)),
    ...machines.map(assembly),
    sides(occurrences(entry, find), copyable("lit test", entry.test)),
  ];
}

/** @type {(pattern: RegExp) => (find: Find) => boolean} */
const findHolds = (pattern) => (find) => {
  const entry = loadedDetail(find.detail);
  return holds([find.status, find.objections, [...find.hits.keys()], entry, entry.places.map(placeText)], pattern);
};

/** @type {(finds: Find[]) => Find[]} */
const newAmong = (finds) => finds.filter((it) => it.status[0] === "new");

/** @type {(finds: Find[]) => string[]} */
const projectsOf = (finds) => distinct(finds.flatMap((it) => [...it.hits.keys()]));

/** @type {(finds: Find[]) => string} */
const findsText = (finds) => `${counted(finds.length, "proved rule")}, ${NUMBER.format(newAmong(finds).length)} of them new to LLVM.`;

/** @type {View[]} */
const SESSION_VIEWS = [
  {
    name: "finds",
    rows: (finds) => finds,
    key: (it) => it.name,
    columns: [
      { title: "find", value: (it) => it.name, cell: (it) => withRemark(it.name, element("code", {}, it.rule.replace(`(rule ${it.name}`, "(rule"))) },
      { title: "status", value: (it) => it.status.join(), cell: ({ status }) => element("span", {}, term(status[0]), ", ", term(status[1])) },
      { title: "objections", value: (it) => it.objections.join("; ") },
      { title: "patch", value: (it) => (it.hasPatch ? "C++" : "") },
      figure("rank", (it) => it.rank, false),
      figure("projects", (it) => it.hits.size, false),
      figure("hits", hitsOf),
      figure("saved per hit", (it) => it.saved, false),
      figure("machine saved per hit", (it) => it.machineSaved, false),
      figure("effect", (it) => it.effect),
    ],
    caption: findsText,
    detail: findDetail,
  },
  {
    name: "projects",
    rows: (finds) => projectsOf(finds).map((name) => ({ name, own: finds.filter((it) => it.hits.has(name)) })),
    key: (it) => it.name,
    columns: [
      { title: "project", value: (it) => it.name },
      figure("finds", (it) => it.own.length, false),
      figure("new", (it) => newAmong(it.own).length, false),
      figure("hits", (it) => total(it.own, (find) => find.hits.get(it.name))),
    ],
    ranking: ["hits"],
    caption: findsText,
    leadsTo: (it) => ({ view: "", project: it.name }),
  },
];

drawHeadline(
  [
    [FINDS.length, "proved rules"],
    [newAmong(FINDS).length, term("new", "new to LLVM")],
    [FINDS.filter((it) => it.hasPatch).length, "with a patch"],
    [total(FINDS, hitsOf), `hits in ${counted(projectsOf(FINDS).length, "project")}`],
  ],
  [],
);
await start({
  items: FINDS,
  holds: findHolds,
  filters: [
    { name: "project", choices: projectsOf(FINDS), admits: (it, value) => it.hits.has(value) },
    { name: "family", choices: distinct(FINDS.map((it) => it.family)), admits: (it, value) => it.family === value },
    { name: "status", choices: distinct(FINDS.flatMap((it) => it.status)), admits: (it, value) => it.status.includes(value) },
    { name: "objection", choices: distinct(["none", ...FINDS.flatMap((it) => it.objections)]), admits: (it, value) => (it.objections.length ? it.objections.includes(value) : value === "none") },
  ],
  views: SESSION_VIEWS,
});
