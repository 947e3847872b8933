//! Sizes and offsets under a module's data layout. A type that is not understood has none.

use bstr::ByteSlice;

use super::cursor::{Cursor, Type};
use super::function::{Function, InstId, Value};
use super::lexer::Tag;
use super::module::Module;

/// Types that may be looked at for one address. This also bounds the recursion.
const MAX_TYPES: u32 = 600;

/// What a scalar `getelementptr` computes.
pub(crate) struct Address<'a> {
    /// The name of a global, or else the base is the first operand.
    pub(crate) global: Option<&'a [u8]>,
    /// The sum of the offsets of structure fields.
    pub(crate) bytes: u64,
    /// The position of each other index among the operands, and the size that it steps by.
    pub(crate) strides: Vec<(usize, u64)>,
}

#[derive(Clone, Copy)]
struct Extent {
    size: u64,
    alignment: u64,
}

impl<'a> Function<'a> {
    pub(crate) fn address(&self, id: InstId) -> Option<Address<'a>> {
        let (inst, module) = (&self[id], self.module);
        let mut cursor = module.spanned(inst.span);
        while !cursor.is_done() && !cursor.eat("getelementptr") {
            cursor.next();
        }
        while cursor.eat("inbounds") || cursor.eat("nusw") || cursor.eat("nuw") {}
        let mut current = cursor;
        cursor.ty().ok()?;
        (inst.opcode == "getelementptr" && cursor.eat(",") && cursor.eat("ptr")).then_some(())?;
        let global = match cursor.next() {
            base if base.tag == Tag::Global => Some(base.span.of(module.text)),
            base => (base.tag == Tag::Local).then_some(None)?,
        };
        let mut address = Address { global, bytes: 0, strides: Vec::new() };
        let mut types = Types { module, left: MAX_TYPES };
        let first = usize::from(global.is_none());
        for (at, index) in inst.operands.iter().enumerate().skip(first) {
            let fits = index.ty.width().is_some_and(|width| Some(width) <= module.index_width());
            (fits && cursor.eat(",") && matches!(cursor.ty(), Ok(Type::Int(_)))).then_some(())?;
            (cursor.next().span == index.span).then_some(())?;
            if at > first {
                current = types.resolve(current)?;
                if !current.sees(b'[') {
                    let Value::Int(field) = index.value else { return None };
                    let (offset, ty) =
                        *types.fields(current)?.0.get(usize::try_from(field).ok()?)?;
                    (address.bytes, current) = (address.bytes.checked_add(offset)?, ty);
                    continue;
                }
                current = current.skip();
                current.at += 2;
            }
            address.strides.push((at, types.extent(current)?.size));
        }
        (cursor.is_done() || cursor.ahead(1).tag == Tag::Metadata).then_some(address)
    }
}

/// A cursor stands for the type that starts there.
struct Types<'a> {
    module: &'a Module<'a>,
    left: u32,
}

impl<'a> Types<'a> {
    fn resolve(&mut self, ty: Cursor<'a>) -> Option<Cursor<'a>> {
        self.left = self.left.checked_sub(1)?;
        if ty.peek().tag != Tag::Local {
            return Some(ty);
        }
        let tokens = self.module.type_to_tokens.get(&ty.peek().name(ty.text))?;
        let mut definition = self.module.cursor(tokens.clone());
        definition.eat("type").then_some(definition)
    }

    fn extent(&mut self, ty: Cursor<'a>) -> Option<Extent> {
        let mut after = ty;
        after.skip();
        if after.sees(b'*') || after.word() == "addrspace" {
            return None;
        }
        let mut ty = self.resolve(ty)?;
        if ty.sees(b'[') {
            let mut inside = ty.skip();
            let count = u64::try_from(inside.integer(128)?).ok()?;
            let element = inside.eat("x").then(|| self.extent(inside))??;
            return Some(Extent { size: element.size.checked_mul(count)?, ..element });
        }
        let bytes: u64 = match ty.word() {
            "" => return Some(self.fields(ty)?.1),
            "i1" | "i8" => 1,
            "i16" => 2,
            "i32" | "float" => 4,
            "i64" | "double" => 8,
            "ptr" => self
                .module
                .layout_entry(b"p")
                .map_or(Some(64), |it| it.first().copied())?
                .div_ceil(8)
                .into(),
            _ => return None,
        };
        let alignment = self.module.natural_alignment(ty.spelling())?;
        Some(Extent { size: bytes.checked_next_multiple_of(alignment)?, alignment })
    }

    /// The offset and the type of each field of a structure.
    fn fields(&mut self, mut ty: Cursor<'a>) -> Option<(Vec<(u64, Cursor<'a>)>, Extent)> {
        let packed = ty.sees(b'<');
        if packed {
            ty = ty.skip();
        }
        if self.module.layout_entry(b"a").is_some_and(|it| it.first().is_some_and(|&bits| bits > 8))
        {
            return None;
        }
        let mut inside = ty.group(b'{').ok()?;
        let (mut fields, mut whole) = (Vec::new(), Extent { size: 0, alignment: 1 });
        while !inside.is_done() {
            let field = self.extent(inside)?;
            let alignment = if packed { 1 } else { field.alignment };
            let offset = whole.size.checked_next_multiple_of(alignment)?;
            fields.push((offset, inside));
            whole = Extent {
                size: offset.checked_add(field.size)?,
                alignment: whole.alignment.max(alignment),
            };
            inside.ty().ok()?;
            inside.eat(",");
        }
        Some((
            fields,
            Extent { size: whole.size.checked_next_multiple_of(whole.alignment)?, ..whole },
        ))
    }
}

impl Module<'_> {
    /// The alignment that a load or a store of a scalar type has when it states none.
    pub(crate) fn natural_alignment(&self, ty: &[u8]) -> Option<u64> {
        let (key, position, default): (&[u8], usize, u64) = match ty {
            b"i1" | b"i8" => (ty, 1, 8),
            b"i16" => (ty, 1, 16),
            b"i32" | b"i64" => (ty, 1, 32),
            b"float" => (b"f32", 1, 32),
            b"double" => (b"f64", 1, 64),
            b"ptr" => (b"p", 2, 64),
            _ => return None,
        };
        let Some(numbers) = self.layout_entry(key) else { return Some(default / 8) };
        Some(u64::from(*numbers.get(position - 1)?) / 8)
    }

    /// The alignment that an `alloca` of a scalar type has when it states none.
    pub(crate) fn preferred_alignment(&self, ty: &[u8]) -> Option<u64> {
        let natural = self.natural_alignment(ty)?;
        let stated = match ty {
            b"ptr" => self.layout_entry(b"p").and_then(|it| it.get(2).copied()),
            b"float" => self.layout_entry(b"f32").and_then(|it| it.last().copied()),
            b"double" => self.layout_entry(b"f64").and_then(|it| it.last().copied()),
            _ => {
                self.layout_entry(ty).map_or((ty == b"i64").then_some(64), |it| it.last().copied())
            }
        };
        Some(stated.map_or(natural, |bits| u64::from(bits) / 8))
    }

    /// The width in which `getelementptr` computes offsets in the default address space.
    pub(crate) fn index_width(&self) -> Option<u32> {
        self.layout_entry(b"p").map_or(Some(64), |it| it.get(3).or(it.first()).copied())
    }

    fn layout_entry(&self, key: &[u8]) -> Option<Vec<u32>> {
        let mut entries = self.layout.split_str("-").filter_map(|entry| entry.split_once_str(":"));
        let (_, numbers) = entries.find(|it| it.0 == key || (key == b"p" && it.0 == b"p0"))?;
        Some(numbers.split_str(":").map_while(|it| it.to_str().ok()?.parse().ok()).collect())
    }
}
