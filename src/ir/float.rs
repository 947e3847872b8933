//! Floats in the text: their constants, their classes, and the environment that they assume.

use bstr::ByteSlice;
use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, Round};

use super::cursor::{Cursor, Type};
use super::function::Function;
use super::lexer::Tag;
use crate::error::Fault;
use crate::semantics::{CLASSES, Int, convert_exactly};

/// The names in `nofpclass` that stand for several classes.
const CLASS_GROUPS: [(&str, u16); 6] =
    [("nan", 0x3), ("inf", 0x204), ("norm", 0x108), ("sub", 0x90), ("zero", 0x60), ("all", 0x3ff)];

impl Function<'_> {
    /// Whether floats round to nearest, raise nothing and keep their denormals here.
    pub(crate) fn has_default_floats(&self) -> bool {
        self.attributes.iter().all(|it| match it.name {
            b"strictfp" | b"denormal_fpenv" => false,
            name if name.starts_with(b"denormal-fp-math") => {
                it.value.split_str(",").all(|mode| mode == b"ieee")
            }
            _ => true,
        })
    }

    /// Hides the casts between floats and their bits where integer code must not become float
    /// code. Under `-ffast-math` it is how a program looks at a NaN, which `llc` then lets a float
    /// compare get wrong.
    pub(super) fn keep_bits_apart(&mut self) {
        if self.keeps_bits_apart() {
            let is_float = |ty: &Type| matches!(ty.element(), Type::Float(_));
            for inst in self.insts.iter_mut().filter(|it| it.opcode == "bitcast") {
                inst.attributes.unmodelled |=
                    is_float(&inst.ty) || inst.operands.iter().any(|it| is_float(&it.ty));
            }
        }
    }

    pub(crate) fn keeps_bits_apart(&self) -> bool {
        let promises = ["no-nans-fp-math", "no-infs-fp-math", "no-signed-zeros-fp-math"];
        promises.iter().any(|name| self.attribute(name) == Some(b"true"))
            || self.attribute("noimplicitfloat").is_some()
    }
}

impl Cursor<'_> {
    /// Reads a constant of the float type of `width` bits, and gives its bits.
    pub(crate) fn float(&mut self, width: u32) -> Option<u128> {
        let text = self.spelling().to_str().ok()?;
        let bits = match width {
            _ if self.word() == "zeroinitializer" => 0,
            _ if self.peek().tag != Tag::Number => return None,
            16 if text.starts_with("0xH") => hex(&text[3..]).filter(|bits| bits >> 16 == 0)?,
            _ if text.starts_with("0x") && !text.contains(['p', 'P']) => {
                let double = hex(&text[2..]).filter(|bits| bits >> 64 == 0)?;
                convert_exactly(Int::new(64, double), width)?
            }
            16 => literal::<Half>(text)?,
            32 => literal::<Single>(text)?,
            _ => literal::<Double>(text)?,
        };
        self.next();
        Some(bits)
    }

    /// Reads the inside of `nofpclass(...)`. `None` if it has a name that is new to us.
    pub(super) fn float_classes(mut self) -> Result<Option<u16>, Fault> {
        if self.is_done() {
            return Err(self.expected("a class of floats"));
        }
        if let Some(classes) = self.integer(16) {
            return Ok(Some(classes as u16));
        }
        let singles = CLASSES.iter().enumerate().map(|(bit, &name)| (name, 1 << bit));
        let named =
            |word: &[u8]| singles.clone().chain(CLASS_GROUPS).find(|it| it.0.as_bytes() == word);
        Ok(self.tokens.iter().try_fold(0, |all, it| Some(all | named(it.span.of(self.text))?.1)))
    }
}

/// The bits of a literal as LLVM 23 reads it. It rounds a decimal that earlier versions refuse.
pub(super) fn literal<F: Float>(text: &str) -> Option<u128> {
    if let Some(digits) = text.strip_prefix("f0x") {
        return hex(digits).filter(|_| digits.len() * 4 == F::BITS);
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let payload = |kind: &str| {
        let digits = unsigned.strip_prefix(kind)?.strip_prefix("(0x")?.strip_suffix(')')?;
        hex(digits).filter(|payload| payload >> (F::PRECISION - 2) == 0)
    };
    let magnitude = match (unsigned, payload("nan"), payload("snan")) {
        ("inf", ..) => F::INFINITY,
        ("qnan", ..) => F::qnan(None),
        (_, Some(payload), _) => F::qnan(Some(payload)),
        (.., Some(payload @ 1..)) => F::snan(Some(payload)),
        _ if unsigned.starts_with(|c: char| c.is_ascii_digit()) && unsigned.contains('.') => {
            let rounded = F::from_str_r(unsigned, Round::NearestTiesToEven).ok()?.value;
            // Before LLVM 23, a double that is too large is infinite.
            Some(rounded).filter(|it| it.is_finite() || F::BITS == 64)?
        }
        _ => return None,
    };
    Some(if text.starts_with('-') { -magnitude } else { magnitude }.to_bits())
}

pub(super) fn hex(digits: &str) -> Option<u128> {
    u128::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

/// In decimal where six digits are exact, as LLVM has it.
pub(crate) fn spell_float(width: u32, bits: u128) -> String {
    if width == 16 {
        return format!("0xH{bits:04X}");
    }
    let wide =
        convert_exactly(Int::new(width, bits), 64).expect("a double holds every float") as u64;
    let decimal = format!("{:.6e}", f64::from_bits(wide));
    let is_exact = decimal.parse::<f64>().is_ok_and(|it| it.to_bits() == wide);
    let parts =
        decimal.split_once('e').and_then(|(digits, it)| Some((digits, it.parse::<i32>().ok()?)));
    match parts.filter(|_| is_exact) {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => format!("0x{wide:016X}"),
    }
}
