// One change, as a run and a comparison show it.

/**
 * @typedef {object} Kind What changes of one pattern, rule chain and evidence share.
 * @property {string} pattern
 * @property {string[]} rules
 * @property {string} found_by
 * @property {string} verdict
 * @property {string} proved_by
 * @property {string} chain The rules, and what found them, as a list shows them.
 * @property {string} evidence
 * @property {string[]} causes Each rule once, or else what found it.
 *
 * @typedef {object} Owner A function.
 * @property {string} name Its symbol.
 * @property {string} label Its name in the source language.
 * @property {string} file
 * @property {string} project
 * @property {number} line
 * @property {string} place `file:line`, which names it in the address.
 *
 * @typedef {object} Change
 * @property {Owner} owner
 * @property {Kind} kind
 * @property {string} model The name of its cost model.
 * @property {string} root
 * @property {string | null} source
 * @property {number} saved
 * @property {number} costBefore
 * @property {number} costAfter
 * @property {number | undefined} cost What it saves, unless that is `saved`.
 * @property {number | undefined} heat
 * @property {number} detail The index of its code.
 * @property {number} index Among those of its function.
 */

// Every other field of a detail is shown under its own name.
const SHOWN_APART = ["before", "after", "pair"];

const [{ kinds: KINDS, ruleTexts }] = blocks("kinds");
/** @type {Map<string, string>} */
const RULE_TEXTS = new Map(Object.entries(ruleTexts));

for (const kind of KINDS) {
  const origin = kind.found_by !== "rules" || !kind.rules.length ? `(${kind.found_by})` : "";
  kind.chain = `${kind.rules.join(" \u2192 ")} ${origin}`.trim();
  kind.evidence = kind.proved_by === "none" ? kind.verdict : `${kind.verdict}: ${kind.proved_by}`;
  kind.causes = kind.rules.length ? [...new Set(kind.rules)] : [origin];
}

/**
 * Hundredths and thousandths of a cost only break ties.
 * @type {(cost: number) => number}
 */
const rounded = (cost) => Math.round(10 * cost) / 10;

/** @type {(owner: Owner, model: string, rows: any[][]) => Change[]} */
const changesOf = (owner, model, rows) => rows.map(([kind, root, source, saved, before, after, heat, detail], index) => {
  const [costBefore, costAfter] = [before, after].map(model === "ir" ? Math.floor : rounded);
  const cost = model === "ir" ? undefined : rounded(costBefore - costAfter);
  return { owner, kind: KINDS[kind], model, root, source, saved, costBefore, costAfter, cost, heat: heat ?? undefined, detail, index };
});

/** @type {(change: Change) => string} */
function costText({ costBefore, costAfter, model }) {
  const unit = model === "ir" ? "IR instructions" : `${/\bspeed\b/.test(model) ? "cycles" : "machine instructions"} (${model})`;
  return `${costBefore} \u2192 ${costAfter} ${unit}`;
}

/** @type {(heat: number) => string} */
const heatText = (heat) => (heat < 1 ? String(Number(heat.toPrecision(2))) : NUMBER.format(heat));

/** @type {(owner: Owner) => string} */
const symbolText = ({ name, place }) => `@${name} at ${place}`;

/** @type {(owner: Owner) => HTMLElement} */
const ownerCell = (owner) => withRemark(wrapping(owner.label), wrapping(owner.place));

/** @type {(cause: string) => string} */
const causeText = (cause) => RULE_TEXTS.get(cause) ?? meaning(cause.replace(/^\((.*)\)$/, "$1")) ?? "";

/** @type {(cause: string) => HTMLElement} */
const causeCell = (cause) => element(causeText(cause).startsWith("(") ? "code" : "span", {}, causeText(cause));

/** @type {(kind: Kind) => HTMLElement} */
function chainCell({ chain, found_by }) {
  const origin = `(${found_by})`;
  return element("span", {}, chain.replace(origin, ""), chain.endsWith(origin) && term(found_by, origin));
}

/** @type {(kind: Kind) => Child} */
const evidenceCell = ({ evidence, verdict, proved_by }) => term(verdict === "proved" ? proved_by : verdict, evidence);

/** @type {(kind: Kind, value: string) => boolean} */
const hasEvidence = ({ verdict, evidence }, value) => value === verdict || value === evidence;

/** @type {() => string[]} */
const evidenceChoices = () => distinct(KINDS.flatMap((it) => [it.verdict, it.evidence]));

/**
 * All that the page prints of a change and its function is searched, but for the glossary.
 * @type {(pattern: RegExp) => (change: Change) => boolean}
 */
function changeHolds(pattern) {
  const inOwner = holdsOnce((it) => [it.project, it.label, symbolText(it), it.diff >= 0 ? loadedDetail(it.diff) : ""], pattern);
  const inKind = holdsOnce((it) => [it.pattern, it.chain, it.evidence, it.found_by, it.rules.map((rule) => RULE_TEXTS.get(rule))], pattern);
  return (it) =>
    inOwner(it.owner) || inKind(it.kind) || holds(loadedDetail(it.detail), pattern)
    || pattern.test(`${it.root} at ${it.source ?? ""}`) || pattern.test(costText(it));
}

/** @type {(change: Change, more?: [string, Child][]) => Promise<Child[]>} */
async function changeDetail(change, more = []) {
  const { kind, owner, heat } = change;
  const detail = await detailAt(change.detail);
  const others = Object.entries(detail).filter(([name]) => !SHOWN_APART.includes(name));
  const rules = [...new Set(kind.rules)].map((rule) => withRemark(rule, causeText(rule) && causeCell(rule)));
  const known = facts([
    ["function", withRemark(wrapping(owner.label), symbolText(owner))],
    ["source", change.source ?? "unknown: the module has no debug information for it"],
    ["saved", counted(change.saved, "IR instruction")],
    ["cost", withRemark(costText(change), change.model !== "ir" && "An estimate, by the target's cost table.")],
    ["heat", heat !== undefined && withRemark(heatText(heat), meaning("heat"))],
    ["found by", explained(kind.found_by)],
    ["rules", rules.length > 0 && element("div", {}, ...rules)],
    ["verdict", explained(kind.verdict)],
    ["proved by", kind.proved_by !== "none" && explained(kind.proved_by)],
    ...others.map(([name, value]) => [name.replaceAll("_", " "), value]),
    ...more,
  ]);
  const advice = kind.verdict === "axiom"
    ? "There is no pair, since this change has no proof."
    : "This change has no pair of its own. Run peepsat verify on the module and its output.";
  const pair = copyable(term("pair", "@src and @tgt"), detail.pair) ?? element("p", { className: "faint" }, advice);
  return [beforeAndAfter(detail.before ?? "", detail.after ?? ""), sides(known, pair)];
}
