//! Attributes of parameters, results and functions.

use bstr::ByteSlice;

use super::cursor::{Cursor, Type};
use super::lexer::Tag;
use super::module::Module;
use crate::error::Fault;
use crate::semantics::{Flags, Range, class_ranges};

/// What attributes and metadata say about one value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Attributes {
    /// Poison or undef here is undefined behaviour.
    pub(crate) noundef: bool,
    /// The value, or each lane of it, is poison unless it lies in one interval of each set.
    pub(crate) ranges: Vec<Vec<Range>>,
    /// The fast-math flags of a call or a phi. They also count as `unmodelled`.
    pub(crate) math: Flags,
    /// There is an attribute whose meaning is not modelled.
    pub(crate) unmodelled: bool,
}

impl Attributes {
    /// Reads the next attribute of a value of type `ty`.
    pub(super) fn read_one(&mut self, cursor: &mut Cursor, ty: &Type) -> Result<(), Fault> {
        let word = cursor.word();
        cursor.skip();
        match word {
            "noundef" => self.noundef = true,
            "range" => {
                let mut inside = cursor.group(b'(')?;
                if let Some(width) = inside.ty()?.width() {
                    let start =
                        inside.integer(width).ok_or_else(|| inside.expected("an integer"))?;
                    inside.expect(",")?;
                    let end = inside.integer(width).ok_or_else(|| inside.expected("an integer"))?;
                    self.ranges.push(vec![Range { start, end }]);
                } else {
                    self.unmodelled = true;
                }
            }
            "nofpclass" => match (cursor.group(b'(')?.float_classes()?, ty.element()) {
                (Some(classes), &Type::Float(width)) => {
                    self.ranges.push(class_ranges(width, !classes))
                }
                _ => self.unmodelled = true,
            },
            // These concern the calling convention and linking, not the value.
            "signext" | "zeroext" | "noext" | "inreg" | "immarg" | "private" | "internal"
            | "external" | "dso_local" | "hidden" | "protected" | "ccc" => {}
            _ => {
                self.unmodelled = true;
                self.math |= Flags::from_word(word).unwrap_or_default() & Flags::MATH;
                if cursor.sees(b'(')
                    || (matches!(word, "align" | "cc") && cursor.peek().tag == Tag::Number)
                {
                    cursor.skip();
                }
            }
        }
        Ok(())
    }

    /// Reads the attributes that stand before a result type.
    pub(super) fn read_until_type(cursor: &mut Cursor) -> Result<Attributes, Fault> {
        let (mut attributes, ty) = (Attributes::default(), Attributes::type_after(*cursor));
        while precedes_type(cursor) {
            attributes.read_one(cursor, &ty)?;
        }
        Ok(attributes)
    }

    /// The type that follows the attributes at `cursor`.
    pub(super) fn type_after(mut cursor: Cursor) -> Type {
        while precedes_type(&cursor) {
            cursor.skip();
        }
        cursor.ty().unwrap_or(Type::Other)
    }
}

/// The last word before a function's name is its type, even if it is new to us.
fn precedes_type(cursor: &Cursor) -> bool {
    !cursor.is_done() && !cursor.sees_type() && cursor.ahead(1).tag != Tag::Global
}

/// One attribute of a function or a call: `nounwind`, `memory(none)` or `"key"="value"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FunctionAttribute<'a> {
    pub(crate) name: &'a [u8],
    pub(crate) value: &'a [u8],
    pub(crate) quoted: bool,
}

impl FunctionAttribute<'_> {
    /// Whether a call of a pure intrinsic means the same with and without this attribute.
    pub(crate) fn is_inert(&self) -> bool {
        const INERT: &str = "nounwind willreturn nofree nosync nocallback norecurse speculatable \
            readnone readonly memory mustprogress nocreateundeforpoison nobuiltin noinline \
            alwaysinline inlinehint cold hot convergent nomerge optsize minsize uwtable";
        self.quoted || INERT.split(' ').any(|name| name.as_bytes() == self.name)
    }
}

/// Reads function attributes up to a comma, a bracket or the end. Groups are expanded when
/// `module` is given.
pub(super) fn read_function_attributes<'a>(
    cursor: &mut Cursor<'a>,
    module: Option<&'a Module<'a>>,
) -> Vec<FunctionAttribute<'a>> {
    let mut attributes = Vec::new();
    let unquoted = |text: &'a [u8]| text.trim_with(|c| "\"()".contains(c));
    while !cursor.is_done() && !matches!(cursor.peek().tag, Tag::Punct(b',' | b'[' | b'{')) {
        let (token, name) = (cursor.peek(), cursor.spelling());
        cursor.skip();
        if token.tag == Tag::Hash {
            if let Some(mut group) = module.and_then(|module| module.attribute_group(name)) {
                attributes.extend(read_function_attributes(&mut group, None));
            }
            continue;
        }
        let mut value: &[u8] = b"";
        if cursor.eat("=") || cursor.sees(b'(') {
            let first = cursor.peek().span;
            cursor.skip();
            value = first.to(cursor.previous().span).of(cursor.text);
        }
        let quoted = token.tag == Tag::Str;
        attributes.push(FunctionAttribute { name: unquoted(name), value: unquoted(value), quoted });
    }
    attributes
}
