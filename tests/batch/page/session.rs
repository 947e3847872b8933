//! `catalog.html`.

use super::layout::assert_fits;
use super::{EVIL, MANGLED, assert_inert, open};
use crate::DISCOVER;
use crate::support::{Folder, assert_has, in_project};

#[test]
fn a_find_shows_its_rule_proof_assembly_occurrences_and_patch() {
    let folder = Folder::with(&[]);
    let read = |name| std::fs::read_to_string(in_project("tests/formats/v0.1.0/corpus").join(name));
    let flip = |name: &str| read("one/a.ll").unwrap().replace("@flip", &format!("@\"{name}\""));
    folder.put("in/one/a.ll", flip(EVIL));
    folder.put("in/one/b.ll", flip(MANGLED[0]));
    folder.put("in/two/c.ll", read("two/b.ll").unwrap());
    folder.succeed(&format!("{DISCOVER} in --session s --measure"));
    let (catalog, mut page) = (folder.json("s/catalog.json"), open(&folder, "s/catalog.html", ""));
    let finds = catalog["folds"].as_array().unwrap();
    assert_eq!(finds.len(), 2);
    let names: Vec<_> = finds.iter().map(|it| it["name"].as_str().unwrap()).collect();
    assert_eq!(page.column("find"), names);
    page.choose("project", "one");
    assert_eq!(page.column("hits"), ["2"]);
    page.click(".row", "");
    page.reload();
    let find = finds.iter().find(|it| it["project_to_hits"]["one"] == 2).unwrap();
    for field in ["rule", "patch", "example", "proof", "test"] {
        assert_eq!(find[field], page.copy(field));
    }
    assert_has(&page.text(".assembly[open] del"), "andl");
    for part in ["one: 2", EVIL, "chrono::format::parse::parse_internal", "in/one/b.ll:4"] {
        assert_has(&page.text(".places"), part);
    }
    assert_inert(&mut page);
    page.resize(390);
    assert_fits(&mut page);
    page.choose("project", "");
    assert_eq!(page.search("@excess"), "1 to 1 of 1");
}
