// The totals and the plots. Text from modules is only ever added as text nodes.
"use strict";

const PLOT_ROWS = 10;
const NUMBER = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });

const find = (selector) => document.querySelector(selector);
const blocks = (kind) => document.querySelectorAll(`script.${kind}`);
const parse = (block) => JSON.parse(block.textContent);
const summary = parse(blocks("summary")[0]);
const modules = Array.from(blocks("module"), parse);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children) node.append(child);
  return node;
}

function cell(tag, value) {
  const isNumber = typeof value === "number";
  return element(tag, { className: isNumber ? "number" : "" }, isNumber ? NUMBER.format(value) : value);
}

function table(section, header, rows) {
  const head = header.map((name, column) =>
    element("th", { className: typeof rows[0]?.[column] === "number" ? "number" : "" }, name));
  const body = element("table", {}, element("tr", {}, ...head));
  for (const row of rows) body.append(element("tr", {}, ...row.map((value) => cell("td", value))));
  find(section).append(element("div", { className: "scroll" }, body));
}

// `rows` are pairs of a label and a value.
function plot(section, rows, unit = "") {
  const longest = Math.max(...rows.map(([, value]) => Math.abs(value)), Number.MIN_VALUE);
  const grid = element("div", { className: "plot" });
  for (const [label, value] of rows) {
    const bar = element("div", { className: value < 0 ? "bar negative" : "bar" });
    bar.style.width = `${(100 * Math.abs(value)) / longest}%`;
    const number = element("span", { className: "number" }, NUMBER.format(value) + unit);
    grid.append(element("span", { className: "label", title: label }, label), bar, number);
  }
  find(section).append(rows.length ? grid : element("div", { className: "empty" }, "None."));
}

const largest = (rows) => rows.sort((a, b) => Math.abs(b[1]) - Math.abs(a[1])).slice(0, PLOT_ROWS);
const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);
const saved = (totals) => totals.instructions_before - totals.instructions_after;
// Thousandths of a cost only break ties.
const gain = (change) => Math.round(10 * (change.cost_before - change.cost_after)) / 10 || 0;

function drawTotals() {
  const figures = [
    [summary.modules, "modules"],
    [summary.changed_functions, `of ${NUMBER.format(summary.functions)} functions changed`],
    ...Object.entries(summary.verdicts).map(([verdict, count]) => [count, `changes: ${verdict}`]),
    [saved(summary.totals), `of ${NUMBER.format(summary.totals.instructions_before)} IR instructions saved`],
    [summary.failures.length, "modules failed"],
  ];
  for (const [number, text] of figures) {
    find("#headline").append(element("div", {}, element("b", {}, NUMBER.format(number)), text));
  }
  const notes = Object.entries(summary.notes).map(([note, count]) => `${note} (modules: ${count})`);
  if (summary.shards.length) notes.unshift(`Only these shards: ${summary.shards.join(", ")}`);
  for (const note of notes) find("#notes").append(element("li", {}, note));
  find("#failures").hidden = !summary.failures.length;
  table("#failures", ["file", "cause"], summary.failures.map((it) => [it.file, it.cause]));
  const row = ([name, { modules, functions, changed_functions, totals }]) => [
    name, modules, functions, changed_functions, totals.changes, totals.axioms,
    totals.instructions_before, saved(totals),
    (100 * saved(totals)) / (totals.instructions_before || 1), totals.out_of_budget,
  ];
  const header = [
    "project", "modules", "functions", "changed", "proved changes", "by axiom",
    "instructions", "saved", "saved %", "out of budget",
  ];
  table("#projects", header, Object.entries(summary.projects).map(row));
}

function drawSavings() {
  plot("#savings", largest(Object.entries(summary.projects).map(([name, it]) => [name, saved(it.totals)])));
  const limits = [0.5, 1.5, 2.5, 4.5, 8.5, Infinity];
  const rows = ["about 0", "1", "2", "3 to 4", "5 to 8", "more"].map((label) => [label, 0]);
  for (const { functions } of modules) {
    for (const change of functions.flatMap((it) => it.changes)) {
      rows[limits.findIndex((limit) => gain(change) < limit)][1] += 1;
    }
  }
  plot("#gains", rows);
  const others = Object.entries(summary.found_by).filter(([origin]) => origin !== "rules");
  plot("#rules", largest([...Object.entries(summary.rules), ...others.map(([it, n]) => [`(${it})`, n])]));
  plot("#unmodelled", largest(Object.entries(summary.totals.unmodelled)));
}

function drawTimes() {
  const seconds = parse(blocks("seconds")[0]);
  if (!seconds) {
    find("#time h2").textContent = "Regions searched, by project";
    find("#slowest h2").textContent = "Regions searched, by module";
    plot("#time", largest(Object.entries(summary.projects).map(([name, it]) => [name, it.totals.regions])));
    plot("#slowest", largest(modules.map((it) => [it.file, it.regions])));
    return;
  }
  const steps = { read: "reading", search: "search and proofs", cache: "cache hits", write: "writing" };
  const stepRow = ([step, label]) => [label, total(seconds.map((it) => it[step]))];
  plot("#time", Object.entries(steps).map(stepRow), " s");
  plot("#slowest", largest(modules.map((it, index) => [it.file, total(Object.values(seconds[index]))])), " s");
}

drawTotals();
drawSavings();
drawTimes();
