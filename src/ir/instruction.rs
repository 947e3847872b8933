//! Reads one instruction whose extent is known.

use bstr::ByteSlice;

use super::attributes::{Attributes, read_function_attributes};
use super::cursor::{Cursor, Type};
use super::function::{BlockId, Inst, Kind, Operand, Value};
use super::lexer::Tag;
use super::module::Module;
use super::opaque::{self, local_operand};
use crate::error::Fault;
use crate::semantics::Flags;

/// Reads the instruction that `cursor` spans, from its opcode. Locals are left unresolved.
pub(super) fn read<'a>(module: &'a Module<'a>, cursor: Cursor<'a>) -> Result<Inst<'a>, Fault> {
    let mut reader = Reader { module, cursor, inst: Inst::new("", Kind::Opaque, Type::Other) };
    let is_record = cursor.peek().tag == Tag::Hash;
    if cursor.word().is_empty() && !is_record {
        return Err(cursor.expected("an instruction"));
    }
    let must_tail = reader.cursor.eat("musttail");
    while reader.cursor.eat("tail") || reader.cursor.eat("notail") {}
    reader.inst.opcode = reader.cursor.word();
    reader.cursor.next();
    let operands = reader.cursor;
    let understood = reader.read_operands(must_tail)?;
    let Reader { mut inst, cursor: mut rest, .. } = reader;
    if understood {
        read_attachments(module, &mut rest, &mut inst)?;
        return Ok(inst);
    }
    inst.operands.clear();
    inst.labels.clear();
    inst.kind = if is_record || inst.kind == Kind::Debug { Kind::Debug } else { Kind::Opaque };
    opaque::scan(module, operands, &mut inst);
    rest = operands;
    while !(rest.is_done() || (rest.sees(b',') && rest.ahead(1).tag == Tag::Metadata)) {
        rest.skip();
    }
    if rest.previous().tag == Tag::Punct(b',') {
        return Err(rest.expected("an operand"));
    }
    read_attachments(module, &mut rest, &mut inst)?;
    Ok(inst)
}

fn read_attachments(module: &Module, cursor: &mut Cursor, inst: &mut Inst) -> Result<(), Fault> {
    while !cursor.is_done() {
        if !cursor.eat(",") || cursor.peek().tag != Tag::Metadata {
            return Err(cursor.expected("the end of the instruction"));
        }
        let kind = cursor.next().span.of(cursor.text);
        let (first, name) = (cursor.peek(), cursor.spelling());
        let inline = cursor.eat("!");
        if !inline && first.tag != Tag::Metadata {
            return Err(cursor.expected("a metadata node"));
        }
        let inside = cursor.skip();
        if cursor.sees(b'(') {
            cursor.skip();
        }
        match kind {
            b"!dbg" => inst.location = Some(first.span.to(cursor.previous().span)),
            b"!fpmath" | b"!nofpclass" => inst.attributes.unmodelled = true,
            b"!noundef" => inst.attributes.noundef = true,
            b"!range" if inst.ty.element().width().is_some() => {
                let tuple = if inline { Some(inside) } else { module.tuple(name) };
                let ranges = tuple.and_then(Module::ranges);
                inst.attributes
                    .ranges
                    .push(ranges.ok_or_else(|| first.span.fault("malformed `!range`"))?);
            }
            _ => {}
        }
    }
    Ok(())
}

pub(super) struct Reader<'a> {
    module: &'a Module<'a>,
    pub(super) cursor: Cursor<'a>,
    pub(super) inst: Inst<'a>,
}

impl Reader<'_> {
    /// Returns whether the instruction is understood.
    fn read_operands(&mut self, must_tail: bool) -> Result<bool, Fault> {
        self.inst.kind = match self.inst.opcode {
            "call" | "invoke" | "callbr" => return self.call(must_tail),
            "load" => {
                while self.cursor.eat("atomic") || self.cursor.eat("volatile") {}
                self.inst.ty = self.cursor.ty()?;
                self.cursor.expect(",")?;
                return Ok(false);
            }
            "unreachable" => Kind::Unreachable,
            "ret" => {
                let ty = self.cursor.ty()?;
                if ty != Type::Void {
                    self.value(ty)?;
                }
                Kind::Ret
            }
            "br" => self.branch()?,
            "switch" => self.switch()?,
            "phi" => self.phi()?,
            "extractvalue" | "insertvalue" => self.aggregate()?,
            opcode @ ("extractelement" | "insertelement" | "shufflevector") => {
                return self.crossing(opcode);
            }
            opcode => return self.operator(opcode),
        };
        Ok(true)
    }

    fn call(&mut self, must_tail: bool) -> Result<bool, Fault> {
        let mut math = Flags::empty();
        while let Some(flags) =
            Flags::from_word(self.cursor.word()).filter(|&it| Flags::MATH.contains(it))
        {
            math |= flags;
            self.cursor.next();
        }
        let attributes = Attributes::read_until_type(&mut self.cursor)?;
        self.inst.attributes = Attributes {
            math,
            unmodelled: attributes.unmodelled || !math.is_empty(),
            ..attributes.clone()
        };
        self.inst.ty = self.cursor.ty()?;
        if self.inst.opcode != "call" || self.cursor.peek().tag != Tag::Global {
            return Ok(false);
        }
        let name = self.cursor.next();
        let callee = name.name(self.cursor.text).to_str_lossy().into_owned();
        if callee.starts_with("llvm.dbg.") {
            self.inst.kind = Kind::Debug;
            return Ok(false);
        }
        let inside = self.cursor.group(b'(')?;
        if !self.within(inside, Self::arguments)? {
            return Ok(false);
        }
        let arguments = self.inst.operands.len();
        let call_attributes = read_function_attributes(&mut self.cursor, Some(self.module));
        let has_bundles = self.cursor.sees(b'[');
        if has_bundles {
            opaque::scan(self.module, self.cursor.skip(), &mut self.inst);
        }
        let unmodelled =
            |operand: &Operand| operand.attributes.as_ref().is_some_and(|it| it.unmodelled);
        let plain = !must_tail
            && !has_bundles
            && !attributes.unmodelled
            && !self.inst.operands.iter().any(unmodelled)
            && call_attributes.iter().all(|attribute| attribute.is_inert());
        let intrinsic = plain
            .then(|| self.intrinsic(&callee, math).or_else(|| self.reduction(&callee, math)))
            .flatten();
        if intrinsic.is_some() {
            self.inst.attributes = attributes;
        }
        self.inst.kind = intrinsic.unwrap_or(Kind::Call { callee, arguments });
        Ok(true)
    }

    fn arguments(&mut self) -> Result<bool, Fault> {
        while !self.cursor.is_done() {
            if matches!(self.cursor.word(), "metadata" | "label" | "...") {
                return Ok(false);
            }
            let ty = self.cursor.ty()?;
            let mut attributes = Attributes::default();
            while self.sees_attribute() {
                attributes.read_one(&mut self.cursor, &ty)?;
            }
            self.value(ty)?;
            if let Some(operand) = self.inst.operands.last_mut() {
                operand.attributes =
                    (attributes != Attributes::default()).then(|| attributes.into());
            }
            if !self.cursor.is_done() {
                self.cursor.expect(",")?;
            }
        }
        Ok(true)
    }

    /// An argument's value comes last, so what is followed by more is an attribute.
    fn sees_attribute(&self) -> bool {
        let mut after = self.cursor;
        let could_be = matches!(after.peek().tag, Tag::Word | Tag::Str | Tag::Punct(b'='));
        skip_constant(&mut after);
        could_be && !after.is_done() && !after.sees(b',')
    }

    fn branch(&mut self) -> Result<Kind, Fault> {
        if self.cursor.word() != "label" {
            self.cursor.expect("i1")?;
            self.value(Type::Int(1))?;
            self.cursor.expect(",")?;
            self.label()?;
            self.cursor.expect(",")?;
        }
        self.label().map(|()| Kind::Br)
    }

    fn switch(&mut self) -> Result<Kind, Fault> {
        let case = |reader: &mut Self| {
            reader.typed_value()?;
            reader.cursor.expect(",")?;
            reader.label()
        };
        case(self)?;
        let cases = self.cursor.group(b'[')?;
        self.within(cases, |reader| {
            while !reader.cursor.is_done() {
                case(reader)?;
            }
            Ok(Kind::Switch)
        })
    }

    fn phi(&mut self) -> Result<Kind, Fault> {
        self.inst.attributes = Attributes::read_until_type(&mut self.cursor)?;
        self.inst.ty = self.cursor.ty()?;
        while self.cursor.sees(b'[') {
            let incoming = self.cursor.skip();
            self.within(incoming, |reader| {
                reader.value(reader.inst.ty.clone())?;
                reader.cursor.expect(",")?;
                reader.block_name()
            })?;
            if self.cursor.ahead(1).tag == Tag::Punct(b'[') {
                self.cursor.expect(",")?;
            }
        }
        Ok(Kind::Phi)
    }

    fn aggregate(&mut self) -> Result<Kind, Fault> {
        let inserts = self.inst.opcode == "insertvalue";
        let whole = self.typed_value()?;
        if inserts {
            self.cursor.expect(",")?;
            self.typed_value()?;
        }
        let (mut part, mut indices) = (whole.clone(), Vec::new());
        while indices.is_empty() || self.cursor.ahead(1).tag == Tag::Number {
            self.cursor.expect(",")?;
            let bad_index = self.cursor.expected("the index of a field");
            let Some(index) = self.cursor.integer(32) else { return Err(bad_index) };
            part = match part {
                Type::Struct(fields) => fields.get(index as usize).ok_or(bad_index)?.clone(),
                _ => Type::Other,
            };
            indices.push(index as u32);
        }
        self.inst.ty = if inserts { whole } else { part };
        Ok(if inserts { Kind::InsertValue(indices) } else { Kind::ExtractValue(indices) })
    }

    fn label(&mut self) -> Result<(), Fault> {
        self.cursor.expect("label")?;
        self.block_name()
    }

    fn block_name(&mut self) -> Result<(), Fault> {
        if self.cursor.peek().tag != Tag::Local {
            return Err(self.cursor.expected("the name of a block"));
        }
        self.inst.labels.push((BlockId::default(), self.cursor.next().span));
        Ok(())
    }

    pub(super) fn typed_value(&mut self) -> Result<Type, Fault> {
        let ty = self.cursor.ty()?;
        self.value(ty.clone()).map(|()| ty)
    }

    pub(super) fn value(&mut self, ty: Type) -> Result<(), Fault> {
        let cursor = &mut self.cursor;
        let token = cursor.peek();
        let value = match (token.tag, cursor.bits(&ty)) {
            (_, Some(number)) => Value::Int(number),
            (Tag::Local, _) => {
                self.inst.operands.push(local_operand(cursor.next(), ty));
                return Ok(());
            }
            _ if cursor.eat("poison") => Value::Poison,
            _ if cursor.eat("undef") => Value::Undef,
            _ if !could_be_constant(cursor, &ty) => return Err(cursor.expected(&value_of(&ty))),
            _ => {
                skip_constant(cursor);
                Value::Other
            }
        };
        let span = token.span.to(cursor.previous().span);
        self.inst.operands.push(Operand { value, ty, attributes: None, span });
        Ok(())
    }
}

impl<'a> Reader<'a> {
    fn within<T>(&mut self, inside: Cursor<'a>, read: impl FnOnce(&mut Self) -> T) -> T {
        let outside = std::mem::replace(&mut self.cursor, inside);
        let result = read(self);
        self.cursor = outside;
        result
    }
}

fn value_of(ty: &Type) -> String {
    if *ty == Type::Other { "a value".to_string() } else { format!("a value of type {ty}") }
}

fn could_be_constant(cursor: &Cursor, ty: &Type) -> bool {
    if ty.width().is_some() {
        return opaque::starts_constant_expression(cursor);
    }
    cursor.peek().opens() || matches!(cursor.peek().tag, Tag::Word | Tag::Number | Tag::Global)
}

pub(super) fn skip_constant(cursor: &mut Cursor) {
    if opaque::starts_constant_expression(cursor) {
        while !cursor.sees(b'(') {
            cursor.next();
        }
        if cursor.previous().span.of(cursor.text) == b"inrange" {
            cursor.skip();
        }
    } else if matches!(cursor.word(), "c" | "dso_local_equivalent" | "no_cfi")
        || (!cursor.word().is_empty() && cursor.ahead(1).tag == Tag::Punct(b'('))
    {
        cursor.next();
    }
    cursor.skip();
}
