//! The strict reading of a whole function and a whole module.

use std::borrow::Cow;

use bstr::ByteSlice;
use itertools::Itertools;
use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};
use rustc_hash::FxHashMap;

use super::flow;
use super::reader::{Reader, judged};
use super::ty::Ty;
use crate::error::{Error, Fault};
use crate::ir::function::{Function, InstId, Kind, Name};
use crate::ir::lexer::{Tag, Token};
use crate::ir::module::{Definition, Module};

impl<'a> Module<'a> {
    /// Fails on the first global, or else the first body, that LLVM would refuse.
    pub(crate) fn validate(&'a self) -> Result<(), Error> {
        let mut reader = Reader::new(self);
        let globals = self.global_to_tokens.values().chain(self.type_to_tokens.values());
        for tokens in globals.chain(self.node_to_tokens.values()).sorted_by_key(|it| it.start) {
            let cursor = self.cursor(tokens.clone());
            let name = self.tokens[..tokens.start].iter().rfind(|it| it.tag != Tag::Punct(b'='));
            let read = match name.map(|it| it.tag) {
                Some(Tag::Word) => reader.within(cursor, Reader::header).map(drop),
                Some(Tag::Global) => reader.within(cursor, Reader::variable),
                Some(Tag::Local) => reader.within(cursor, Reader::type_definition),
                Some(Tag::Metadata) => reader.within(cursor, Reader::node_definition),
                _ => Ok(()),
            };
            judged(read).map_err(|fault| fault.located(self.file, self.text))?;
        }
        let failure = |it: &'a Definition| self.typed_function(it).err();
        self.definitions.par_iter().find_map_first(failure).map_or(Ok(()), Err)
    }

    /// Reads a function strictly. It comes with the type of each parameter and instruction in
    /// turn, as LLVM spells it, where that could be told.
    pub(crate) fn typed_function(
        &'a self,
        definition: &'a Definition,
    ) -> Result<(Function<'a>, Vec<Option<impl ToString + use<>>>), Error> {
        let function = self.function(definition)?;
        let types = check(&function, definition).map_err(|it| it.located(self.file, self.text))?;
        Ok((function, types))
    }
}

fn check(function: &Function, definition: &Definition) -> Result<Vec<Option<Ty>>, Fault> {
    let (module, mut reader) = (function.module, Reader::new(function.module));
    let header = module.cursor(definition.header.clone());
    if definition.name.starts_with("llvm.") {
        return Err(header.peek().span.fault("an intrinsic cannot have a body"));
    }
    let signature = judged(reader.within(header, Reader::header))?;
    let parameter = |at: InstId| Some(signature.as_ref()?.parameters[at.index()].clone());
    let mut types: Vec<Option<Ty>> = function.parameters().map(parameter).collect();
    for inst in &function.insts[types.len()..] {
        let mut cursor = module.spanned(inst.span);
        cursor.at = if cursor.peek().tag == Tag::Local { 2 } else { 0 };
        let returned = signature.as_ref().map(|it| &it.result);
        types.push(match inst.kind {
            Kind::Debug => None,
            _ => judged(reader.within(cursor, |it| it.instruction(returned)))?,
        });
    }
    check_uses(function, &types, &reader.uses)?;
    flow::check(function).map(|()| types)
}

fn check_uses(
    function: &Function,
    types: &[Option<Ty>],
    uses: &[(Token, Ty)],
) -> Result<(), Fault> {
    let text = function.module.text;
    let key = |name: Name, tag: Tag| match name {
        Name::Spelled(span) => Some(Err(Token { tag, starts_line: false, span }.name(text))),
        Name::Numbered(number, _) => Some(Ok(number)),
        Name::None | Name::Fresh => None,
    };
    let values = function.insts.iter().zip(types).map(|(it, ty)| (key(it.name, Tag::Local), ty));
    let label = Some(Ty::Label);
    let blocks = function.blocks.iter().map(|it| (key(it.name, Tag::Label), &label));
    let key_to_type: FxHashMap<Result<u32, Cow<[u8]>>, &Option<Ty>> =
        values.chain(blocks).filter_map(|(key, ty)| Some((key?, ty))).collect();
    for (token, used) in uses {
        let name = token.span.of(text).as_bstr();
        let cause = match key_to_type.get(&token.number(text).ok_or_else(|| token.name(text))) {
            None => format!("`{name}` is not a defined value"),
            Some(Some(own)) if own != used => format!("`{name}` is of type {own}, not {used}"),
            Some(_) => continue,
        };
        return Err(token.span.fault(cause));
    }
    Ok(())
}
