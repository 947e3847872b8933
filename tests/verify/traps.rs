//! The wrong changes in `traps.txt`, none of which may be proved.

use crate::{fixture, sides, verify};

/// With an endless loop in front, only a proof by induction could succeed.
const LOOP: &str = "br label %wait\nwait: %again = call i1 @again()\n\
                    br i1 %again, label %wait, label %entry\nentry:";
const AGAIN: &str = "declare i1 @again() nounwind willreturn memory(inaccessiblemem: readwrite)";

fn none_is_proved(template: &str) {
    let [before, after] = sides(template);
    let report = verify(&[&before, &after], &["--json"]).json();
    let results = report["results"].as_array().unwrap();
    assert_eq!(results.len(), template.matches("\ndefine ").count());
    let proved = results.iter().filter(|it| it["verdict"] == "proved").map(|it| &it["source"]);
    assert_eq!(proved.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn no_wrong_change_is_proved() {
    none_is_proved(&fixture("traps.txt"));
}

#[test]
fn no_wrong_change_is_proved_after_a_loop() {
    none_is_proved(&(fixture("traps.txt").replace("entry:", LOOP) + AGAIN));
}
