// The list of changes. Only one page of it is in the document, however many there are.

const PAGE_ROWS = 50;
// Every other field of a change is shown as evidence, under its own name.
const SHOWN_APART = ["root", "source", "before", "after", "result", "rules", "cost_before", "cost_after"];
const COLUMNS = [
  { key: "file", title: "file", width: 17 },
  { key: "name", title: "function", width: 23 },
  { key: "source", title: "source", width: 13 },
  { key: "rules", title: "rules", width: 23 },
  { key: "evidence", title: "evidence", width: 15 },
  { key: "gain", title: "cost saved", width: 9, isNumber: true },
];

const pairBlocks = blocks("pairs");
const entries = modules.flatMap((module, moduleIndex) => {
  let pairIndex = 0;
  return module.functions.flatMap((owner) => owner.changes.map((change) => ({
    module, owner, change, moduleIndex,
    pairIndex: pairIndex++,
    file: module.file,
    name: owner.name,
    source: change.source ?? "",
    rules: change.rules.join(" \u2192 ") || `(${change.found_by})`,
    evidence: change.verdict.startsWith("proved") && change.proved_by ? `${change.verdict}: ${change.proved_by}` : change.verdict,
    gain: gain(change),
  })));
});
const view = { column: null, sign: 1, sorted: entries, matching: entries, page: 0 };

function searchable(entry) {
  const { file, name, source, rules, evidence, module, change } = entry;
  entry.text ??= [file, module.project, name, source, rules, evidence, ...change.before, ...change.after]
    .join("\n").toLowerCase();
  return entry.text;
}

function search() {
  const words = find("#search").value.toLowerCase().split(/\s+/).filter(Boolean);
  view.matching = view.sorted.filter((entry) => words.every((word) => searchable(entry).includes(word)));
  showPage(0);
}

function sortBy(column) {
  view.sign = view.column === column ? -view.sign : column.isNumber ? -1 : 1;
  view.column = column;
  const { key } = column;
  view.sorted = entries.slice().sort((a, b) => view.sign * ((a[key] > b[key]) - (a[key] < b[key])));
  for (const it of COLUMNS) it.head.ariaSort = it !== column ? null : view.sign > 0 ? "ascending" : "descending";
  search();
}

function showPage(page) {
  const count = view.matching.length;
  const [start, end] = [page * PAGE_ROWS, Math.min(count, (page + 1) * PAGE_ROWS)];
  view.page = page;
  find("#changes tbody").replaceChildren(...view.matching.slice(start, end).map(listRow));
  const [first, last, all] = [start + 1, end, count].map(NUMBER.format);
  find("#shown").textContent = count ? `${first} to ${last} of ${all}` : "No change";
  find("#previous").disabled = page === 0;
  find("#next").disabled = end === count;
}

function listRow(entry) {
  const cells = COLUMNS.map(({ key }) => Object.assign(cell("td", entry[key]), { title: entry[key] }));
  const row = element("tr", { className: "change", tabIndex: 0, ariaExpanded: "false" }, ...cells);
  row.onclick = () => {
    const wasOpen = row.ariaExpanded === "true";
    row.ariaExpanded = String(!wasOpen);
    if (wasOpen) row.nextSibling.remove();
    else row.after(element("tr", { className: "detail" }, detail(entry)));
  };
  row.onkeydown = (event) => {
    if (event.key === "Enter") row.click();
  };
  return row;
}

function detail(entry) {
  const { before, after, root, result } = entry.change;
  const side = (title, lines, others, tag) => {
    const line = (text) => others.includes(text) ? element("span", { className: "same" }, text) : element(tag, {}, text);
    return element("div", {}, element("h3", {}, title), element("pre", {}, ...lines.map(line)));
  };
  const alias = result && result !== root ? [`; ${root} becomes ${result}`] : [];
  const parts = [side("before", before, after, "del"), side("after", [...after, ...alias], before, "ins")];
  return element("td", { colSpan: COLUMNS.length }, element("div", { className: "sides" }, ...parts, facts(entry), pair(entry)));
}

function facts({ change, owner, file, rules }) {
  const spell = (value) =>
    Array.isArray(value) ? value.map(spell).join(", ") : typeof value === "object" ? JSON.stringify(value) : String(value);
  const evidence = Object.entries(change).filter(([name, value]) => !SHOWN_APART.includes(name) && value !== null);
  const axiom = change.verdict === "axiom" && summary.axioms.find((it) => it.name === change.rules[0]);
  if (axiom) evidence.push(["taken on trust", axiom.statement], ["said in", axiom.source]);
  const list = element("dl", {});
  for (const [name, text] of [
    ["function", `@${owner.name} at ${file}:${owner.line}`],
    ["source", change.source ?? "unknown: the module has no debug information for it"],
    ["rule chain", rules],
    ["cost", `${change.cost_before} \u2192 ${change.cost_after} (${owner.cost_model})`],
    ...evidence.map(([name, value]) => [name.replaceAll("_", " "), spell(value)]),
  ]) {
    if (text) list.append(element("dt", {}, name), element("dd", {}, text));
  }
  return list;
}

function pair({ change, moduleIndex, pairIndex }) {
  const text = parse(pairBlocks[moduleIndex])[pairIndex];
  if (!text) {
    const advice = change.verdict === "proved"
      ? "This change has no pair of its own. Run peepsat verify on the module and its output."
      : "There is no pair, since this change is not proved.";
    return element("p", { className: "empty" }, advice);
  }
  const code = element("pre", { className: "pair" }, text);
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
  return element("div", {}, element("h3", {}, "@src and @tgt", button), code);
}

for (const column of COLUMNS) {
  const button = element("button", { onclick: () => sortBy(column) }, column.title);
  column.head = element("th", { className: column.isNumber ? "number" : "" }, button);
  column.head.style.width = `${column.width}%`;
  find("#changes thead tr").append(column.head);
}
find("#search").oninput = search;
find("#previous").onclick = () => showPage(view.page - 1);
find("#next").onclick = () => showPage(view.page + 1);
sortBy(COLUMNS.at(-1));
