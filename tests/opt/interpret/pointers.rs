//! Operators that compute with pointers, and touch no memory.

use super::integers;
use super::machine::Machine;
use super::read::Instruction;
use super::shapes::Shape;
use super::types::{Lane, Pointer, Side, mask, signed};

impl Machine<'_, '_> {
    pub fn on_pointers(&mut self, it: &Instruction, args: &[u128]) -> Lane {
        let (bits, pointer) = (self.layout.pointer_bits, Pointer::of(args[0]));
        let address = u128::from(pointer.address);
        match it.op {
            "icmp" => integers::operate(it, it.op, bits, &[address, args[1] & mask(bits)]),
            "getelementptr" => self.advance(it, pointer, &args[1..]).map(Pointer::bits),
            "ptrmask" => Some(Pointer { address: (address & args[1]) as u64, ..pointer }.bits()),
            "inttoptr" => {
                let address = (args[0] & mask(bits)) as u64;
                let block = if address == 0 { Pointer::NONE } else { Pointer::ANY };
                Some(Pointer { address, block, origin: Pointer::UNKNOWN_ORIGIN }.bits())
            }
            "ptrtoint" | "ptrtoaddr" => {
                if let Some(block) = pointer.index().filter(|_| it.op == "ptrtoint") {
                    self.memory.states[block].is_exposed = true;
                }
                Some(address & mask(it.ty.width))
            }
            op => panic!("cannot run {op} on a pointer"),
        }
    }

    fn advance(&mut self, it: &Instruction, base: Pointer, indices: &[u128]) -> Option<Pointer> {
        let (layout, bits) = (self.layout, self.layout.pointer_bits);
        let (nuw, nusw) = (it.has("nuw"), it.has("nusw") || it.has("inbounds"));
        let fits_signed = |number: i128| signed(bits, number as u128) == number;
        let mut shape = it.shape.as_ref().unwrap();
        let (mut addresses, mut sum, mut unsigned_sum) = (vec![base.address], 0, 0);
        for (at, (&index, operand)) in indices.iter().zip(&it.operands[1..]).enumerate() {
            let (count, stride) = match shape {
                _ if at == 0 => (signed(operand.ty.width, index), layout.size(shape)),
                Shape::Array(_, element) => {
                    shape = element;
                    (signed(operand.ty.width, index), layout.size(shape))
                }
                _ => {
                    let offset;
                    (offset, shape) = layout.member(shape, index as usize);
                    (1, offset)
                }
            };
            let is_cut = operand.ty.width > bits && index > mask(bits);
            let offset = signed(bits, count as u128) * i128::from(stride);
            let unsigned_offset = (count as u128 & mask(bits)) * u128::from(stride);
            let next = i128::from(addresses[at]) + offset;
            (sum, unsigned_sum) = (sum + offset, unsigned_sum + unsigned_offset);
            let wraps_signed =
                ![count, offset, sum].into_iter().all(fits_signed) || next as u128 > mask(bits);
            let wraps = is_cut || u128::from(base.address) + unsigned_sum > mask(bits);
            if (nusw && wraps_signed) || (nuw && wraps) {
                return None;
            }
            addresses.push((next as u128 & mask(bits)) as u64);
        }
        if it.has("inbounds") && indices.iter().any(|&it| it != 0) {
            let (low, high) = (*addresses.iter().min()?, *addresses.iter().max()?);
            // An `inttoptr` may name a block that the inputs do not have.
            let is_open = base.block == Pointer::ANY && self.side == Side::New;
            let span = self.memory.need(Pointer { address: low, ..base }, high - low);
            if span.is_none() && !is_open {
                return None;
            }
        }
        Some(Pointer { address: addresses[indices.len()], ..base })
    }
}
