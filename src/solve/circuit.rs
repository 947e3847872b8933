//! The bit-vector primitives as circuits over decision diagrams. Bit 0 is the lowest.

use super::bdd::{Bdd, Built, FALSE, Manager, Pace, TRUE};
use crate::semantics::Prim;

pub(super) type Bits = Vec<Bdd>;

pub(super) fn binary(m: &mut Manager, prim: Prim, a: &[Bdd], b: &[Bdd]) -> Built<Bits> {
    let width = a.len();
    let pairs = a.iter().zip(b);
    match prim {
        Prim::And => pairs.map(|(&x, &y)| m.and(x, y)).collect(),
        Prim::Or => pairs.map(|(&x, &y)| m.or(x, y)).collect(),
        Prim::Xor => pairs.map(|(&x, &y)| m.xor(x, y)).collect(),
        Prim::Add => add(m, a, b, false),
        Prim::Sub => add(m, a, b, true),
        Prim::Mul => multiply(m, a, b),
        Prim::UDiv => Ok(divide(m, a, b)?.0),
        Prim::URem => Ok(divide(m, a, b)?.1),
        Prim::SDiv | Prim::SRem => {
            let (a_sign, b_sign) = (a[width - 1], b[width - 1]);
            let (a, b) = (negate_if(m, a_sign, a)?, negate_if(m, b_sign, b)?);
            let (quotient, remainder) = divide(m, &a, &b)?;
            if prim == Prim::SRem {
                return negate_if(m, a_sign, &remainder);
            }
            let negative = m.xor(a_sign, b_sign)?;
            negate_if(m, negative, &quotient)
        }
        Prim::Shl | Prim::LShr | Prim::AShr => shift(m, prim, a, b),
        Prim::Eq => {
            let differ = differ(m, TRUE, a, b)?;
            Ok(vec![!differ])
        }
        Prim::Ult | Prim::Slt => Ok(vec![less(m, a, b, prim == Prim::Slt)?]),
        Prim::UMulO | Prim::SMulO => {
            let extend = |bits: &[Bdd]| {
                let mut wide = bits.to_vec();
                wide.resize(2 * width, if prim == Prim::SMulO { bits[width - 1] } else { FALSE });
                wide
            };
            let product = multiply(m, &extend(a), &extend(b))?;
            Ok(vec![differ(m, TRUE, &product, &extend(&product[..width]))?])
        }
    }
}

pub(super) fn choose(m: &mut Manager, condition: Bdd, a: &[Bdd], b: &[Bdd]) -> Built<Bits> {
    let mut pace = Pace::new(m, open_bits(a, b));
    a.iter().zip(b).map(|(&x, &y)| pace.turn(m).and_then(|()| m.ite(condition, x, y))).collect()
}

/// The positions up to which `a` or `b` has something new: no constant, and no copy of a sign.
fn open_bits(a: &[Bdd], b: &[Bdd]) -> usize {
    let is_new = |bits: &[Bdd], at: usize| !is_constant(bits[at]) && bits[at] != bits[at - 1];
    (1..a.len()).rfind(|&at| is_new(a, at) || is_new(b, at)).map_or(0, |at| at + 1)
}

fn is_constant(bit: Bdd) -> bool {
    bit == TRUE || bit == FALSE
}

/// Where `care` holds and `a` differs from `b`.
pub(super) fn differ(m: &mut Manager, care: Bdd, a: &[Bdd], b: &[Bdd]) -> Built {
    let mut pace = Pace::new(m, open_bits(a, b));
    a.iter().zip(b).try_fold(FALSE, |any, (&x, &y)| {
        pace.turn(m)?;
        let here = m.xor(x, y)?;
        let here = m.and(care, here)?;
        m.or(any, here)
    })
}

fn add(m: &mut Manager, a: &[Bdd], b: &[Bdd], subtract: bool) -> Built<Bits> {
    let mut sum = Vec::with_capacity(a.len());
    let (mut carry, mut pace) = (FALSE, Pace::new(m, open_bits(a, b)));
    for (&x, &y) in a.iter().zip(b) {
        pace.turn(m)?;
        let half = m.xor(x, y)?;
        sum.push(m.xor(half, carry)?);
        if sum.len() < a.len() {
            carry = if subtract { m.ite(half, y, carry)? } else { m.ite(half, carry, y)? };
        }
    }
    Ok(sum)
}

fn less(m: &mut Manager, a: &[Bdd], b: &[Bdd], signed: bool) -> Built {
    let mut pace = Pace::new(m, open_bits(a, b));
    a.iter().zip(b).enumerate().try_fold(FALSE, |below, (position, (&x, &y))| {
        pace.turn(m)?;
        let differ = m.xor(x, y)?;
        m.ite(differ, if signed && position + 1 == a.len() { x } else { y }, below)
    })
}

fn negate_if(m: &mut Manager, condition: Bdd, a: &[Bdd]) -> Built<Bits> {
    let negated = add(m, &vec![FALSE; a.len()], a, true)?;
    choose(m, condition, &negated, a)
}

fn multiply(m: &mut Manager, a: &[Bdd], b: &[Bdd]) -> Built<Bits> {
    let width = a.len();
    let is_constant = b.iter().copied().all(is_constant);
    let mut product = vec![FALSE; width];
    // Booth's recoding: a run of ones in a constant is one subtraction and one addition.
    let rows =
        (0..width).filter(|&at| b[at] != if is_constant && at > 0 { b[at - 1] } else { FALSE });
    let mut pace = Pace::new(m, rows.clone().count());
    for (position, bit) in rows.map(|at| (at, b[at])) {
        pace.turn(m)?;
        let sum = add(m, &product[position..], &a[..width - position], is_constant && bit == TRUE)?;
        let chosen = choose(m, if is_constant { TRUE } else { bit }, &sum, &product[position..])?;
        product[position..].copy_from_slice(&chosen);
    }
    Ok(product)
}

/// Long division. A divisor of zero gives all ones and leaves the dividend.
fn divide(m: &mut Manager, a: &[Bdd], b: &[Bdd]) -> Built<(Bits, Bits)> {
    let divisor: Bits = b.iter().copied().chain([FALSE]).collect();
    let mut quotient = vec![FALSE; a.len()];
    let mut remainder = vec![FALSE; a.len()];
    let mut pace = Pace::new(m, a.len());
    for position in (0..a.len()).rev() {
        pace.turn(m)?;
        remainder.insert(0, a[position]);
        let too_small = less(m, &remainder, &divisor, false)?;
        quotient[position] = !too_small;
        remainder.pop();
        let reduced = add(m, &remainder, b, true)?;
        remainder = choose(m, too_small, &remainder, &reduced)?;
    }
    Ok((quotient, remainder))
}

fn shift(m: &mut Manager, prim: Prim, a: &[Bdd], amount: &[Bdd]) -> Built<Bits> {
    let width = a.len();
    let fill = if prim == Prim::AShr { a[width - 1] } else { FALSE };
    let mut result = a.to_vec();
    let mut oversized = FALSE;
    for (stage, &bit) in amount.iter().enumerate() {
        if 1u128 << stage >= width as u128 {
            oversized = m.or(oversized, bit)?;
            continue;
        }
        let source = |to: usize| match prim {
            Prim::Shl => to.checked_sub(1 << stage),
            _ => Some(to + (1 << stage)).filter(|&from| from < width),
        };
        let moved: Bits = (0..width).map(|to| source(to).map_or(fill, |at| result[at])).collect();
        result = choose(m, bit, &moved, &result)?;
    }
    choose(m, oversized, &vec![fill; width], &result)
}
