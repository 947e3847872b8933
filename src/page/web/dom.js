// Makes elements. Text from modules is only ever added as text nodes.

/** @typedef {Node | string | false | null | undefined} Child What is neither node nor text is left out. */

const NUMBER = new Intl.NumberFormat("en", { maximumFractionDigits: 2, signDisplay: "negative" });
const OPEN_NOTES = 3;

/** @type {(selector: string) => HTMLElement} */
const find = (selector) => document.querySelector(selector);

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${NUMBER.format(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @type {<T>(items: T[], value: (item: T) => number | undefined) => number} */
const total = (items, value) => items.reduce((sum, it) => sum + (value(it) ?? 0), 0);

/** @type {(tag: string, properties: object, ...children: Child[]) => HTMLElement} */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

/** @type {(main: Child, remark: Child) => HTMLElement} */
const withRemark = (main, remark) => element("div", {}, main, remark && element("small", {}, remark));

/**
 * A name that wraps between its parts, and so is never cut.
 * @type {(name: string) => HTMLElement}
 */
function wrapping(name) {
  const node = element("span", {});
  for (const part of name.split(/(?<=::|\/)/)) node.append(part, element("wbr", {}));
  return node;
}

/**
 * Those without a value are left out.
 * @type {(rows: [string, Child][]) => HTMLElement}
 */
function facts(rows) {
  const list = element("dl", {});
  for (const [name, value] of rows) {
    if (value) list.append(element("dt", {}, name), element("dd", {}, value));
  }
  return list;
}

/** @type {(figures: [number, Child][], notes: string[]) => void} */
function drawHeadline(figures, notes) {
  for (const [number, text] of figures) {
    find("#headline").append(element("div", {}, element("b", {}, NUMBER.format(number)), text));
  }
  const list = element("ul", {});
  for (const note of notes) list.append(element("li", {}, note));
  const folded = () => element("details", {}, element("summary", {}, counted(notes.length, "note")), list);
  if (notes.length) find("#notes").append(notes.length > OPEN_NOTES ? folded() : list);
}
