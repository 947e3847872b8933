//! What a module has outside its bodies: headers, variables, named types and metadata.

use super::attributes::{check_returned, check_types};
use super::reader::{Read, Reader, Stop, is_among, require};
use super::ty::{Signature, Ty};
use crate::ir::lexer::Tag;

const LINKAGES: &str = "private internal available_externally linkonce linkonce_odr weak weak_odr \
    common appending extern_weak external";
/// Each may follow the linkage, in this order.
const QUALIFIERS: [&str; 3] =
    ["dso_local dso_preemptable", "default hidden protected", "dllimport dllexport"];
const ANONYMITIES: &str = "unnamed_addr local_unnamed_addr";

impl Reader<'_> {
    /// Reads what follows `define` or `declare`, up to the body.
    pub(super) fn header(&mut self) -> Read<Signature> {
        while self.cursor.peek().tag == Tag::Metadata {
            self.cursor.next();
            self.node();
        }
        self.linkage();
        self.convention()?;
        let result_attributes = self.value_attributes(true)?;
        let result = self.any_type()?;
        check_types(&result_attributes, &result)?;
        if self.cursor.peek().tag != Tag::Global {
            return Err(self.expected("the function's name"));
        }
        let is_intrinsic = self.cursor.next().name(self.module.text).starts_with(b"llvm.");
        let mut attributes = Vec::new();
        let signature = self.signature(result, |this| {
            let (at, ty) = (this.here(), this.ty()?);
            require(ty.is_data() || is_intrinsic, at, || format!("only an intrinsic takes {ty}"))?;
            let own = this.value_attributes(false)?;
            check_types(&own, &ty)?;
            if let Some(it) = own.iter().find(|it| is_among(it.name, "immarg elementtype")) {
                require(is_intrinsic, it.at, || format!("only an intrinsic has `{}`", it.name))?;
            }
            this.cursor.at += usize::from(this.cursor.peek().tag == Tag::Local);
            attributes.push((ty.clone(), own));
            Ok(ty)
        })?;
        check_returned(&attributes, &signature.result)?;
        self.eat_any(ANONYMITIES);
        self.address_space()?;
        self.function_attributes()?;
        while !self.cursor.is_done() {
            self.property()?;
        }
        Ok(signature)
    }

    /// Reads what follows a global's `=`.
    pub(super) fn variable(&mut self) -> Read<()> {
        let is_declared = self.linkage().is_some_and(|it| it.starts_with("extern"));
        if self.cursor.eat("thread_local") && self.cursor.sees(b'(') {
            self.cursor.skip();
        }
        self.eat_any(ANONYMITIES);
        self.address_space()?;
        self.cursor.eat("externally_initialized");
        if is_among(self.cursor.word(), "alias ifunc") {
            return Err(Stop::Beyond);
        }
        self.eat_any("global constant").ok_or_else(|| self.expected("`global` or `constant`"))?;
        let (at, ty) = (self.here(), self.ty()?);
        require(ty != Ty::Label, at, || "no variable holds a label".into())?;
        if !is_declared {
            self.constant(&ty)?;
        }
        while self.cursor.eat(",") {
            self.property()?;
        }
        self.function_attributes()
    }

    /// Reads what follows the `=` of a named type.
    pub(super) fn type_definition(&mut self) -> Read<()> {
        self.expect("type")?;
        if self.cursor.eat("opaque") { Ok(()) } else { self.any_type().map(drop) }
    }

    /// Reads what follows the `=` of a metadata node.
    pub(super) fn node_definition(&mut self) -> Read<()> {
        self.cursor.eat("distinct");
        let fits = match self.cursor.ahead(1).tag {
            Tag::Punct(b'{') => self.cursor.sees(b'!'),
            next => next == Tag::Punct(b'(') && self.cursor.peek().tag == Tag::Metadata,
        };
        require(fits, self.here(), || "expected a metadata node".into())?;
        self.node();
        Ok(())
    }

    fn linkage(&mut self) -> Option<&str> {
        let linkage = self.eat_any(LINKAGES);
        for words in QUALIFIERS {
            self.eat_any(words);
        }
        linkage
    }

    fn property(&mut self) -> Read<()> {
        let (word, start) = (self.cursor.word(), self.cursor);
        match (self.cursor.next().tag, word) {
            (Tag::Metadata, _) => _ = self.node(),
            (_, "section" | "partition" | "gc" | "code_model") => _ = self.string()?,
            (_, "prefix" | "prologue" | "personality") => drop(self.operand()?),
            (_, "align") => self.alignment()?,
            (_, "comdat") if self.cursor.sees(b'(') => _ = self.cursor.skip(),
            _ if word == "comdat" || word.contains("sanitize_") => {}
            _ => {
                self.cursor = start;
                return Err(self.expected("an attribute"));
            }
        }
        Ok(())
    }
}
