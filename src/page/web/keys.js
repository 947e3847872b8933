// The keyboard, and where the focus goes when the page is drawn again.

/** @type {(event: KeyboardEvent) => void} */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const { key, target } = event;
  const rows = Array.from(document.querySelectorAll(".row"));
  const [at, open] = [rows.indexOf(target), find('.row[aria-expanded="true"]')];
  const isInField = target.matches("input, select");
  if (key === "Escape" && open && !isInField) {
    open.focus();
    open.click();
  } else if (key === "/" && !isInField) {
    find("#search").focus();
  } else if (at >= 0 && (key === "Enter" || key === " ")) {
    target.click();
  } else if (at >= 0 && (key === "ArrowDown" || key === "ArrowUp")) {
    rows[at + (key === "ArrowDown" ? 1 : -1)]?.focus();
  } else {
    return;
  }
  event.preventDefault();
}

/**
 * Runs `draw`, and gives the focus back to the element with the same id. If that is gone, the open
 * row or the first takes it.
 * @type {(draw: () => void) => void}
 */
function keepingFocus(draw) {
  const focused = document.activeElement;
  draw();
  if (focused.isConnected && focused !== document.body) return;
  const open = find('.row[aria-expanded="true"]');
  const same = document.getElementById(focused.id);
  const heir = same ?? open ?? (focused === document.body ? null : (find(".row") ?? find("nav [aria-current]")));
  heir?.focus({ preventScroll: true });
  if (heir && heir === open) open.nextSibling.scrollIntoView({ block: "nearest" });
  (same ?? open ?? (heir && find("nav")))?.scrollIntoView({ block: "nearest" });
}
