//! Vector types and constants.
//!
//! Invariant: equal constants of one function have one id. A scalable vector, a vector of
//! pointers and one of more than `MAX_LANES` lanes are `Type::Other`.

use bstr::ByteSlice;
use itertools::Itertools;

use super::cursor::{Cursor, Type};
use super::dialect::Dialect;
use super::function::{Function, InstId, Value, Vectors};
use super::ids::VectorId;
use super::module::Module;
use crate::error::Fault;
use crate::semantics::MAX_LANES;
use crate::semantics::{Literal, Size, Sort};

/// How the architectures start that are little-endian unless they end in `eb` or `be`.
const LITTLE_ENDIAN: [&str; 15] = [
    "x86",
    "i386",
    "i486",
    "i586",
    "i686",
    "amd",
    "aarch64",
    "arm",
    "thumb",
    "riscv",
    "wasm",
    "nvptx",
    "loongarch",
    "bpfel",
    "powerpc64le",
];

impl Type {
    /// `None` for all but vectors.
    pub(crate) fn lanes(&self) -> Option<u32> {
        if let Type::Vector(lanes, _) = *self { Some(lanes) } else { None }
    }

    /// The type of a vector's lanes, or else the type itself.
    pub(crate) fn element(&self) -> &Type {
        if let Type::Vector(_, element) = self { element } else { self }
    }

    /// A vector of this type's elements, or one of them.
    pub(crate) fn with_lanes(&self, lanes: Option<u32>) -> Type {
        let element = self.element().clone();
        lanes.map_or(element.clone(), |lanes| Type::Vector(lanes, element.into()))
    }

    pub(crate) fn sized(sort: Sort, size: Size) -> Type {
        Type::of(sort, size.width).with_lanes(size.lanes.map(u32::from))
    }

    /// Of a number, a pointer or a vector of numbers.
    pub(crate) fn size(&self) -> Option<(Sort, Size)> {
        let (sort, width) = self.element().scalar()?;
        Some((sort, Size { width, lanes: self.lanes().map(|lanes| lanes as u8) }))
    }

    /// The width of each lane of an integer, a float or a vector of them.
    pub(crate) fn lane_width(&self) -> Option<u32> {
        match *self.element() {
            Type::Int(width) | Type::Float(width) => Some(width),
            _ => None,
        }
    }
}

impl From<Literal> for Value {
    fn from(literal: Literal) -> Value {
        match literal {
            Literal::Number(number) => Value::Int(number),
            Literal::Poison => Value::Poison,
            Literal::Undef => Value::Undef,
        }
    }
}

impl Cursor<'_> {
    /// Reads what stands between `<` and `>`.
    pub(super) fn vector_type(mut self) -> Option<Type> {
        let lanes = self.spelling().to_str().ok()?.parse().ok()?;
        self.next();
        let is_plain = (1..=MAX_LANES).contains(&lanes) && self.eat("x") && self.tokens.len() == 3;
        let element = is_plain.then(|| self.ty().ok())??;
        element.lane_width().map(|_| element.with_lanes(Some(lanes)))
    }

    /// Reads a constant of the vector type `ty`. `None` if it has an expression in it.
    pub(super) fn lanes(&mut self, ty: &Type) -> Result<Option<Vec<Value>>, Fault> {
        let (count, element) = (ty.lanes().unwrap_or(1) as usize, ty.element());
        let typed = |cursor: &mut Cursor| {
            let wrong = cursor.expected(&format!("`{element}`"));
            if cursor.ty()? == *element { Ok(cursor.lane(element)) } else { Err(wrong) }
        };
        if self.eat("splat") {
            return Ok(typed(&mut self.group(b'(')?)?.map(|lane| vec![lane; count]));
        }
        if matches!(self.word(), "poison" | "undef" | "zeroinitializer") {
            return Ok(self.lane(element).map(|lane| vec![lane; count]));
        }
        if !self.sees(b'<') {
            return Ok(None);
        }
        let (start, mut inside, mut lanes) = (self.peek().span, self.skip(), Vec::new());
        while !inside.is_done() {
            let Some(lane) = typed(&mut inside)? else { return Ok(None) };
            lanes.push(lane);
            if !inside.is_done() {
                inside.expect(",")?;
            }
        }
        if lanes.len() != count {
            return Err(start.fault(format!("this constant needs {count} lanes")));
        }
        Ok(Some(lanes))
    }

    fn lane(&mut self, element: &Type) -> Option<Value> {
        match self.bits(element) {
            Some(bits) => Some(Value::Int(bits)),
            None if self.eat("poison") => Some(Value::Poison),
            None => self.eat("undef").then_some(Value::Undef),
        }
    }
}

impl Function<'_> {
    /// One lane of a constant vector: a number, poison or undef.
    pub(crate) fn lane(&self, vector: Value, lane: u32) -> Option<Value> {
        match vector {
            Value::Vector(id) => Some(self.vectors.constants[id.0 as usize].1[lane as usize]),
            Value::Poison | Value::Undef => Some(vector),
            _ => None,
        }
    }

    /// The lanes of `value`, if it is a constant with `count` of them.
    pub(crate) fn literals(&self, value: Value, count: usize) -> Option<Vec<Literal>> {
        let literal = |lane: u32| match self.lane(value, lane).unwrap_or(value) {
            Value::Int(number) => Some(Literal::Number(number)),
            Value::Poison => Some(Literal::Poison),
            Value::Undef => Some(Literal::Undef),
            _ => None,
        };
        (0..count as u32).map(literal).collect()
    }

    /// Whether a lane that a mask leaves open is undef and not poison, as before LLVM 17.
    pub(crate) fn masks_give_undef(&self) -> bool {
        self.vectors.dialect.version < 17
    }

    /// The constant with these lanes, each a number, poison or undef.
    pub(crate) fn vector(&mut self, element: &Type, lanes: &[Value]) -> Value {
        if let Ok(&whole @ (Value::Poison | Value::Undef)) = lanes.iter().all_equal_value() {
            return whole;
        }
        let Vectors { constants, constant_to_id, .. } = &mut self.vectors;
        let entry = constant_to_id.entry((element.clone(), lanes.into()));
        Value::Vector(*entry.or_insert_with_key(|constant| {
            constants.push(constant.clone());
            VectorId(constants.len() as u32 - 1)
        }))
    }

    /// Says which LLVM must be able to read new constants.
    pub(crate) fn write_for(&mut self, dialect: Dialect) {
        self.vectors.dialect = dialect;
    }

    pub(super) fn spell_vector(&self, id: VectorId) -> String {
        let (element, lanes) = &self.vectors.constants[id.0 as usize];
        let typed = |&lane: &Value| format!("{element} {}", self.display_value(element, lane));
        match lanes.iter().all_equal_value() {
            Ok(Value::Int(0)) => "zeroinitializer".to_string(),
            Ok(lane) if self.vectors.dialect.version >= 20 => format!("splat ({})", typed(lane)),
            _ => format!("<{}>", lanes.iter().map(typed).join(", ")),
        }
    }

    /// Turns the text of each constant vector among the operands into its value.
    pub(super) fn read_vectors(&mut self) -> Result<(), Fault> {
        for id in (0..self.insts.len() as u32).map(InstId) {
            for at in 0..self[id].operands.len() {
                let operand = &self[id].operands[at];
                if operand.value == Value::Other
                    && operand.ty.lanes().is_some()
                    && let Some(lanes) = self.module.spanned(operand.span).lanes(&operand.ty)?
                {
                    let element = operand.ty.element().clone();
                    self[id].operands[at].value = self.vector(&element, &lanes);
                }
            }
        }
        Ok(())
    }
}

impl Module<'_> {
    pub(crate) fn is_little_endian(&self) -> bool {
        self.is_big_endian() == Some(false)
    }

    /// Whether a `bitcast` puts lane 0 in the highest bits. `None` where LLVM would infer that
    /// from a triple that is not known here.
    pub(crate) fn is_big_endian(&self) -> Option<bool> {
        let Some(triple) = self.triple.as_deref().filter(|_| self.layout.is_empty()) else {
            return Some(self.layout.split_str("-").any(|part| part == b"E"));
        };
        let architecture = triple.split('-').next().unwrap_or_default();
        let is_little = LITTLE_ENDIAN.iter().any(|start| architecture.starts_with(start))
            && !architecture.contains("eb")
            && !architecture.ends_with("be");
        is_little.then_some(false)
    }
}
