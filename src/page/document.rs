//! Lays out a page: a fixed frame, blocks of data, and the scripts that draw them.
//!
//! Invariant: text from modules enters a page only as JSON in which `<` is escaped, or as Base64.
//! The scripts set it only as text.

use base64::prelude::{BASE64_STANDARD, Engine};
use miniz_oxide::deflate::compress_to_vec_zlib;
use serde::Serialize;

/// A browser unpacks this many details to show one.
const DETAILS_IN_CHUNK: usize = 512;
/// IR repeats so much that a quick level does.
const COMPRESSION: u8 = 2;

macro_rules! scripts {
    ($($name:literal),+) => {
        concat!($(include_str!(concat!("web/", $name, ".js")), "\n"),+)
    };
}

const SHARED: &str =
    scripts!("dom", "data", "address", "search", "words", "code", "table", "keys", "frame");

/// What a page is about.
#[derive(Clone, Copy)]
pub(crate) enum Subject {
    Run,
    Comparison,
    Session,
}

impl Subject {
    pub(super) fn title(self) -> &'static str {
        match self {
            Subject::Run => "peepsat report",
            Subject::Comparison => "peepsat comparison",
            Subject::Session => "peepsat finds",
        }
    }

    fn script(self) -> &'static str {
        match self {
            Subject::Run => scripts!("change", "run/model", "run/plots", "run/views", "run/main"),
            Subject::Comparison => scripts!("change", "compare"),
            Subject::Session => scripts!("session"),
        }
    }
}

/// A page that is being written.
pub(crate) struct Document {
    subject: Subject,
    text: String,
    /// The details that are not yet in `text`, as JSON.
    chunk: Vec<String>,
    details: usize,
}

impl Document {
    pub(crate) fn new(subject: Subject) -> Document {
        let frame = include_str!("web/page.html").replace("{title}", subject.title());
        let text = frame.replace("{style}", include_str!("web/style.css"));
        let mut document = Document { subject, text, chunk: Vec::new(), details: 0 };
        document.block("chunk-size", &DETAILS_IN_CHUNK);
        document
    }

    /// Adds data that the page reads as it opens, with `blocks(class)`.
    pub(crate) fn block(&mut self, class: &str, value: &impl Serialize) {
        self.script("application/json", class, &json(value).replace('<', "\\u003c"));
    }

    /// Adds data that the page reads when it is needed, and returns its index for `detailAt`.
    pub(crate) fn detail(&mut self, value: &impl Serialize) -> usize {
        if self.chunk.len() == DETAILS_IN_CHUNK {
            self.pack();
        }
        self.chunk.push(json(value));
        self.details += 1;
        self.details - 1
    }

    /// The text since the last call, for a page that is too large to hold.
    pub(crate) fn take(&mut self) -> String {
        std::mem::take(&mut self.text)
    }

    /// The rest of the text.
    pub(crate) fn finish(mut self) -> String {
        self.pack();
        let (text, own) = (self.text, self.subject.script());
        format!("{text}<script type=\"module\">\n{SHARED}{own}</script>\n</body>\n</html>\n")
    }

    fn pack(&mut self) {
        let list = format!("[{}]", std::mem::take(&mut self.chunk).join(","));
        let packed = BASE64_STANDARD.encode(compress_to_vec_zlib(list.as_bytes(), COMPRESSION));
        self.script("application/zlib", "details", &packed);
    }

    fn script(&mut self, media: &str, class: &str, data: &str) {
        self.text += &format!("<script type=\"{media}\" class=\"{class}\">{data}</script>\n");
    }
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the data of a page has only text as keys")
}
