//! What a function says of the AMDGPU processor that will run it, and what follows from that for
//! its operators.
//!
//! Invariant: an intrinsic is an operator only where the processor computes what the table says.

use bstr::ByteSlice;
use itertools::Itertools;

use super::function::{Function, InstId, Kind, Value};
use super::intrinsics::signature;
use crate::semantics::{Format, Op, Subtarget};

/// What the user said of the processor. It counts beside the attributes of each function.
#[derive(Clone, Copy, Default)]
pub(crate) struct Processor<'p> {
    pub(crate) cpu: Option<&'p str>,
    pub(crate) features: Option<&'p str>,
}

impl Function<'_> {
    pub(crate) fn subtarget(&self, processor: Processor) -> Subtarget {
        let attribute = |name: &str| self.attribute(name).and_then(|it| it.to_str().ok());
        let cpus = [processor.cpu, attribute("target-cpu")];
        let cpus = cpus.into_iter().flatten().filter(|it| !it.is_empty()).collect_vec();
        let lists = [processor.features, attribute("target-features")];
        let features = lists.iter().flatten().flat_map(|list| list.split(',')).collect_vec();
        let mode = match (attribute("amdgpu-ieee"), self.gpu_convention()) {
            (Some(value), _) => Some(value == "true"),
            (_, None | Some("amdgpu_kernel" | "spir_kernel")) => Some(true),
            (_, Some("cc" | "amdgpu_gfx" | "amdgpu_gfx_whole_wave")) => None,
            _ => Some(false),
        };
        Subtarget::new(&cpus, &features, mode, !self.has_default_floats())
    }

    /// Gives each AMDGPU operator the meaning that it has on `processor`, or hides it.
    pub(super) fn settle_gpu_operators(&mut self, processor: Processor) {
        let mut known = None;
        for id in (0..self.insts.len() as u32).map(InstId) {
            let Kind::Mixed(op @ (Op::Median | Op::Fraction | Op::Mantissa | Op::Exponent), flags) =
                self[id].kind
            else {
                continue;
            };
            let subtarget = *known.get_or_insert_with(|| self.subtarget(processor));
            let inst = &mut self[id];
            let operand = &inst.operands[0];
            let is_finite = |bits: u128| {
                let format = Format::of(operand.ty.lane_width().expect("it reads a float"));
                bits & !format.sign() < format.infinity()
            };
            let is_faulty = match op {
                Op::Median => false,
                Op::Fraction => subtarget.oldest < 8,
                // The first generation is not trusted with what is not finite.
                _ => {
                    subtarget.oldest < 7
                        && !matches!(operand.value, Value::Int(it) if is_finite(it))
                }
            };
            if is_faulty {
                let callee = signature(op, &operand.ty, &inst.ty).1;
                (inst.kind, inst.attributes.math) = (Kind::Call { callee, arguments: 1 }, flags);
                inst.attributes.unmodelled |= !flags.is_empty();
            } else if op == Op::Median && subtarget.ieee != Some(true) {
                // In an unknown mode that is only one of its results, which a replacement may give.
                inst.kind = Kind::Mixed(Op::QuietMedian, flags);
                inst.attributes.unmodelled |= subtarget.ieee.is_none();
            }
        }
    }
}
