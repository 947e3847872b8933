//! Writes the page of a discovery session. `web/session.js` reads it.

use serde::Serialize;
use serde_json::{Value, json};

use super::document::{Document, Subject};
use super::names::demangled;

/// `finds` are the `folds` of `catalog.json`, in their order.
pub(crate) fn session_page(finds: &[impl Serialize]) -> String {
    let mut document = Document::new(Subject::Session);
    for find in finds {
        let mut find = serde_json::to_value(find).expect("a find has only text as keys");
        for list in ["/places", "/effect/functions"] {
            let places = find.pointer_mut(list).and_then(Value::as_array_mut);
            for place in places.into_iter().flatten() {
                place["label"] = place["function"].as_str().and_then(demangled).into();
            }
        }
        let effect = find["effect"].as_object().filter(|it| it["functions"] != json!([]));
        let row = json!({
            "name": find["name"],
            "rule": find["rule"],
            "family": find["family"],
            "isNew": find["novelty"]["is_new"],
            "isCanonical": find["canonical"],
            "hasPatch": find["patch"].is_string(),
            "projectToHits": find["project_to_hits"],
            "saved": find["instructions_saved"],
            "machineSaved": find["machine"]["instructions_saved"],
            "effect": effect.map(|it| &it["machine_saved"]),
            "objections": find["objections"],
            "detail": document.detail(&find),
        });
        document.block("find", &row);
    }
    document.finish()
}

/// Whether `text` is such a page.
pub(crate) fn is_session_page(text: &str) -> bool {
    text.contains(&format!("<title>{}</title>", Subject::Session.title()))
}
