//! Reads a function's header and blocks, and ties every name to its definition.

use std::borrow::Cow;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::attributes::{Attributes, FunctionAttribute, read_function_attributes};
use super::cfg::Cfg;
use super::cursor::{Cursor, Type};
use super::function::{Block, BlockId, Function, Inst, InstId, Kind, Name, Value};
use super::gpu::Processor;
use super::lexer::{Span, Tag, Token};
use super::module::{Definition, Module};
use super::opaque::{Class, classify, skip_instruction};
use super::{instruction, validity};
use crate::error::{Error, Fault};

impl<'a> Module<'a> {
    /// Reads and checks one function.
    pub(crate) fn function(&'a self, definition: &'a Definition) -> Result<Function<'a>, Error> {
        self.function_on(definition, Processor::default())
    }

    /// `function`, where the user has named the processor.
    pub(crate) fn function_on(
        &'a self,
        definition: &'a Definition,
        processor: Processor,
    ) -> Result<Function<'a>, Error> {
        let read = read_function(self, definition);
        let mut function = read.map_err(|fault| fault.located(self.file, self.text))?;
        function.settle_gpu_operators(processor);
        Ok(function)
    }
}

/// What a `define` or a `declare` says before the body.
pub(crate) struct Header<'a> {
    pub(crate) return_type: Type,
    pub(crate) parameters: Vec<(Type, Attributes, Option<Token>)>,
    pub(crate) attributes: Vec<FunctionAttribute<'a>>,
}

pub(super) fn read_header<'a>(
    module: &'a Module<'a>,
    mut cursor: Cursor<'a>,
) -> Result<Header<'a>, Fault> {
    Attributes::read_until_type(&mut cursor)?;
    let return_type = cursor.ty()?;
    cursor.next();
    let mut list = cursor.group(b'(')?;
    let mut parameters = Vec::new();
    while !list.is_done() && !list.eat("...") {
        let (ty, mut attributes) = (list.ty()?, Attributes::default());
        while !matches!(list.peek().tag, Tag::Local | Tag::Punct(b',') | Tag::End) {
            attributes.read_one(&mut list, &ty)?;
        }
        parameters.push((ty, attributes, (list.peek().tag == Tag::Local).then(|| list.next())));
        if !list.is_done() {
            list.expect(",")?;
        }
    }
    let attributes = read_function_attributes(&mut cursor, Some(module));
    Ok(Header { return_type, parameters, attributes })
}

fn read_function<'a>(
    module: &'a Module<'a>,
    definition: &'a Definition,
) -> Result<Function<'a>, Fault> {
    let header = read_header(module, module.cursor(definition.header.clone()))?;
    let mut body = Body {
        module,
        insts: Vec::new(),
        blocks: Vec::new(),
        use_list_orders: Vec::new(),
        key_to_local: FxHashMap::default(),
        next_number: 0,
    };
    for (ty, attributes, name) in header.parameters {
        body.add(Inst { attributes, ..Inst::new("", Kind::Parameter, ty) }, name, true)?;
    }
    body.read_blocks(
        module.cursor(definition.body.clone()),
        module.tokens[definition.body.end].span,
    )?;
    body.resolve(&header.return_type)?;
    let successors =
        |block: &Block| body.insts[block.end.index()].labels.iter().map(|it| it.0).collect();
    let mut function = Function {
        module,
        name: &definition.name,
        attributes: header.attributes,
        cfg: Cfg::new(body.blocks.iter().map(successors).collect()),
        blocks: body.blocks,
        insts: body.insts,
        use_list_orders: body.use_list_orders,
        vectors: Default::default(),
        pointers: None,
        promised: Vec::new(),
        changed: false,
        revision: 0,
        deletions: Vec::new(),
        first_serial: None,
    };
    function.read_vectors()?;
    function.keep_bits_apart();
    validity::check(&function)?;
    Ok(function)
}

#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Number(u32),
    Name(Cow<'a, [u8]>),
}

impl<'a> Key<'a> {
    fn of(token: Token, text: &'a [u8]) -> Key<'a> {
        token.number(text).map_or_else(|| Key::Name(token.name(text)), Key::Number)
    }
}

#[derive(Clone, Copy)]
enum Local {
    Inst(InstId),
    Block(BlockId),
}

struct Body<'a> {
    module: &'a Module<'a>,
    insts: Vec<Inst<'a>>,
    blocks: Vec<Block>,
    use_list_orders: Vec<Span>,
    key_to_local: FxHashMap<Key<'a>, Local>,
    next_number: u32,
}

impl<'a> Body<'a> {
    fn read_blocks(&mut self, mut cursor: Cursor<'a>, closing_brace: Span) -> Result<(), Fault> {
        let mut terminated = true;
        while !cursor.is_done() {
            let first = cursor.peek();
            if cursor.word().starts_with("uselistorder") {
                skip_instruction(&mut cursor);
                self.use_list_orders.push(first.span.to(cursor.previous().span));
                continue;
            }
            let label = (first.tag == Tag::Label).then(|| cursor.next());
            if terminated || label.is_some() {
                self.check_block_is_closed(first.span)?;
                let name = self.define(label, Local::Block(BlockId(self.blocks.len() as u32)))?;
                let start = self.insts.len() as u32;
                let (text, insts) = (start..start, start..start);
                self.blocks.push(Block { name, text, insts, is_relinked: false, ..Block::fresh() });
            }
            terminated = label.is_none() && self.read_instruction(&mut cursor)?;
        }
        if self.blocks.is_empty() {
            return Err(closing_brace.fault("a function needs at least one block"));
        }
        self.check_block_is_closed(closing_brace)
    }

    fn check_block_is_closed(&self, next: Span) -> Result<(), Fault> {
        let Some(block) = self.blocks.last() else { return Ok(()) };
        let last =
            self.insts.last().filter(|last| !block.insts.is_empty() && last.kind != Kind::Debug);
        match last.map(|last| classify(last.opcode)) {
            Some(Some(Class::Terminator) | None) => Ok(()),
            _ => Err(next.fault("the block that ends here has no terminator")),
        }
    }

    /// Returns whether the instruction ends its block.
    fn read_instruction(&mut self, cursor: &mut Cursor<'a>) -> Result<bool, Fault> {
        let first = cursor.peek();
        let name = (first.tag == Tag::Local).then(|| cursor.next());
        if name.is_some() {
            cursor.expect("=")?;
            if cursor.word().is_empty() {
                return Err(cursor.expected("an instruction"));
            }
        }
        let start = cursor.at;
        skip_instruction(cursor);
        let tokens = Cursor::new(cursor.text, &cursor.tokens[start..cursor.at]);
        let mut inst = instruction::read(self.module, tokens)?;
        inst.span = first.span.to(cursor.previous().span);
        inst.block = BlockId(self.blocks.len() as u32 - 1);
        let class = classify(inst.opcode);
        let has_result = match (class, inst.opcode) {
            (_, "call" | "invoke" | "callbr") => inst.ty != Type::Void,
            (Some(Class::Binary | Class::Valued), _) | (_, "catchswitch") => true,
            (Some(_), _) => false,
            (None, _) => name.is_some(),
        };
        if name.is_some() && !has_result {
            return Err(first.span.fault("this instruction has no result to name"));
        }
        let block = &mut self.blocks[inst.block.index()];
        block.end = InstId(block.text.end);
        block.text.end += 1;
        block.insts.end += 1;
        self.add(inst, name, has_result)?;
        Ok(class == Some(Class::Terminator))
    }

    fn add(
        &mut self,
        mut inst: Inst<'a>,
        name: Option<Token>,
        has_result: bool,
    ) -> Result<(), Fault> {
        let id = InstId(self.insts.len() as u32);
        if has_result {
            inst.name = self.define(name, Local::Inst(id))?;
        }
        inst.state.anchor = id;
        self.insts.push(inst);
        Ok(())
    }

    fn define(&mut self, token: Option<Token>, local: Local) -> Result<Name, Fault> {
        let text = self.module.text;
        let key = token.map_or(Key::Number(self.next_number), |token| Key::of(token, text));
        let span = token.map_or(Span::default(), |token| token.span);
        let name = match key {
            Key::Name(_) => Name::Spelled(span),
            Key::Number(number) => Name::Numbered(number, span),
        };
        let spelled = span.of(text).as_bstr();
        if self.key_to_local.insert(key, local).is_some() {
            return Err(span.fault(format!("`{spelled}` is defined twice")));
        }
        if let Name::Numbered(number, _) = name {
            if number < self.next_number {
                return Err(span.fault(format!(
                    "`{spelled}` must be numbered {} or higher",
                    self.next_number
                )));
            }
            self.next_number = number.saturating_add(1);
        }
        Ok(name)
    }

    fn look_up(&self, span: Span) -> Option<Local> {
        let token = Token { tag: Tag::Local, starts_line: false, span };
        self.key_to_local.get(&Key::of(token, self.module.text)).copied()
    }

    fn resolve(&mut self, return_type: &Type) -> Result<(), Fault> {
        let text = self.module.text;
        let is_not = |span: Span, what: &str| {
            span.fault(format!("`{}` is not {what}", span.of(text).as_bstr()))
        };
        for user in 0..self.insts.len() {
            let mut operands = std::mem::take(&mut self.insts[user].operands);
            for operand in operands.iter_mut().filter(|operand| operand.inst().is_some()) {
                let Some(Local::Inst(id)) = self.look_up(operand.span) else {
                    return Err(is_not(operand.span, "a defined value"));
                };
                operand.value = Value::Inst(id);
                let is_debug = self.insts[user].kind == Kind::Debug;
                let used = &mut self.insts[id.index()];
                // Where a definition does not state its type, the first use does.
                if used.ty == Type::Other && (used.kind == Kind::Opaque || used.is_pure()) {
                    used.ty = operand.ty.clone();
                } else if conflict(&used.ty, &operand.ty) {
                    return Err(is_not(operand.span, &format!("of type {}", operand.ty)));
                }
                if !is_debug {
                    used.state.users.push(InstId(user as u32));
                    used.state.use_count += 1;
                }
            }
            let returned = operands.first().map_or(&Type::Void, |operand| &operand.ty);
            if self.insts[user].kind == Kind::Ret && conflict(return_type, returned) {
                return Err(self.insts[user]
                    .span
                    .fault(format!("the function returns {return_type}")));
            }
            self.insts[user].operands = operands;
            for at in 0..self.insts[user].labels.len() {
                let span = self.insts[user].labels[at].1;
                let Some(Local::Block(block)) = self.look_up(span) else {
                    return Err(is_not(span, "a defined block"));
                };
                self.insts[user].labels[at].0 = block;
            }
        }
        Ok(())
    }
}

/// `Type::Other` may be a name for a structure, or stand for a type that a use does not state.
fn conflict(defined: &Type, used: &Type) -> bool {
    match (defined, used) {
        (_, Type::Other) => false,
        (Type::Other, _) => used.lane_width().is_some() || *used == Type::Pointer,
        _ => defined != used,
    }
}
