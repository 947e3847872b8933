//! Operators on values with undef bits, and `freeze`.
//!
//! Operators that only move or mask bits follow them exactly. For the others, the new function
//! picks a number at each read, and the old one gets a result that is less defined than any which
//! it could have. So a difference between the two is real.

use super::machine::Machine;
use super::read::Instruction;
use super::types::{End, Held, Side, Value, mask};

/// Without flags, these are poison only if an operand is.
const TOTAL: &str = "add sub mul xor sext icmp select smin smax umin umax ctpop fshl fshr";
const FLAGS: &str = "nuw nsw samesign nnan ninf fast";

impl Machine<'_, '_> {
    pub fn freeze(&mut self, width: u32, value: &Held) -> Held {
        let lane = |(at, lane): (usize, &Option<u128>)| {
            let (bits, open) = lane.map_or((0, mask(width)), |bits| (bits, value.undef(at)));
            if open != 0 && width > 4 && self.side == Side::Old {
                self.is_widened = true;
                return (Some(bits), open);
            }
            (Some(if open == 0 { bits } else { bits | self.choices.any(width) & open }), 0)
        };
        value.lanes.iter().enumerate().map(lane).collect()
    }

    pub fn with_undef(&mut self, it: &Instruction, args: &[Held]) -> Result<Held, End> {
        let follows = match it.op {
            "bitcast" | "zext" | "trunc" | "bswap" | "bitreverse" | "and" | "or" => true,
            "shufflevector" | "extractvalue" => true,
            "xor" => args.iter().any(Held::is_plain),
            "shl" | "lshr" | "extractelement" => args[1].is_plain(),
            "insertelement" => args[2].is_plain(),
            "select" => args[0].is_plain() && !it.operands[1].ty.is_float(),
            _ => false,
        };
        if follows {
            // If some choice breaks a flag of these operators, one of the three does.
            let zeros = self.execute(it, &filled(args, |_, _| 0))?;
            let ones = self.execute(it, &filled(args, |_, undef| undef))?;
            let top = self.execute(it, &filled(args, |_, undef| 1 << undef.ilog2()))?;
            let lane = |at: usize| match (zeros[at], ones[at], top[at]) {
                (Some(zero), Some(one), Some(_)) => (Some(zero & one), zero ^ one),
                _ => (None, 0),
            };
            return Ok((0..zeros.len()).map(lane).collect());
        } else if self.side == Side::New {
            let args = filled(args, |at, undef| self.choices.any(it.operands[at].ty.width) & undef);
            return self.execute(it, &args).map(Held::of);
        }
        self.widen(it, args)
    }

    fn widen(&mut self, it: &Instruction, args: &[Held]) -> Result<Held, End> {
        self.is_widened = true;
        if matches!(it.op, "sdiv" | "srem")
            || matches!(it.op, "udiv" | "urem") && !args[1].is_plain()
        {
            return Err(End::Undefined);
        }
        let is_total =
            TOTAL.split(' ').any(|op| op == it.op) && !FLAGS.split(' ').any(|w| it.has(w));
        let width = match it.op {
            "icmp" => 1,
            "select" => it.operands[1].ty.width,
            _ => it.ty.width,
        };
        let result = self.execute(it, &filled(args, |_, _| 0))?;
        let crosses =
            it.op.contains("reduce") || it.op.ends_with("overflow") || it.op.ends_with("element");
        let lane = |(at, &lane): (usize, &Option<u128>)| {
            let own = |arg: &Held| at.min(arg.lanes.len() - 1);
            if !crosses && args.iter().all(|arg| arg.undef(own(arg)) == 0) {
                (lane, 0)
            } else if is_total && args.iter().all(|arg| arg.lanes[own(arg)].is_some()) {
                (Some(0), mask(width))
            } else {
                (None, 0)
            }
        };
        Ok(result.iter().enumerate().map(lane).collect())
    }
}

/// The operands, with `fill` giving the undef bits of a lane from its operand's place and its mask.
fn filled(args: &[Held], mut fill: impl FnMut(usize, u128) -> u128) -> Vec<Value> {
    let operand = |(place, arg): (usize, &Held)| {
        let lane = |(at, lane): (usize, &Option<u128>)| match arg.undef(at) {
            0 => *lane,
            undef => lane.map(|bits| bits | fill(place, undef)),
        };
        arg.lanes.iter().enumerate().map(lane).collect()
    };
    args.iter().enumerate().map(operand).collect()
}
