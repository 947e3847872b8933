//! Calls and invokes.

use bstr::ByteSlice;

use super::attributes::{check_returned, check_types, is_attribute};
use super::constants::Typed;
use super::intrinsics::{check_call, is_intrinsic};
use super::reader::{Read, Reader, require};
use super::ty::{Signature, Ty};
use crate::ir::instruction::skip_constant;
use crate::ir::lexer::{Tag, Token};

impl Reader<'_> {
    pub(super) fn call(&mut self, is_invoke: bool) -> Read<Ty> {
        self.convention()?;
        let result_attributes = self.value_attributes(true)?;
        let space = self.address_space()?;
        let (at, stated) = (self.here(), self.any_type()?);
        let callee = self.callee(space)?;
        let (mut arguments, mut attributes) = (Vec::new(), Vec::new());
        let result = if let Ty::Function(it) = &stated { &it.result } else { &stated };
        let passed = self.signature(result.clone(), |this| {
            let (at, ty) = (this.here(), this.ty()?);
            let own = this.value_attributes(false)?;
            check_types(&own, &ty)?;
            arguments.push(Typed { at, ..this.value(&ty)? });
            attributes.push((ty.clone(), own));
            Ok(ty)
        })?;
        let signature = if let Ty::Function(it) = &stated { it } else { &passed };
        let fits = match signature.is_variadic {
            true => passed.parameters.starts_with(&signature.parameters),
            false => passed.parameters == signature.parameters,
        };
        require(fits, at, || format!("the arguments do not fit {signature}"))?;
        check_types(&result_attributes, result)?;
        check_returned(&attributes, result)?;
        let name = (callee.tag == Tag::Global).then(|| callee.name(self.module.text));
        let name = name.unwrap_or_default();
        if name.starts_with(b"llvm.") {
            self.intrinsic_call(callee, signature, &arguments)?;
        }
        self.function_attributes()?;
        if self.cursor.sees(b'[') {
            let is_assumption = *name == *b"llvm.assume";
            self.list(b'[', |this| this.bundle(is_assumption))?;
        }
        for word in ["to", "unwind"].iter().filter(|_| is_invoke) {
            self.expect(word)?;
            self.label()?;
        }
        Ok(result.clone())
    }

    fn callee(&mut self, space: Option<u64>) -> Read<Token> {
        let token = self.cursor.peek();
        if self.cursor.eat("asm") {
            while self.eat_any("sideeffect alignstack inteldialect unwind").is_some() {}
            self.string()?;
            self.expect(",")?;
            self.string()?;
        } else if token.tag == Tag::Global {
            self.cursor.next();
        } else if space.is_none() && self.module.layout.contains_str("P") {
            // The layout says where code is.
            skip_constant(&mut self.cursor);
        } else {
            self.value(&Ty::Pointer(space.unwrap_or(0)))?;
        }
        Ok(token)
    }

    fn intrinsic_call(
        &mut self,
        callee: Token,
        called: &Signature,
        arguments: &[Typed],
    ) -> Read<()> {
        let (name, at) = (callee.name(self.module.text), callee.span);
        let shown = name.as_bstr();
        if let Some(tokens) = self.module.global_to_tokens.get(&name) {
            let declared = self.within(self.module.cursor(tokens.clone()), Self::header)?;
            let fits = declared == *called || !is_intrinsic(&name);
            require(fits, at, || format!("`@{shown}` is declared as {declared}"))?;
        } else if !is_intrinsic(&name) {
            return Err(
                self.novel(at.fault(format!("`@{shown}` is neither declared nor an intrinsic")))
            );
        }
        check_call(&name.to_str_lossy(), at, &called.result, arguments)
    }

    fn bundle(&mut self, is_assumption: bool) -> Read<()> {
        let tag = self.string()?;
        let operands = self.list(b'(', Self::operand)?;
        if !is_assumption {
            return Ok(());
        }
        let name = tag.string(self.module.text).to_str_lossy().into_owned();
        let types: Vec<&Ty> = operands.iter().map(|it| &it.ty).collect();
        let fits = match (&*name, &types[..]) {
            ("align", [Ty::Pointer(_), Ty::Int(_)] | [Ty::Pointer(_), Ty::Int(_), Ty::Int(_)])
            | ("dereferenceable" | "dereferenceable_or_null", [Ty::Pointer(_), Ty::Int(_)])
            | ("separate_storage", [Ty::Pointer(_), Ty::Pointer(_)])
            | ("nonnull" | "noundef", [_])
            | ("ignore", _) => true,
            ("align" | "dereferenceable" | "separate_storage" | "nonnull" | "noundef", _) => false,
            _ if is_attribute(&name) => true,
            _ => return Err(self.novel(tag.span.fault(format!("`{name}` is no attribute")))),
        };
        require(fits, tag.span, || format!("these operands do not fit \"{name}\""))
    }
}
