// The address holds all that the reader has chosen, and the page is drawn from it alone. So a link,
// a reload and Back all show the same thing.

/**
 * `view`, `q`, `sort`, `page` and `open`, and a field for each filter. An empty one is absent.
 * @typedef {Record<string, string | undefined>} State
 */

/** What belongs to one list, and means nothing in another. */
const PLACE_IN_LIST = { sort: "", page: "", open: "" };

/** @type {() => State} */
const currentState = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @type {(changes: State) => string} */
function addressWith(changes) {
  const fields = Object.entries({ ...currentState(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(fields)}`.replaceAll("%2F", "/").replaceAll("%3A", ":");
}

/**
 * Without `isStep`, Back does not return to the address that is left.
 * @type {(changes: State, isStep?: boolean) => void}
 */
function go(changes, isStep = true) {
  history[isStep ? "pushState" : "replaceState"](null, "", addressWith(changes));
  dispatchEvent(new Event("popstate"));
}

/**
 * A link to another list.
 * @type {(changes: State, ...children: Child[]) => HTMLElement}
 */
const link = (changes, ...children) => element("a", { href: addressWith({ ...PLACE_IN_LIST, ...changes }) }, ...children);
