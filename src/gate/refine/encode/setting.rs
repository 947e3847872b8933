//! What is fixed before either function runs: the arguments, and the blocks that they allocate.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::record::{Input, Tweak};
use crate::gate::refine::code::alignment::Alignment;
use crate::gate::refine::code::builtin::{Builtin, callee};
use crate::gate::refine::code::effects::{READ, WRITE, access_through, has};
use crate::gate::refine::code::function::Code;
use crate::gate::refine::code::loops::Forest;
use crate::gate::refine::code::objects::Uses;
use crate::gate::refine::code::pairing::{Cuts, common};
use crate::gate::refine::model::blocks::{Block, EXPOSED, PRIVATE, Storage, Targets};
use crate::gate::refine::model::memory::{Change, Epoch, Havoc, Memory, Region};
use crate::gate::refine::model::world::World;
use crate::ir::InstId;
use crate::ir::typed::{Action, Argument, Field, Term, Ty};
use crate::semantics::memory::block_of;
use crate::semantics::memory::{ORIGIN_BITS, PROVENANCE_BITS, address_of};
use crate::semantics::{Domain, Prim};

pub(crate) const SOURCE: usize = 0;
pub(crate) const TARGET: usize = 1;

/// The block that an instruction allocates.
#[derive(Clone, Copy)]
pub(super) struct Local {
    pub(super) number: u32,
    /// It is dead until its lifetime starts.
    pub(super) is_started: bool,
    /// The other function allocates it too.
    pub(super) is_shared: bool,
}

/// An `alloca`, or a call of `malloc` or `calloc`, outside loops.
struct Allocation {
    id: InstId,
    storage: Storage,
    size: Option<u64>,
    alignment: u64,
    width: u32,
    uses: Uses,
}

pub(crate) struct Setting<'c> {
    pub(crate) codes: [&'c Code<'c>; 2],
    pub(crate) forests: [Forest; 2],
    pub(crate) arguments: Vec<Vec<Input>>,
    pub(super) locals: [FxHashMap<InstId, Local>; 2],
    /// The exposed blocks that each instruction may let escape.
    pub(super) escapes: [FxHashMap<InstId, u128>; 2],
    /// The values that may be undef in part.
    pub(super) vague: [FxHashSet<InstId>; 2],
    /// Only in a lockstep proof.
    pub(super) alignment: Alignment,
    pub(super) memories: [Memory; 2],
    /// Some callee is computed, so all are known by their addresses and not by their names.
    pub(super) calls_pointers: bool,
}

impl<'c> Setting<'c> {
    /// An error says what is not modelled.
    pub(crate) fn new(
        world: &mut World,
        codes: [&'c Code<'c>; 2],
        cuts: &Cuts,
        tweaks: &[Tweak],
    ) -> Result<Setting<'c>, String> {
        let vague = codes.map(|it| it.vague_values(world.options.undef));
        world.stores_undef = vague.iter().any(|it| it.1);
        describe_memory(world, codes)?;
        let [initial, uninitialized] =
            [Epoch::Initial, Epoch::Uninitialized].map(|it| world.start(it));
        let mut setting = Setting {
            codes,
            forests: [SOURCE, TARGET].map(|side| Forest::new(codes[side].function, &cuts[side])),
            arguments: Vec::new(),
            locals: Default::default(),
            escapes: Default::default(),
            vague: vague.map(|it| it.0),
            alignment: if world.is_exact { Alignment::default() } else { Alignment::new(codes) },
            memories: [initial, uninitialized],
            calls_pointers: codes.iter().any(|code| {
                let callees = code
                    .ids
                    .iter()
                    .filter(|&&id| code.plain_call(id).is_some())
                    .filter_map(|&id| code[id].arguments.last());
                callees.into_iter().any(|it| !matches!(it.term, Term::Global(_) | Term::Other(_)))
            }),
        };
        let too_many = || "so many blocks are not modelled".to_string();
        setting.allocate(world).ok_or_else(too_many)?;
        for id in codes[SOURCE].function.parameters() {
            let is_defined =
                codes[SOURCE][id].result.value.noundef || tweaks.contains(&Tweak::Noundef(id));
            let input = setting.argument(world, id, is_defined).ok_or_else(too_many)?;
            setting.arguments.push(input);
        }
        let locals = world.blocks.locals(&[Storage::Stack, Storage::Heap]);
        if locals != 0 {
            let (written, lives) =
                (Region::of(Targets { outside: false, locals }), Region::default());
            let havoc = Havoc {
                epoch: Epoch::Uninitialized,
                written,
                frees: false,
                hides: false,
                lives,
                escaped: 0,
            };
            setting.memories[0] = world.change(initial, Change::Havoc(havoc.into()));
        }
        setting.keep_apart(world);
        Ok(setting)
    }

    /// The arguments of an instruction but for a callee that is known by its name.
    pub(super) fn evaluated(&self, side: usize, id: InstId) -> &'c [Argument<'c>] {
        let (code, statement) = (self.codes[side], &self.codes[side][id]);
        let is_named = matches!(statement.action, Action::Call(_))
            && (!self.calls_pointers
                || callee(statement).is_some_and(|it| it.starts_with("llvm."))
                || code.builtin(id).is_some());
        &statement.arguments[..statement.arguments.len() - usize::from(is_named)]
    }

    /// The source may put its blocks where the target has its own, so those that look alike are one.
    fn allocate(&mut self, world: &mut World) -> Option<()> {
        let all = self.codes.map(allocations);
        let [old, new] = &all;
        let key = |it: &Allocation| (it.storage == Storage::Heap, it.size, it.width);
        let mut pairs = (0..old.len()).map(|at| [at; 2]).collect_vec();
        if !old.iter().map(key).eq(new.iter().map(key)) {
            let [old, new] = [SOURCE, TARGET].map(|side| {
                let name = |id| {
                    Some(self.codes[side].function.display_name(id))
                        .filter(|it| it[1..].parse::<u32>().is_err())
                };
                let uses = |it: &Allocation| (it.uses.is_private(), it.uses.calls.len());
                all[side].iter().map(|it| (key(it), uses(it), name(it.id))).collect_vec()
            });
            pairs = common(&old, &new);
            let [old, new] = [SOURCE, TARGET].map(|side| {
                (0..all[side].len())
                    .filter(|&at| pairs.iter().all(|it| it[side] != at))
                    .collect_vec()
            });
            let keys = [(SOURCE, &old), (TARGET, &new)]
                .map(|(side, rest)| rest.iter().map(|&at| key(&all[side][at])).collect_vec());
            pairs.extend(common(&keys[0], &keys[1]).into_iter().map(|[a, b]| [old[a], new[b]]));
        }
        pairs.retain(|&[a, b]| old[a].alignment <= new[b].alignment);
        let seen = |side: usize| {
            all[side].iter().filter(|it| !it.uses.escapes.is_empty() || !it.uses.calls.is_empty())
        };
        let is_plain = [SOURCE, TARGET].iter().any(|&side| seen(side).count() == 0)
            || (seen(SOURCE).map(key).eq(seen(TARGET).map(key))
                && seen(SOURCE).map(key).all_unique()
                && seen(SOURCE).all(|it| pairs.iter().any(|pair| old[pair[0]].id == it.id)));
        let is_unclear = world.f.truth(!is_plain);
        world.doubt(is_unclear, || "which allocations correspond is not known".into());
        let partner = |at: usize| pairs.iter().find(|it| it[0] == at).map(|it| &new[it[1]]);
        let groups = old.iter().enumerate().map(|(at, it)| [Some(it), partner(at)]);
        let added = (0..new.len()).filter(|&at| pairs.iter().all(|it| it[1] != at));
        for group in groups.chain(added.map(|at| [None, Some(&new[at])])) {
            let (side, last) = group
                .iter()
                .enumerate()
                .filter_map(|(side, it)| Some((side, (*it)?)))
                .next_back()?;
            let size = match last.size {
                Some(size) => world.f.constant(last.width, size.into()),
                None => world.f.variable(last.width),
            };
            let (storage, members) = (last.storage, || group.iter().flatten());
            let block = Block {
                name: self.codes[side].function.display_name(last.id),
                storage,
                extent: world.new_extent(size, last.alignment, storage),
                may_overlap: storage == Storage::Heap || members().any(|it| it.uses.is_started),
                contents: None,
            };
            let is_private = storage == Storage::Stack && members().all(|it| it.uses.is_private());
            let number = world.blocks.add(if is_private { PRIVATE } else { EXPOSED }, block)?;
            for (side, own) in group.iter().enumerate() {
                let Some(own) = own else { continue };
                let (is_started, is_shared) = (own.uses.is_started, members().count() == 2);
                self.locals[side].insert(own.id, Local { number, is_started, is_shared });
                self.add_escapes(side, &own.uses, number);
            }
        }
        Some(())
    }

    fn add_escapes(&mut self, side: usize, uses: &Uses, number: u32) {
        for &id in &uses.escapes {
            *self.escapes[side].entry(id).or_default() |= Targets::of(number).locals;
        }
    }

    fn argument(&mut self, world: &mut World, id: InstId, is_defined: bool) -> Option<Vec<Input>> {
        let (code, options) = (self.codes[SOURCE], world.options);
        let (ty, promises) = (&code[id].ty, &code[id].result);
        let mut inputs = unknown_inputs(world, &("argument", id), ty, 0);
        let no = world.f.truth(false);
        for (input, field) in inputs.iter_mut().zip(&ty.fields) {
            input.poison = if is_defined || !options.poison { no } else { input.poison };
            input.undef = if is_defined { no } else { input.undef };
            if field.space.is_none() {
                continue;
            }
            let tag = if world.tracks_origins { id.0 + 1 } else { 0 };
            let (origin, mut address) =
                (world.f.constant(ORIGIN_BITS, tag.into()), address_of(&mut world.f, input.bits));
            let mut block = block_of(&mut world.f, input.bits);
            if ty.is_pointer() && (promises.byval.is_some() || promises.has("noalias")) {
                let (storage, extent) = match promises.byval {
                    Some(size) => {
                        let size = world.f.constant(field.bits(), size.into());
                        let extent = world.new_extent(size, promises.alignment, Storage::Copied);
                        (address, input.poison, input.undef) = (extent.start, no, no);
                        (Storage::Copied, extent)
                    }
                    None => (
                        Storage::Restricted,
                        world.unknown_extent(field.bits(), |world, _, width| {
                            world.f.variable(width)
                        }),
                    ),
                };
                let name = code.function.display_name(id);
                let number = world.blocks.add(
                    EXPOSED,
                    Block { name, storage, extent, may_overlap: false, contents: None },
                )?;
                block = world.block_number(number);
                for side in [SOURCE, TARGET] {
                    self.add_escapes(side, &Uses::of(self.codes[side], id), number);
                }
            }
            let provenance = world.f.concat(origin, block);
            input.bits = world.f.concat(provenance, address);
        }
        Some(inputs)
    }

    /// The source may put a block of its own away from the addresses that it is passed.
    fn keep_apart(&self, world: &mut World) {
        let code = self.codes[SOURCE];
        for local in
            code.ids.iter().filter_map(|id| self.locals[SOURCE].get(id)).filter(|it| !it.is_shared)
        {
            let extent = world.blocks.get(local.number).expect("it was added").extent;
            for id in code.function.parameters().filter(|&id| code[id].ty.is_pointer()) {
                let f = &mut world.f;
                let address = address_of(f, self.arguments[id.index()][0].bits);
                if f.width(address) == f.width(extent.start) {
                    let (below, above) = (
                        f.binary(Prim::Ult, address, extent.start),
                        f.binary(Prim::Ult, extent.end, address),
                    );
                    let apart = f.or(below, above);
                    let within = f.not(apart);
                    world.rule_out(within);
                }
            }
        }
    }
}

/// Variables for a value from elsewhere, whose pointers may name the exposed blocks in `locals`.
pub(super) fn unknown_inputs(
    world: &mut World,
    name: &impl std::hash::Hash,
    ty: &Ty,
    locals: u128,
) -> Vec<Input> {
    let field = |(at, field): (usize, &Field)| {
        let poison = world.symbol(&(name, at, "poison"), 1);
        // In a lockstep proof one flag says that the value is not fixed.
        let lane = if world.is_exact { at } else { 0 };
        let undef = if world.options.undef {
            world.symbol(&(name, lane, "undef"), 1)
        } else {
            world.f.truth(false)
        };
        let mut bits = world.symbol(&(name, at), field.bits());
        if field.space.is_some() {
            let provenance = world
                .provenance(locals, true, |world, width| world.symbol(&(name, at, "block"), width));
            bits = world.f.concat(provenance, bits);
            world.doubt_stray_null(bits);
        }
        Input { bits, poison, undef }
    };
    ty.fields.iter().enumerate().map(field).collect()
}

fn describe_memory(world: &mut World, codes: [&Code; 2]) -> Result<(), String> {
    let statements = || codes.iter().flat_map(|code| code.ids.iter().map(move |&id| (code, id)));
    let accesses = statements().filter(|&(code, id)| {
        matches!(code[id].action, Action::Load(_) | Action::Store(_)) || code.builtin(id).is_some()
    });
    let pointers = accesses.flat_map(|(code, id)| match code[id].action {
        Action::Store(_) => &code[id].arguments[1..],
        Action::Call(ref call) => &code[id].arguments[..call.passed],
        _ => &code[id].arguments[..],
    });
    let pointers = pointers
        .filter_map(|it| it.ty.fields.first())
        .filter(|it| it.space.is_some())
        .collect_vec();
    world.mixes_spaces = !pointers.iter().map(|it| it.space).all_equal();
    world.address_width = pointers.first().map_or(u64::BITS, |it| it.bits());
    let has_other_space = |(code, id): (&&Code, InstId)| {
        let types = code[id].arguments.iter().map(|it| &it.ty);
        types.flat_map(|it| &it.fields).any(|it| it.space > Some(0))
    };
    let has_other_space = statements().any(has_other_space);
    let is_unsure = world.f.truth(has_other_space);
    world.doubt(is_unsure, || "null in other address spaces is not modelled in full".into());
    world.null_is_valid = has_other_space
        || codes.iter().any(|it| has(&it.header.attributes, "null_pointer_is_valid"));
    world.is_big_endian = codes[SOURCE].layout.is_big_endian;
    let limits = |code: &&Code| {
        let mut parameters = code.header.parameters.iter().map(|it| &it.1);
        code.effects.arguments != code.effects.beyond()
            || parameters.any(|it| {
                access_through(it) != READ | WRITE || it.has("captures(none)") || it.has("writable")
            })
    };
    world.tracks_origins = codes.iter().any(limits);
    match world.tracks_origins && codes[SOURCE].header.parameters.len() >= 1 << ORIGIN_BITS {
        true => Err("so many parameters are not modelled".into()),
        false => Ok(()),
    }
}

fn allocations(code: &Code) -> Vec<Allocation> {
    // `llvm.stackrestore` may end any `alloca` that runs after the first call.
    let restores = code.ids.iter().any(|&id| {
        code.plain_call(id).is_some()
            && callee(&code[id]).is_some_and(|it| it.starts_with("llvm.stackrestore"))
    });
    let lasting = code.ids.iter().take_while(|&&id| {
        !restores || (code.plain_call(id).is_none() && code.function[id].labels.is_empty())
    });
    let allocation = |&id: &InstId| {
        let (statement, numbers) = (&code[id], || code[id].arguments.iter().map(|it| it.number()));
        let width = statement.ty.fields.first()?.width.checked_sub(PROVENANCE_BITS)?;
        let (storage, factors, alignment) = match (&statement.action, code.builtin(id)) {
            (Action::Alloca(ty, alignment), _) => (
                Storage::Stack,
                numbers().chain([ty.size().map(u128::from)]).collect_vec(),
                *alignment,
            ),
            (Action::Call(call), Some(Builtin::Allocate(_))) => {
                (Storage::Heap, numbers().take(call.passed).collect_vec(), u64::from(width / 8))
            }
            _ => return None,
        };
        let size = factors.into_iter().try_fold(1u128, |size, it| Some(size.saturating_mul(it?)));
        (size.is_none_or(|it| it >> (width - 4) == 0) && !code.is_in_loop(id)).then_some(())?;
        let size = size.map(|it| it as u64);
        // `malloc` aligns for the types that fit.
        let alignment =
            if storage == Storage::Heap && size < Some(alignment) { 1 } else { alignment };
        Some(Allocation { id, storage, size, alignment, width, uses: Uses::of(code, id) })
    };
    lasting.sorted().filter_map(allocation).collect()
}
