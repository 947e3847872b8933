// The page of a run: its totals, its failures, and the lists.

/** @type {() => void} */
function drawFailures() {
  const rows = SUMMARY.failures.map(({ file, cause }) => element("li", {}, withRemark(file, cause)));
  const list = element("ul", {});
  for (const row of rows) list.append(row);
  const title = element("summary", {}, `${counted(rows.length, "module")} failed`);
  find("header").append(element("details", { id: "failures", open: rows.length <= 5, hidden: !rows.length }, title, list));
}

const { instructions_before: INSTRUCTIONS, instructions_after: LEFT } = SUMMARY.totals;
drawHeadline(
  [
    [SUMMARY.modules, "modules"],
    [SUMMARY.changed_functions, `of ${NUMBER.format(SUMMARY.functions)} functions changed`],
    ...Object.entries(SUMMARY.verdicts).map(([verdict, count]) => [count, term(verdict, `changes: ${verdict}`)]),
    [INSTRUCTIONS - LEFT, `of ${NUMBER.format(INSTRUCTIONS)} IR instructions saved`],
    [SUMMARY.failures.length, "modules failed"],
  ],
  [
    ...(SUMMARY.shards.length ? [`Only these shards: ${SUMMARY.shards.join(", ")}`] : []),
    ...Object.entries(SUMMARY.notes).map(([note, count]) => `${note} (modules: ${count})`),
  ],
);
drawFailures();
await start({ items: ENTRIES, holds: entryHolds, filters: RUN_FILTERS, views: RUN_VIEWS, searchView: "changes" });
