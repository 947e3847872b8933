//! A link, a reload and Back show what the address says.

use serde_json::Value;

use super::{report, sample};
use crate::browser::Browser;
use crate::support::assert_has;

/// The search, the menus, and all that is listed.
fn shown(page: &mut Browser) -> (Value, String) {
    let fields = "[...document.querySelectorAll('input, select')].map((it) => it.value)";
    (page.eval(fields), page.text("main"))
}

#[test]
fn a_reload_and_a_link_restore_search_filter_order_page_and_open_change() {
    let folder = sample();
    let mut page = report(&folder, "");
    page.search("usub");
    page.choose("project", "libmany");
    page.click("th button", "function");
    page.click("#next", "");
    page.click(".row", "f9_");
    let before = shown(&mut page);
    assert_has(&before.1, "51 to 60 of 60");
    assert_has(&page.text(".detail"), "@f9_ at libmany/many.ll");
    page.reload();
    assert_eq!(shown(&mut page), before);
    let address = page.eval("location.hash");
    page.open(&folder.path("out/report.html"), address.as_str().unwrap());
    assert_eq!(shown(&mut page), before);
}

#[test]
fn back_undoes_each_step_and_a_whole_search() {
    let folder = sample();
    let mut page = report(&folder, "#view=changes");
    let all = shown(&mut page);
    page.press("/");
    "guarded".chars().for_each(|letter| page.press(&letter.to_string()));
    let searched = shown(&mut page);
    assert_eq!(searched.0[0], "guarded");
    assert!(page.column("function").iter().all(|it| it == "guarded"));
    page.click(".row", "guarded");
    let opened = shown(&mut page);
    page.click("nav a", "Files");
    assert_eq!(page.column("file"), ["lib/guard.ll"]);
    for earlier in [opened, searched, all] {
        assert_ne!(shown(&mut page), earlier);
        page.back();
        assert_eq!(shown(&mut page), earlier);
    }
}

#[test]
fn an_address_that_fits_nothing_still_gives_a_page() {
    let folder = sample();
    let mut page = report(&folder, "#view=x&sort=-y&page=99&open=z&q=%");
    assert_eq!(page.column("project").len(), 3);
    page.open(&folder.path("out/report.html"), "#view=changes&project=gone&function=constructor");
    assert_eq!(page.text("[role=status]"), "None");
    page.click("#chips a", "project: gone");
    assert_has(&page.text("[role=status]"), "1 to 50 of");
}
