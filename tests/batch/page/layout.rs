//! Narrow windows, empty columns and the keyboard.

use serde_json::json;

use super::{report, sample};
use crate::browser::Browser;
use crate::support::assert_has;

/// Nothing leaves the window, is cut off, or overprints its neighbour.
#[track_caller]
pub(super) fn assert_fits(page: &mut Browser) {
    let faults = page.eval(
        "[...document.querySelectorAll('body :not(script, option, select, input, wbr)')].filter((it) => {
            const [box, next] = [it, it.nextElementSibling].map((it) => it?.getBoundingClientRect());
            const overprints = it.matches('th, td') && next?.width && box.width
                && next.left < box.right - 1 && next.top < box.bottom - 1;
            return it.checkVisibility() && (box.left < 0 || box.right > document.documentElement.clientWidth
                || (it.clientWidth && it.scrollWidth > it.clientWidth + 1) || overprints);
        }).map((it) => it.outerHTML.slice(0, 200))",
    );
    assert_eq!(faults, json!([]), "{}", page.eval("location.hash"));
}

fn focus(page: &mut Browser) -> String {
    page.eval("document.activeElement.id").as_str().unwrap().to_string()
}

#[test]
fn every_view_fits_a_narrow_window() {
    let folder = sample();
    let mut page = report(&folder, "");
    for width in [390, 920] {
        page.resize(width);
        for tab in page.texts("nav a") {
            page.click("nav a", &tab);
            assert_fits(&mut page);
        }
        page.click("nav a", "Changes");
        page.click("#next", "");
        page.click(".row", "and_a_method");
        assert_fits(&mut page);
        page.click(".detail a", "all changes of this function");
        assert_fits(&mut page);
        page.click("#chips a", "function");
    }
}

#[test]
fn a_column_without_a_value_is_left_out() {
    let folder = sample();
    let mut page = report(&folder, "#view=changes");
    assert_has(&page.text("thead"), "source");
    page.choose("project", "names");
    assert_eq!(page.texts("th"), ["function", "value", "rule", "evidence", "saved", "heat"]);
}

#[test]
fn keys_open_close_and_move_and_the_focus_stays() {
    let folder = sample();
    let mut page = report(&folder, "#view=changes");
    page.eval("document.querySelector('th:last-child button').focus()");
    page.press("Tab");
    page.press("ArrowDown");
    let row = focus(&mut page);
    assert_eq!(page.eval("document.querySelectorAll('.row')[1].id"), row);
    for (key, open) in [(" ", 1), (" ", 0), ("Enter", 1), ("Escape", 0), ("Enter", 1)] {
        page.press(key);
        assert_eq!((page.texts(".detail").len(), &focus(&mut page)), (open, &row), "{key:?}");
    }
    page.eval("document.querySelector('.detail a').focus()");
    page.press("Escape");
    assert_eq!((page.texts(".detail").len(), focus(&mut page)), (0, row));
    for (button, shown) in
        [("next", "51 to"), ("next", "51 to"), ("previous", "1 to 50"), ("sort saved", "1 to 50")]
    {
        page.eval(&format!("document.getElementById('{button}').focus()"));
        page.press("Enter");
        assert!(page.text("[role=status]").starts_with(shown));
        assert_eq!(focus(&mut page), button);
    }
    page.click("nav a", "Projects");
    page.eval("document.querySelector('.row').focus()");
    page.press(" ");
    assert_eq!(focus(&mut page), "row libmany/many.ll");
}
