//! Operands, constants, and the blocks of globals.

use bstr::ByteSlice;

use super::encoder::Encoder;
use super::setting::{TARGET, unknown_inputs};
use crate::gate::refine::model::blocks::{Block, Storage};
use crate::gate::refine::model::value::{Fields, Vague, Value};
use crate::ir::typed::{Argument, Global, Shape, Term, Ty};
use crate::semantics::memory::{Bytes, PROVENANCE_BITS};
use crate::semantics::{Domain, Prim, Val};
use crate::solve::Expr;
use crate::solve::Formula;

/// Nothing is known of the contents of a larger constant.
const MAX_CONTENTS: u64 = 1 << 16;

impl<'e> Encoder<'e> {
    pub(super) fn operand(&mut self, argument: &Argument) -> Value {
        let (ty, f) = (&argument.ty, &mut self.world.f);
        match &argument.term {
            &Term::Local(id) => {
                let value = self.values[id.index()].clone();
                // A definition that is not known to be reached has ended every path to its use.
                let mut value =
                    Value { ty: ty.clone(), ..value.unwrap_or_else(|| Value::blank(f, ty, true)) };
                if self.world.is_exact && !self.already_read.insert(id) {
                    value.fields = self.record.choices.reread(f, &value.fields);
                }
                value
            }
            Term::Poison => Value::blank(f, ty, true),
            Term::Undef => self.undef(ty),
            _ if ty.is_handle => {
                let bits = self.world.symbol(&(ty.id, spelled(argument)), ty.fields[0].width);
                self.doubt("a constant of ");
                Value::scalar(&mut self.world.f, ty, bits)
            }
            Term::Zero => Value::blank(f, ty, false),
            &Term::Number(number) => {
                let bits = f.constant(ty.fields[0].width, number);
                Value::scalar(f, ty, bits)
            }
            Term::Global(name) if ty.is_pointer() => {
                let bits = self.global(name, ty);
                Value::scalar(&mut self.world.f, ty, bits)
            }
            Term::Expression(statement) => self.compute(statement),
            Term::Aggregate(parts) => self.aggregate(argument, parts.iter()),
            Term::Splat(lane) => {
                self.aggregate(argument, std::iter::repeat_n(&**lane, ty.fields.len()))
            }
            Term::Bytes(bytes) if bytes.len() == ty.fields.len() => {
                let byte =
                    |&it: &u8| Val { bits: f.constant(8, it.into()), poison: f.truth(false) };
                let fields = bytes.iter().map(byte).collect();
                Value::new(f, ty, fields)
            }
            _ => self.unknown_constant(argument),
        }
    }

    fn unknown_constant(&mut self, argument: &Argument) -> Value {
        let inputs =
            unknown_inputs(self.world, &(argument.ty.id, spelled(argument)), &argument.ty, 0);
        self.doubt("a constant of ");
        let poison = self.world.f.truth(false);
        let may_be_poison =
            !matches!(argument.term, Term::Other(ref text) if !text.contains(&b'('));
        let field = |it: &super::record::Input| Val {
            bits: it.bits,
            poison: if may_be_poison { it.poison } else { poison },
        };
        Value::new(&mut self.world.f, &argument.ty, inputs.iter().map(field).collect())
    }

    fn aggregate<'p>(
        &mut self,
        whole: &Argument,
        parts: impl Iterator<Item = &'p Argument<'p>>,
    ) -> Value {
        let (mut fields, mut vague) = (Fields::new(), Vague::none(&mut self.world.f));
        for part in parts {
            let value = match part.term {
                Term::Undef => self.undef_from(&part.ty, fields.len()),
                _ => self.operand(part),
            };
            vague = vague.or(&mut self.world.f, value.vague);
            fields.extend(value.fields);
        }
        let widths = fields.iter().map(|it| self.world.f.width(it.bits));
        match widths.eq(whole.ty.fields.iter().map(|it| it.width)) {
            true => Value { ty: whole.ty.clone(), fields, vague },
            false => self.unknown_constant(whole),
        }
    }

    /// The target's account of a global, if it has one. The two differ at most in alignment.
    fn definition(&self, name: &[u8], with_contents: bool) -> Option<Global<'e>> {
        [TARGET, self.side]
            .iter()
            .find_map(|&it| self.setting.codes[it].reader().global(name, with_contents))
    }

    pub(super) fn global(&mut self, name: &[u8], ty: &Ty) -> Expr {
        let width = ty.fields[0].bits();
        if let Some(&known) = self.world.blocks.name_to_pointer.get(&(name.into(), width)) {
            return known;
        }
        let definition = self
            .definition(name, false)
            .filter(|it| it.least_size.checked_shr(width - 4).unwrap_or(0) == 0);

        let pointer =
            definition.and_then(|it| self.add_global(name, &it, width)).unwrap_or_else(|| {
                let always = self.world.f.truth(true);
                self.world.doubt(always, || {
                    format!("the address of `@{}` is not modelled", name.as_bstr())
                });
                unknown_inputs(self.world, &name, ty, 0)[0].bits
            });
        self.world.blocks.name_to_pointer.insert((name.into(), width), pointer);
        pointer
    }

    fn add_global(&mut self, name: &[u8], global: &Global, width: u32) -> Option<Expr> {
        let world = &mut *self.world;
        let least = world.f.constant(width, global.least_size.into());
        let size = if global.size.is_some() { least } else { world.f.variable(width) };
        let storage = if global.is_constant { Storage::Constant } else { Storage::Global };
        let extent = world.new_extent(size, global.alignment, storage);
        let (f, shown) = (&mut world.f, format!("@{}", name.as_bstr()));
        let (is_small, is_larger) = (f.binary(Prim::Ult, size, least), f.differ(size, least));
        let is_aligned =
            crate::semantics::memory::is_aligned(f, extent.start, global.likely_alignment);
        let (is_odd, is_sized) = (f.not(is_aligned), f.truth(global.least_size > 0));
        let is_larger = f.and(is_larger, is_sized);
        let is_unusual = f.or(is_odd, is_larger);
        world.rule_out(is_small);
        world.doubt(is_unusual, || format!("the size or the alignment of `{shown}` is not known"));
        let block =
            Block { name: shown, storage, extent, may_overlap: global.may_merge, contents: None };
        let number = world.blocks.add(0, block)?;
        if global.is_constant {
            world.blocks.unread.push((number, name.into()));
        }
        let provenance = world.f.constant(PROVENANCE_BITS, number.into());
        Some(world.f.concat(provenance, extent.start))
    }

    /// Reads the initializers of the constants that `block` may name.
    pub(super) fn read_contents(&mut self, block: Option<Expr>) {
        if let Some([_, a, b]) =
            block.and_then(|it| self.world.f.as_choice(it)).filter(|_| !self.world.is_exact)
        {
            let constants = [a, b].into_iter().filter(|&it| self.world.f.as_constant(it).is_some());
            return constants
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|it| self.read_contents(Some(it)));
        }
        let known = block.and_then(|it| self.world.f.as_constant(it));
        let is_named =
            |it: &mut (u32, Vec<u8>)| known.map_or(self.world.is_exact, |own| own == it.0.into());
        for (number, name) in self.world.blocks.unread.extract_if(.., is_named).collect::<Vec<_>>()
        {
            let global = self.definition(&name, true);
            let Some((Some(size), Some(initializer))) = global.map(|it| (it.size, it.contents))
            else {
                continue;
            };
            let mut contents = vec![None; size.min(MAX_CONTENTS) as usize];
            if size > MAX_CONTENTS || self.lay_out(&initializer, &mut contents).is_none() {
                contents.clear();
            }
            self.world.blocks.get_mut(number).expect("it was added").contents =
                Some(contents.into());
        }
    }

    fn lay_out(&mut self, constant: &Argument, bytes: &mut [Option<Bytes<Expr>>]) -> Option<()> {
        let (ty, f) = (&constant.ty, &mut self.world.f);
        let byte = |f: &mut Formula, value: u8, is_poison: bool| {
            let value = Val { bits: f.constant(8, value.into()), poison: f.truth(is_poison) };
            Some(Bytes::of(f, value, false))
        };
        let bytes = bytes.get_mut(..ty.stored? as usize)?;
        match &constant.term {
            Term::Undef => {}
            Term::Zero => bytes.fill(byte(f, 0, false)),
            Term::Poison => bytes.fill(byte(f, 0, true)),
            Term::Bytes(text) => {
                bytes.iter_mut().zip(text).for_each(|(slot, &it)| *slot = byte(f, it, false))
            }
            Term::Aggregate(parts) if !matches!(ty.shape, Shape::Vector(..)) => {
                for (at, part) in parts.iter().enumerate() {
                    self.lay_out(part, bytes.get_mut(ty.member(at as u64)?.0 as usize..)?)?;
                }
            }
            _ if ty.is_packed || !ty.is_plain => return None,
            _ => {
                let value = self.operand(constant);
                let f = &mut self.world.f;
                (value.vague.leaves == 0
                    && self.record.choices.open_in(f, &value.fields).is_empty())
                .then_some(())?;
                for (field, val) in ty.fields.iter().zip(value.fields) {
                    let padded =
                        Val { bits: f.zext(val.bits, field.width.next_multiple_of(8)), ..val };
                    let whole = Bytes::of(f, padded, field.space.is_some());
                    for at in 0..field.bits().div_ceil(8) {
                        *bytes.get_mut(field.offset as usize + at as usize)? =
                            Some(whole.part(f, (at, 1), self.world.is_big_endian));
                    }
                }
            }
        }
        Some(())
    }
}

/// A constant by its contents.
fn spelled(constant: &Argument) -> u64 {
    use crate::gate::refine::digest::digest;
    let all = |parts: &[Argument]| parts.iter().map(spelled).collect::<Vec<_>>();
    let contents = match &constant.term {
        Term::Aggregate(parts) => digest(&all(parts)),
        Term::Splat(lane) => spelled(lane),
        Term::Expression(it) => digest(&(format!("{:?}", it.action), all(&it.arguments))),
        Term::Number(number) => digest(number),
        Term::Global(text) | Term::Bytes(text) | Term::Other(text) => digest(text),
        Term::Local(_) | Term::Zero | Term::Poison | Term::Undef => 0,
    };
    digest(&(constant.ty.id, std::mem::discriminant(&constant.term), contents))
}
