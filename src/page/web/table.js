// A sorted list. Only one page of it is in the document, however many rows it has.

/**
 * @typedef {object} Column One in which no row has a value is left out.
 * @property {string} title
 * @property {(row: any) => string | number | undefined} value What it sorts by.
 * @property {(row: any) => Child} [cell] What it shows, if not the value.
 * @property {string} [fixedBy] The filter under which all rows have one value, so that it is left out.
 * @property {boolean} [isNumber]
 * @property {boolean} [isSummed] The last line has its sum over all pages.
 *
 * @typedef {object} List
 * @property {Column[]} columns
 * @property {string[]} [ranking] The titles of the columns that order it until the reader sorts it.
 * @property {(row: any) => string} key Names a row in the address.
 * @property {(row: any) => State} [leadsTo] Where a row leads, if it does not open.
 * @property {(row: any) => Promise<Child[]>} [detail] What an open row shows.
 *
 * @typedef {{ rows: any[], columns: Column[], sorted?: Column, sign: number }} Arranged
 */

const PAGE_ROWS = 50;

/** @type {(title: string, value: Column["value"], isSummed?: boolean) => Column} */
const figure = (title, value, isSummed = true) => ({ title, value, isNumber: true, isSummed });

/** @type {(rows: any[], column: Column, sign: number) => any[]} */
function sortedBy(rows, { value, isNumber }, sign) {
  const keys = rows.map((row) => (isNumber ? (value(row) ?? -Infinity) : (value(row) ?? "").toLowerCase()));
  const order = Array.from(keys.keys()).sort((a, b) => (keys[a] > keys[b] ? sign : keys[a] < keys[b] ? -sign : 0));
  return order.map((at) => rows[at]);
}

/**
 * `state.sort` is the title of a column, after a minus for the largest first.
 * @type {(list: List, rows: any[], state: State) => Arranged}
 */
function arrange(list, rows, state) {
  const sort = state.sort ?? "";
  const columns = list.columns.filter(({ value, fixedBy }) => !state[fixedBy] && rows.some((row) => (value(row) ?? "") !== ""));
  /** @type {(title: string) => Column | undefined} */
  const titled = (title) => columns.find((it) => it.title === title);
  const ranking = (list.ranking ?? []).map(titled).filter(Boolean);
  const ranked = ranking.reduceRight((sorted, column) => sortedBy(sorted, column, -1), rows);
  const [chosen, sign] = [titled(sort.replace(/^-/, "")), sort.startsWith("-") ? -1 : 1];
  if (!chosen) return { rows: ranked, columns, sorted: ranking[0], sign: -1 };
  return { rows: sortedBy(ranked, chosen, sign), columns, sorted: chosen, sign };
}

/** @type {(column: Column, content: Child) => HTMLElement} */
function tableCell({ title, isNumber }, content) {
  const cell = element("td", { className: isNumber ? "number" : "" }, content);
  cell.dataset.title = title;
  return cell;
}

/** @type {(arranged: Arranged) => HTMLElement} */
function tableHead({ columns, sorted, sign }) {
  const heads = columns.map((column) => {
    const isFalling = column === sorted ? sign > 0 : column.isNumber;
    const sort = () => go({ ...PLACE_IN_LIST, sort: (isFalling ? "-" : "") + column.title });
    const button = element("button", { id: `sort ${column.title}`, onclick: sort }, term(column.title));
    const ariaSort = column !== sorted ? null : sign > 0 ? "ascending" : "descending";
    return element("th", { className: column.isNumber ? "number" : "", scope: "col", ariaSort }, button);
  });
  return element("thead", {}, element("tr", {}, ...heads));
}

/** @type {(arranged: Arranged) => Child} */
function tableFoot({ rows, columns }) {
  const sums = columns.map((it, at) => tableCell(it, it.isSummed ? NUMBER.format(total(rows, it.value)) : !at && "total"));
  return rows.length > 1 && element("tfoot", {}, element("tr", {}, ...sums));
}

/** @type {(list: List, columns: Column[], row: any, isOpen: boolean, page: number) => HTMLElement} */
function tableRow(list, columns, row, isOpen, page) {
  const cells = columns.map((column, at) => {
    const value = column.value(row);
    const content = column.cell?.(row) ?? (typeof value === "number" ? NUMBER.format(value) : value);
    const isLink = at === 0 && list.leadsTo;
    return tableCell(column, isLink ? Object.assign(link(list.leadsTo(row), content), { tabIndex: -1 }) : content);
  });
  const ariaExpanded = list.detail ? String(isOpen) : null;
  const line = element("tr", { className: "row", id: `row ${list.key(row)}`, tabIndex: 0, ariaExpanded }, ...cells);
  line.onclick = (event) => {
    const isSelecting = event.detail > 0 && !getSelection().isCollapsed && line.contains(getSelection().anchorNode);
    if (event.target.closest("a") || isSelecting) return;
    if (list.leadsTo) go({ ...PLACE_IN_LIST, ...list.leadsTo(row) });
    else go({ open: isOpen ? "" : list.key(row), page: page ? String(page + 1) : "" });
  };
  return line;
}

/**
 * Resolves to what draws the page that `state` names, or else the one that holds its open row.
 * @type {(list: List, arranged: Arranged, state: State) => Promise<() => void>}
 */
async function prepareTable(list, arranged, state) {
  const { rows, columns } = arranged;
  const open = state.open && list.detail ? rows.findIndex((row) => list.key(row) === state.open) : -1;
  const detail = open < 0 ? [] : await list.detail(rows[open]);
  const last = Math.max(0, Math.ceil(rows.length / PAGE_ROWS) - 1);
  const asked = open < 0 ? (parseInt(state.page) || 1) - 1 : Math.floor(open / PAGE_ROWS);
  const page = Math.max(0, Math.min(asked, last));
  const [start, end] = [page * PAGE_ROWS, Math.min(rows.length, (page + 1) * PAGE_ROWS)];
  return () => {
    const body = element("tbody", {});
    for (let at = start; at < end; at++) {
      body.append(tableRow(list, columns, rows[at], at === open, page));
      if (at === open) body.append(element("tr", { className: "detail" }, element("td", { colSpan: columns.length }, ...detail)));
    }
    find("#list table").replaceChildren(...[rows.length && tableHead(arranged), body, tableFoot(arranged)].filter(Boolean));
    const [first, shown, all] = [start + 1, end, rows.length].map(NUMBER.format);
    find("#shown").textContent = rows.length ? `${first} to ${shown} of ${all}` : "None";
    for (const [button, to] of [[find("#previous"), page - 1], [find("#next"), page + 1]]) {
      // A button that is `disabled` would lose the focus.
      const leadsNowhere = to < 0 || to > last;
      Object.assign(button, { hidden: last === 0, ariaDisabled: String(leadsNowhere) });
      button.onclick = leadsNowhere ? null : () => go({ page: to ? String(to + 1) : "", open: "" });
    }
  };
}
