// What the words of the pages mean.

/** @type {Record<string, Record<string, string>>} */
const GLOSSARY = {
  "Figures": {
    "saved": "IR instructions removed, less those added. Those of a branch include the blocks that it cuts off.",
    "cost": "What the search makes smaller: IR instructions, or on a target its estimate of machine instructions (size) or cycles (speed).",
    "cost saved": "The cost before less the cost after, by the target's cost table. It is an estimate, and a change may lower it without saving an IR instruction.",
    "machine saved": "Machine instructions that the back end no longer emits. They are counted for whole functions, where it judged the changes.",
    "taken back": "Changes that were proved, and undone because the machine code gained nothing by them.",
    "heat": "How often the change's block runs for each call of its function, by the profile or else by a guess. A group shows its hottest.",
    "unused": "Instructions that nothing read in the input. They go without a change.",
    "region": "The code around one value, which is searched and proved as a whole.",
    "out of budget": "Regions where a search or a proof was given up at its limit of work. They stay as they were; --effort max raises the limit.",
    "unmodelled": "An operation whose meaning peepsat does not know. No change looks through it.",
    "pattern": "Changes of one shape, whatever their names, types, flags and constants. Letters stand for values and C for any constant. A fold of blocks or memory goes by its name.",
  },
  "Origin: what found a change": {
    "rules": "Rewrite rules and analyses in the e-graph. Without a rule, an earlier instruction had the same value.",
    "synthesis": "A search for a cheaper expression that gives the same values on sample inputs. It uses no rule.",
    "flow": "A fold of phis, branches, blocks or a loop.",
    "memory": "A fold of addresses, loads or stores, or the reuse of a value that was computed before.",
    "lanes": "A search for the cheapest shuffles and operations that give those lanes of a vector that are read.",
    "amdgpu": "A fold of an AMDGPU intrinsic.",
  },
  "Evidence": {
    "proved": "On no input does the new code give another value, more poison or more undefined behaviour.",
    "proved-over-reals": "Equal as real numbers, which the fast-math flags allow. The bits may differ.",
    "axiom": "It has no proof. It rests on a statement in the vendor's manual, which is taken on trust.",
    "exhaustive": "Both sides were evaluated on all inputs at once, at their real widths.",
    "structure": "A plain check of the code's form settled it, such as that two instructions are the same.",
    "algebra": "Both sides were multiplied out to the same polynomial.",
    "z3": "The solver Z3 showed that there is no counterexample.",
    "pair": "The code before and after as the functions @src and @tgt, for peepsat verify or Alive2.",
  },
};

/** @type {(word: string) => string | undefined} */
const meaning = (word) => Object.values(GLOSSARY).find((it) => Object.hasOwn(it, word))?.[word];

/**
 * `text`, which shows the meaning of `word` under the pointer.
 * @type {(word: string, text?: string) => Child}
 */
const term = (word, text = word) => (meaning(word) ? element("abbr", { title: meaning(word) }, text) : text);

/** @type {(word: string) => HTMLElement} */
const explained = (word) => withRemark(word, meaning(word));

/** @type {() => HTMLElement[]} */
const glossary = () =>
  Object.entries(GLOSSARY).map(([title, words]) => element("section", {}, element("h2", {}, title), facts(Object.entries(words))));
