// Shows code: two sides of a change, a diff of assembly, and text to copy.

/** @type {(...children: Child[]) => HTMLElement} */
const sides = (...children) => element("div", { className: "sides" }, ...children);

/** @type {(tag: "del" | "ins" | "same", text: string) => HTMLElement} */
const codeLine = (tag, text) => (tag === "same" ? element("span", { className: tag }, text) : element(tag, {}, text));

/** @type {(title: string, lines: HTMLElement[]) => HTMLElement} */
function side(title, lines) {
  const code = element("pre", {}, !lines.length && element("span", { className: "faint" }, "nothing"));
  for (const line of lines) code.append(line);
  return element("div", {}, element("h3", {}, title), code);
}

/**
 * A line counts as unchanged only as often as the other side has it.
 * @type {(before: string, after: string, what?: string) => HTMLElement}
 */
function beforeAndAfter(before, after, what = "") {
  const [old, now] = [before, after].map((text) => text.split("\n").filter(Boolean));
  /** @type {(own: string[], others: string[], tag: "del" | "ins") => HTMLElement[]} */
  const marked = (own, others, tag) => {
    const unmatched = Map.groupBy(others, (it) => it);
    return own.map((line) => codeLine(unmatched.get(line)?.pop() ? "same" : tag, line));
  };
  return sides(side(`${what}before`, marked(old, now, "del")), side(`${what}after`, marked(now, old, "ins")));
}

/**
 * The hunks of a unified diff.
 * @type {(diff: string) => HTMLElement}
 */
function assemblyDiff(diff) {
  if (!diff) return element("p", { className: "faint" }, "The machine code is the same before and after.");
  const tags = { "-": "del", "+": "ins" };
  const lines = diff.split("\n").filter(Boolean).slice(1);
  const drawn = lines.map((it) => codeLine(tags[it[0]] ?? "same", it[0] === "@" ? "\u22ee" : it));
  return Object.assign(side("machine code: \u2212 before, + after", drawn), { className: "machine" });
}

/** @type {(title: Child, text: string | undefined) => Child} */
function copyable(title, text) {
  if (!text) return null;
  const code = element("pre", {}, text);
  const button = element("button", { className: "copy" }, "Copy");
  button.onclick = async () => {
    // A page that came over plain HTTP may not write to the clipboard, but the user may.
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected: press Ctrl-C";
    }
  };
  return element("div", { className: "copyable" }, element("h3", {}, title, button), code);
}
