//! Probes of the instructions that move bits between lanes.

use itertools::{Itertools, iproduct};

use super::sheet::{Experiment, Sheet};
use crate::ir::{Cross, Type};
use crate::semantics::{Flags, Op};
use crate::target::{Crossing, ShuffleKind};

pub(super) fn crossings(lanes: u32, width: u32) -> Vec<Experiment> {
    let elements = [Some(Type::Int(width)), (width >= 32).then_some(Type::Float(width))];
    let moves =
        [0, lanes - 1].into_iter().flat_map(|at| [Crossing::Insert(at), Crossing::Extract(at)]);
    let reductions =
        Op::LANEWISE.iter().filter(|&&op| op.reduction().is_some()).map(|&op| Crossing::Reduce(op));
    let all = moves.chain(reductions).chain(ShuffleKind::ALL.map(Crossing::Shuffle));
    iproduct!(elements.into_iter().flatten(), all.chain([Crossing::Mask]))
        .filter_map(|(element, what)| crossing(what, &element.with_lanes(Some(lanes))))
        .collect()
}

fn crossing(what: Crossing, vector: &Type) -> Option<Experiment> {
    let (element, lanes, width) = (vector.element(), vector.lanes()?, vector.lane_width()?);
    let (mut sheet, mut frame) = (Sheet::default(), Sheet::identity(vector));
    let index = |at: u32| Sheet::constant(&Type::Int(32), at.into());
    let (cross, ty, args) = match what {
        Crossing::Insert(at) => {
            // The first lane starts a new vector.
            let old =
                if at == 0 { (vector.clone(), "poison".into()) } else { sheet.parameter(vector) };
            (Cross::Insert, vector.clone(), vec![old, sheet.parameter(element), index(at)])
        }
        Crossing::Extract(at) => {
            (Cross::Extract, element.clone(), vec![sheet.parameter(vector), index(at)])
        }
        Crossing::Shuffle(kind) => {
            let mask = kind.mask(lanes).into_iter().map(Some).collect_vec();
            let ty = vector.with_lanes(Some(mask.len() as u32));
            (Cross::Shuffle(mask), ty, vec![sheet.parameter(vector), sheet.parameter(vector)])
        }
        Crossing::Reduce(op) if op.is_float() != matches!(element, Type::Float(_)) => return None,
        Crossing::Reduce(op) => {
            let start = matches!(op, Op::FAdd | Op::FMul).then(|| sheet.parameter(element));
            let args = start.into_iter().chain([sheet.parameter(vector)]).collect();
            (Cross::Reduce(op, Flags::empty()), element.clone(), args)
        }
        Crossing::Mask => {
            frame = Sheet::masks(vector);
            (Cross::Bitcast, Type::Int(lanes), vec![sheet.compare(vector)])
        }
    };
    let value = sheet.cross(&cross, &ty, &args);
    Some((what.row(vector)?, [sheet.returning(value, width), frame]))
}
