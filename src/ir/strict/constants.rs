//! Operands and constants, each against the type that stands before it.

use bstr::ByteSlice;

use super::reader::{Read, Reader, Stop, is_among, require};
use super::ty::Ty;
use crate::ir::instruction::skip_constant;
use crate::ir::lexer::{Span, Tag};
use crate::ir::opaque::starts_constant_expression;

/// An operand that has been read.
pub(super) struct Typed {
    pub(super) ty: Ty,
    /// Where its type starts.
    pub(super) at: Span,
    pub(super) is_local: bool,
    /// If it is an integer literal, or a vector of copies of one.
    pub(super) number: Option<u128>,
}

impl Reader<'_> {
    pub(super) fn operand(&mut self) -> Read<Typed> {
        let (at, ty) = (self.here(), self.ty()?);
        Ok(Typed { at, ..self.value(&ty)? })
    }

    /// An operand after a comma.
    pub(super) fn next_operand(&mut self) -> Read<Typed> {
        self.expect(",")?;
        self.operand()
    }

    pub(super) fn value(&mut self, ty: &Ty) -> Read<Typed> {
        let (at, is_local) = (self.here(), self.cursor.peek().tag == Tag::Local);
        let mut number = None;
        if *ty == Ty::Metadata {
            while !self.cursor.is_done() && !self.cursor.sees(b',') {
                self.cursor.skip();
            }
        } else if is_local {
            self.uses.push((self.cursor.next(), ty.clone()));
        } else {
            number = self.constant(ty)?;
        }
        Ok(Typed { ty: ty.clone(), at, is_local, number })
    }

    /// Gives the value of an integer, or of each lane if they are equal.
    pub(super) fn constant(&mut self, ty: &Ty) -> Read<Option<u128>> {
        let (token, word) = (self.cursor.peek(), self.cursor.word());
        let start = self.cursor;
        let wrong = || Stop::from(start.expected(&format!("a constant of type {ty}")));
        let fits = match (token.tag, word, ty) {
            (_, "undef" | "poison" | "zeroinitializer", _) => ty.is_data() || *ty == Ty::Token,
            (_, "null", _) => ty.is_pointer(),
            (_, "none", _) => *ty == Ty::Token,
            (Tag::Number, _, &Ty::Int(width)) | (_, "true" | "false", &Ty::Int(width)) => {
                return self.cursor.integer(width.min(128) as u32).map(Some).ok_or_else(wrong);
            }
            (Tag::Number, _, &Ty::Float("half" | "float" | "double", width)) => {
                return self.cursor.float(width as u32).map(|_| None).ok_or_else(wrong);
            }
            (Tag::Number, _, Ty::Float(..)) => { start }.integer(128).is_none(),
            (Tag::Global, _, &Ty::Pointer(space)) => return self.address(space).map(|()| None),
            (Tag::Punct(b'{' | b'[' | b'<'), ..) => return self.aggregate(ty)?.ok_or_else(wrong),
            (_, "c", Ty::Array(count, element)) => {
                self.cursor.next();
                let length = self.string()?.string(self.module.text).len() as u64;
                let fits = length == *count && **element == Ty::Int(8);
                let cause = || format!("this string is a [{length} x i8], not a {ty}");
                return require(fits, token.span, cause).map(|()| None);
            }
            (_, "splat", Ty::Vector(_, element)) => {
                self.cursor.next();
                return self.bracketed(b'(', |this| this.element(element));
            }
            (_, "blockaddress" | "dso_local_equivalent" | "no_cfi" | "ptrauth", Ty::Pointer(_)) => {
                skip_constant(&mut self.cursor);
                return Ok(None);
            }
            _ if starts_constant_expression(&self.cursor) => {
                let own = self.expression()?;
                let cause = || format!("this constant is of type {own}, not {ty}");
                return require(own == *ty, token.span, cause).map(|()| None);
            }
            (Tag::Word, ..) if !is_among(word, "true false c splat") => {
                return Err(self.expected(&format!("a value of type {ty}")));
            }
            _ => false,
        };
        self.cursor.next();
        if fits { Ok((word == "zeroinitializer").then_some(0)) } else { Err(wrong()) }
    }

    fn address(&mut self, space: u64) -> Read<()> {
        let (token, module) = (self.cursor.next(), self.module);
        let (name, spelled) = (token.name(module.text), token.span.of(module.text).as_bstr());
        let tokens = module.global_to_tokens.get(&name).cloned().unwrap_or(0..0);
        let mut header = module.cursor(tokens);
        let mut own = Some(0);
        while !header.is_done() && !is_among(header.word(), "global constant") {
            if header.eat("addrspace") {
                own = { header }.skip().integer(64);
            }
            header.skip();
        }
        let is_variable = !header.is_done();
        let is_intrinsic = name.starts_with(b"llvm.") && !is_variable;
        require(!is_intrinsic, token.span, || format!("`{spelled}` has no address"))?;
        let fits = !is_variable || own.is_none_or(|it| it == space.into());
        require(fits, token.span, || format!("`{spelled}` is not in address space {space}"))
    }

    /// A constant after its type, which must be `ty`.
    fn element(&mut self, ty: &Ty) -> Read<Option<u128>> {
        let (at, stated) = (self.here(), self.ty()?);
        require(stated == *ty, at, || format!("expected `{ty}`, found `{stated}`"))?;
        self.constant(ty)
    }

    /// `None` if the brackets are not those of `ty`.
    fn aggregate(&mut self, ty: &Ty) -> Read<Option<Option<u128>>> {
        let (at, mut count) = (self.here(), 0);
        let Tag::Punct(open) = self.cursor.peek().tag else { return Ok(None) };
        let (wanted, numbers) = match (self.unfolded(ty)?, open) {
            (Some(Ty::Array(wanted, element)), b'[') => {
                (wanted, self.list(open, |this| this.element(&element))?)
            }
            (Some(Ty::Vector(lanes, element)), b'<') if !lanes.is_scalable => {
                (lanes.count, self.list(open, |this| this.element(&element))?)
            }
            (Some(Ty::Struct { is_packed, fields }), b'{' | b'<')
                if is_packed == (open == b'<') =>
            {
                let mut field = |this: &mut Self| {
                    count += 1;
                    let extra = || this.here().fault(format!("{ty} has no such field"));
                    this.element(fields.get(count - 1).ok_or_else(extra)?)
                };
                let numbers = match is_packed {
                    true => self.bracketed(open, |this| this.list(b'{', &mut field))?,
                    false => self.list(open, field)?,
                };
                (fields.len() as u64, numbers)
            }
            _ => return Ok(None),
        };
        require(numbers.len() as u64 == wanted, at, || format!("{ty} needs {wanted} elements"))?;
        let first = numbers.first().copied().flatten();
        Ok(Some(first.filter(|_| numbers.iter().all(|it| *it == first))))
    }

    /// Each LLVM has fewer kinds of constant expression than the last. All are accepted.
    fn expression(&mut self) -> Read<Ty> {
        let (at, opcode, before) = (self.here(), self.cursor.word(), self.uses.len());
        let mut after = self.cursor;
        skip_constant(&mut after);
        let words = &after.tokens[self.cursor.at..after.at];
        if words.iter().any(|it| it.span.of(after.text) == b"inrange") {
            return Err(Stop::Beyond);
        }
        self.cursor.next();
        let ty = match opcode {
            "getelementptr" => {
                while self.eat_any("inbounds nusw nuw").is_some() {}
                self.bracketed(b'(', Self::address_computation)?
            }
            "add" | "sub" | "mul" | "shl" | "xor" => {
                while self.eat_any("nuw nsw").is_some() {}
                self.bracketed(b'(', |this| {
                    let (first, second) = (this.operand()?, this.next_operand()?);
                    let fits = first.ty == second.ty && first.ty.has_integers();
                    require(fits, at, || format!("these types do not fit `{opcode}`"))?;
                    Ok(first.ty)
                })?
            }
            "trunc" | "bitcast" | "ptrtoint" | "ptrtoaddr" | "inttoptr" | "addrspacecast" => {
                self.bracketed(b'(', |this| this.cast(opcode))?
            }
            _ => return Err(Stop::Beyond),
        };
        require(self.uses.len() == before, at, || "a constant cannot use a local value".into())?;
        Ok(ty)
    }
}
