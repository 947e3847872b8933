// Finds the items that hold every word of a search.

/**
 * A word, or several in quotes, matches in any case.
 * @type {(query: string) => RegExp[]}
 */
function patternsOf(query) {
  const words = Array.from(query.matchAll(/"([^"]+)"(?!\S)|\S+/g), (it) => it[1] ?? it[0]);
  return words.map((word) => new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i"));
}

/**
 * Whether some text or number in `value` matches. The names of fields do not count.
 * @type {(value: unknown, pattern: RegExp) => boolean}
 */
function holds(value, pattern) {
  if (typeof value !== "object") return value !== undefined && pattern.test(String(value));
  for (const key in value) {
    if (holds(value[key], pattern)) return true;
  }
  return false;
}

/**
 * `holds` for the texts of something that many items share, which are made and searched once.
 * @type {<T>(texts: (shared: T) => unknown, pattern: RegExp) => (shared: T) => boolean}
 */
function holdsOnce(texts, pattern) {
  const answers = new Map();
  return (shared) => {
    if (!answers.has(shared)) answers.set(shared, holds(texts(shared), pattern));
    return answers.get(shared);
  };
}

/** @type {<T>(items: T[], query: string | undefined, test: (pattern: RegExp) => (item: T) => boolean) => Promise<T[]>} */
async function search(items, query, test) {
  const patterns = patternsOf(query ?? "");
  if (patterns.length) await loadAllDetails();
  return patterns.reduce((left, pattern) => left.filter(test(pattern)), items);
}
