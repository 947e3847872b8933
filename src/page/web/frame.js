// What all pages share: the tabs, the search and the filters around one list.

/**
 * @typedef {object} Filter
 * @property {string} name Its field in the address.
 * @property {(item: any, value: string) => boolean} admits
 * @property {string[]} [choices] Without them it has no menu, and only a link sets it.
 * @property {(value: string) => string} [label]
 * @property {string[]} [narrower] The filters that lose their meaning when this one changes.
 *
 * @typedef {object} Extras
 * @property {string} name
 * @property {(items: any[]) => any[]} rows Of the items that the filters leave.
 * @property {(items: any[]) => Child} caption
 * @property {boolean} [isWhole] No search or filter applies to it.
 * @property {(state: State) => Promise<Child>} [above]
 * @property {(items: any[]) => Child} [below]
 *
 * @typedef {List & Extras} View
 *
 * @typedef {object} Site
 * @property {any[]} items
 * @property {(pattern: RegExp) => (item: any) => boolean} holds
 * @property {Filter[]} filters
 * @property {View[]} views
 * @property {string} [searchView] Where a search leads that starts in the first view.
 */

const GLOSSARY_VIEW = "glossary";

/** @type {(names: string[]) => string[]} */
const distinct = (names) => [...new Set(names)].sort();

/** @type {(filter: Filter, value: string) => State} */
const choosing = ({ name, narrower = [] }, value) =>
  ({ ...Object.fromEntries(narrower.map((it) => [it, ""])), [name]: value, page: "", open: "" });

/**
 * `make`, which runs again only when it gets another key.
 * @type {<T>() => (key: unknown[], make: () => T) => T}
 */
function lastResult() {
  let last = { key: [], result: undefined };
  return (key, make) => {
    if (key.some((it, at) => it !== last.key[at])) last = { key, result: make() };
    return last.result;
  };
}

/** @type {(filter: Filter) => void} */
function addMenu(filter) {
  const menu = element("select", { id: `filter ${filter.name}`, ariaLabel: filter.name, autocomplete: "off" });
  menu.append(element("option", { value: "" }, `any ${filter.name}`));
  for (const value of filter.choices) menu.append(element("option", { value }, value));
  menu.onchange = () => go(choosing(filter, menu.value));
  find("#filters").append(menu);
}

/** @type {(site: Site, state: State, current: string) => void} */
function drawControls({ views, filters }, state, current) {
  const tab = (/** @type {string} */ name, /** @type {number} */ at) =>
    Object.assign(link({ view: at ? name : "" }, name[0].toUpperCase() + name.slice(1)), {
      id: `tab ${name}`,
      ariaCurrent: name === current ? "page" : null,
    });
  find("nav").replaceChildren(...[...views.map((it) => it.name), GLOSSARY_VIEW].map(tab));
  if (find("#search").value !== (state.q ?? "")) find("#search").value = state.q ?? "";
  find("#chips").replaceChildren();
  for (const filter of filters) {
    const [menu, value] = [document.getElementById(`filter ${filter.name}`), state[filter.name] ?? ""];
    if (menu) menu.value = value;
    if (!value || menu?.value === value) continue;
    const text = `${filter.name}: ${filter.label?.(value) ?? value} \u00d7`;
    find("#chips").append(element("a", { href: addressWith(choosing(filter, "")), title: "Remove this filter" }, text));
  }
  const view = views.find((it) => it.name === current);
  find("#list").hidden = !view;
  find("#filters").hidden = find("#chips").hidden = !view || Boolean(view.isWhole);
}

/** @type {(site: Site) => Promise<void>} */
async function start(site) {
  const [lastItems, lastRows] = [lastResult(), lastResult()];
  let latest = 0;

  /** @type {(state: State, view: View) => Promise<() => void>} */
  async function prepare(state, view) {
    const chosen = site.filters.filter((it) => state[it.name]);
    const items = await lastItems([true, state.q, ...site.filters.map((it) => state[it.name])], () => {
      const admitted = site.items.filter((item) => chosen.every((it) => it.admits(item, state[it.name])));
      return search(admitted, state.q, site.holds);
    });
    const arranged = lastRows([items, view, state.sort], () => arrange(view, view.rows(items), state));
    const [drawTable, above] = await Promise.all([prepareTable(view, arranged, state), view.above?.(state)]);
    return () => {
      drawTable();
      find("#caption").replaceChildren(view.caption(items));
      find("#above").replaceChildren(above ?? "");
      find("#below").replaceChildren(view.below?.(items) ?? "");
    };
  }

  /** @type {() => void} */
  function drawGlossary() {
    find("#above").replaceChildren();
    find("#below").replaceChildren(...glossary());
  }

  /** @type {() => Promise<void>} */
  async function show() {
    const [turn, state] = [++latest, currentState()];
    document.body.ariaBusy = "true";
    const view = site.views.find((it) => it.name === state.view) ?? site.views[0];
    const isGlossary = state.view === GLOSSARY_VIEW;
    const draw = isGlossary ? drawGlossary : await prepare(state, view);
    // The reader may have gone on while the code was unpacked.
    if (turn !== latest) return;
    find("main").hidden = false;
    keepingFocus(() => {
      drawControls(site, state, isGlossary ? GLOSSARY_VIEW : view.name);
      draw();
    });
    document.body.ariaBusy = "false";
  }

  site.filters.filter((it) => it.choices?.length > 1).forEach(addMenu);
  find("#search").oninput = ({ target }) => {
    const { q, view } = currentState();
    const moved = !q && !view && site.searchView ? { ...PLACE_IN_LIST, view: site.searchView } : {};
    // Back leaves a search in one step, and not letter by letter.
    go({ q: target.value, page: "", open: "", ...moved }, !q || !target.value);
  };
  addEventListener("popstate", show);
  addEventListener("keydown", onKey);
  await show();
}
