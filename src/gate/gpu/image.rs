//! The table of image intrinsics, and the axioms about their addresses: shorter variants, and
//! 16 bits.
//!
//! Invariant: a call whose name or arguments do not fit the table is left alone.

use itertools::Itertools;

use super::buffer::is_volatile;
use super::builder::Builder;
use crate::gate::axioms::{self, Axiom};
use crate::ir::{Argument, Call, Kind, Type, Value};
use crate::semantics::{Int, Op, Rounded, mask};

/// What an argument is for, in the order of the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Data,
    Mask,
    Offset,
    Bias,
    Reference,
    Gradient,
    Coordinate,
    Level,
    Clamp,
    Resource,
    Sampler,
    Unnormalized,
    Failure,
    Policy,
}

pub(crate) struct Operation {
    pub(crate) name: &'static str,
    /// Beside the address and the last three.
    roles: &'static [Role],
    /// The mask says which channels the elements of the result are.
    pub(crate) has_channels: bool,
    pub(super) has_d16: bool,
}

const SAMPLES: &[Role] = &[Role::Mask, Role::Sampler, Role::Unnormalized];
const fn row(
    name: &'static str,
    roles: &'static [Role],
    has_channels: bool,
    has_d16: bool,
) -> Operation {
    Operation { name, roles, has_channels, has_d16 }
}

#[rustfmt::skip]
const OPERATIONS: [Operation; 9] = [
    //  name              roles                       channels D16
    row("sample",         SAMPLES,                    true,    true),
    row("gather4",        SAMPLES,                    false,   true),
    row("getlod",         SAMPLES,                    true,    false),
    row("load",           &[Role::Mask],              true,    true),
    row("msaa.load",      &[Role::Mask],              false,   true),
    row("getresinfo",     &[Role::Mask, Role::Level], true,    false),
    row("store",          &[Role::Data, Role::Mask],  false,   false),
    row("atomic.cmpswap", &[Role::Data, Role::Data],  false,   false),
    row("atomic",         &[Role::Data],              false,   false),
];

/// The name, the coordinates that have gradients, and all coordinates.
#[rustfmt::skip]
const DIMENSIONS: [(&str, usize, usize); 8] = [
    ("1d", 1, 1), ("2d", 2, 2), ("3d", 3, 3), ("cube", 2, 3),
    ("1darray", 1, 2), ("2darray", 2, 3), ("2dmsaa", 2, 3), ("2darraymsaa", 2, 4),
];

/// A part of a name with the argument that it adds. Where that may be left out if it is zero: the
/// part that says so, and the axiom.
type Variant = (&'static str, Option<Role>, Option<(&'static str, &'static Axiom)>);

#[rustfmt::skip]
const VARIANTS: [Variant; 9] = [
    ("l",   Some(Role::Level),     Some(("lz", axioms::LEVEL))),
    ("mip", Some(Role::Level),     Some(("", axioms::MIP))),
    ("b",   Some(Role::Bias),      Some(("", axioms::BIAS))),
    ("o",   Some(Role::Offset),    Some(("", axioms::OFFSET))),
    ("c",   Some(Role::Reference), None),
    ("cl",  Some(Role::Clamp),     None),
    ("d",   Some(Role::Gradient),  None),
    ("cd",  Some(Role::Gradient),  None),
    ("lz",  None,                  None),
];

#[derive(Clone)]
pub(crate) struct Image {
    pub(super) call: Call,
    pub(crate) operation: &'static Operation,
    /// The name from `image` on, without types.
    pub(super) words: Vec<String>,
    /// Of each argument.
    roles: Vec<Role>,
}

impl Image {
    pub(crate) fn of(call: &Call) -> Option<Image> {
        let name = call.stem().strip_prefix("image.")?;
        let (operation, rest) = OPERATIONS
            .iter()
            .find_map(|it| Some((it, name.strip_prefix(it.name)?.strip_prefix('.')?)))?;
        let mut words = rest.strip_suffix(".nortn").unwrap_or(rest).rsplit('.');
        let last = words.next()?;
        let &(_, axes, coordinates) = DIMENSIONS.iter().find(|it| it.0 == last)?;
        let mut roles = [operation.roles, &[Role::Resource, Role::Failure, Role::Policy]].concat();
        if operation.name != "getresinfo" {
            roles.extend(vec![Role::Coordinate; coordinates]);
        }
        for word in words.filter(|_| operation.name != "atomic") {
            let role = VARIANTS.iter().find(|it| it.0 == word)?.1;
            roles.extend(
                role.iter().flat_map(|&role| {
                    vec![role; if role == Role::Gradient { 2 * axes } else { 1 }]
                }),
            );
        }
        roles.sort();
        let words = call.stem().split('.').map(str::to_string).collect();
        (roles.len() == call.args.len()).then(|| Image {
            call: call.clone(),
            operation,
            words,
            roles,
        })
    }

    pub(super) fn only_reads(&self) -> bool {
        !self.roles.contains(&Role::Data)
    }

    /// That of the last argument with this role.
    pub(super) fn position(&self, role: Role) -> Option<usize> {
        self.roles.iter().rposition(|&it| it == role)
    }

    /// The arguments whose role is one of `roles`.
    pub(crate) fn arguments(&self, roles: &[Role]) -> impl Iterator<Item = &Argument> {
        self.call.args.iter().zip(&self.roles).filter(|it| roles.contains(it.1)).map(|it| it.0)
    }

    pub(super) fn constant(&self, role: Role) -> Option<u128> {
        self.call.args[self.position(role)?].constant()
    }

    pub(super) fn set(&mut self, role: Role, number: u128) {
        let position = self.position(role).expect("the operation has this role");
        self.call.args[position] = Argument::number(&self.call.args[position].ty, number);
    }

    /// The channels, of a call that returns nothing beside them and is not volatile.
    pub(crate) fn plain_mask(&self) -> Option<u32> {
        let is_plain = self.constant(Role::Failure) == Some(0) && !is_volatile(&self.call);
        self.constant(Role::Mask)
            .filter(|&it| is_plain && (1..16).contains(&it))
            .map(|it| it as u32)
    }

    /// The call, under the name that fits its words and types.
    pub(super) fn finished(self) -> Option<Call> {
        let Image { call, words, roles, .. } = self;
        let first = |wanted: &[Role]| {
            Some(call.args[roles.iter().position(|it| wanted.contains(it))?].ty.clone())
        };
        let data = if call.ty == Type::Void { first(&[Role::Data]) } else { Some(call.ty.clone()) };
        let mut types = vec![
            data,
            first(&[Role::Bias]),
            first(&[Role::Gradient]),
            first(&[Role::Coordinate, Role::Level]),
        ];
        // Older LLVMs leave these two out of the name. Only newer ones allow a name without types.
        let resources = [Role::Resource, Role::Sampler].map(|role| first(&[role]));
        let suffix = resources.iter().flatten().map(|it| format!(".{}", it.mangled())).join("");
        if call.callee.ends_with(&suffix) || call.callee.ends_with(call.stem()) {
            types.extend(resources);
        }
        call.renamed(&words.join("."), &types.into_iter().flatten().collect_vec())
    }
}

/// Drops the argument that `axiom` speaks of, if it is zero.
pub(super) fn shorter(builder: &mut Builder, call: &Call, axiom: &Axiom) -> Option<()> {
    let &(word, role, without) = VARIANTS.iter().find(|it| it.2.is_some_and(|it| it.1 == axiom))?;
    let (mut image, (instead, _)) = (Image::of(call)?, without?);
    let (at, position) = (image.words.iter().position(|it| it == word)?, image.position(role?)?);
    let arg = image.call.args.remove(position);
    let size = if let Type::Float(width) = arg.ty { mask(width - 1) } else { u128::MAX };
    arg.constant().filter(|bits| bits & size == 0)?;
    image.words.splice(at..=at, (!instead.is_empty()).then(|| instead.to_string()));
    image.roles.remove(position);
    builder.replace_by(&image.finished()?);
    Some(())
}

/// A16 takes the whole address, with the bias and the gradients. G16 takes only the gradients.
pub(super) fn narrower(builder: &mut Builder, call: &Call, axiom: &Axiom) -> Option<()> {
    let address = [Role::Bias, Role::Gradient, Role::Coordinate, Role::Level, Role::Clamp];
    let (roles, since) =
        if axiom == axioms::A16 { (&address[..], 9) } else { (&address[1..2], 10) };
    let mut image = Image::of(call).filter(|_| builder.subtarget.oldest >= since)?;
    for (arg, _) in image.call.args.iter_mut().zip(&image.roles).filter(|it| roles.contains(it.1)) {
        *arg = in_16_bits(builder, arg)?;
    }
    let changed = image.finished().filter(|it| it.args != call.args)?;
    builder.replace_by(&changed);
    Some(())
}

fn in_16_bits(builder: &Builder, arg: &Argument) -> Option<Argument> {
    let (ty, extension) = match arg.ty {
        Type::Float(16) | Type::Int(16) => return Some(arg.clone()),
        Type::Float(32) if builder.has_default_halves() => (Type::Float(16), Op::FPExt),
        Type::Int(32) => (Type::Int(16), Op::ZExt),
        _ => return None,
    };
    if let Value::Inst(id) = arg.value {
        let inst = &builder.function[id];
        let extends = matches!(inst.kind, Kind::Op(op, _) | Kind::Mixed(op, _) if op == extension);
        return extends.then(|| Argument::of(&inst.operands[0])).filter(|it| it.ty == ty);
    }
    let bits = arg.constant()?;
    let convert = |from, to, bits| Rounded::Convert.evaluate(to, &[Int::new(from, bits)]);
    let narrow = if extension == Op::ZExt { bits & mask(16) } else { convert(32, 16, bits) };
    let again = if extension == Op::ZExt { narrow } else { convert(16, 32, narrow) };
    (again == bits).then(|| Argument::number(&ty, narrow))
}
