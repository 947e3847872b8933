//! Calls by their attributes.

use bstr::ByteSlice;
use itertools::Itertools;

use super::encoder::Encoder;
use super::record::{Deed, Promise, Tweak};
use super::setting::SOURCE;
use crate::gate::refine::code::builtin::{accessed_arguments, callee, is_library};
use crate::gate::refine::code::effects::{
    Effects, READ, WRITE, access_through, attributes_of, has, promises_of,
};
use crate::gate::refine::digest::digest;
use crate::gate::refine::headers::{is_among, is_hint};
use crate::gate::refine::model::blocks::{Storage, Targets};
use crate::gate::refine::model::memory::{Place, Region};
use crate::gate::refine::model::value::{Value, any};
use crate::ir::FunctionAttribute;
use crate::ir::typed::{Call, Note, Promises, Shape, Statement, Term};
use crate::semantics::memory::{PROVENANCE_BITS, address_of};
use crate::semantics::{Domain, Prim};
use crate::solve::Expr;

/// Attributes of a callee that are modelled, or that rule out no counterexample.
const UNDERSTOOD: &str = "mustprogress nocallback nofree norecurse noreturn nosync nounwind \
    willreturn memory readnone readonly writeonly argmemonly allocsize unnamed_addr local_unnamed_addr";
const UNDERSTOOD_WORDS: &str = "readnone readonly writeonly captures(none) nofree";

impl Encoder<'_> {
    pub(super) fn call(&mut self, statement: &Statement, call: &Call) -> Option<Value> {
        let values = self.setting.evaluated(self.side, self.current);
        let mut arguments: Vec<Value> = values.iter().map(|it| self.operand(it)).collect();
        if let Some(callee) = statement.arguments.get(values.len()) {
            arguments.push(Value::blank(&mut self.world.f, &callee.ty, false));
        }
        for (at, slot) in arguments.iter_mut().enumerate().take(call.passed) {
            *slot = self.promised(slot.clone(), promises_of(call, &statement.arguments, at));
        }
        let (id, attributes) = (self.current, attributes_of(call));
        let builtin =
            self.code.builtin(id).and_then(|it| self.builtin(it, statement, call, &arguments));
        let (result, unwinds) = match builtin {
            Some(result) => (result, self.world.f.truth(false)),
            None => self.unknown_call(statement, call, arguments.clone()),
        };
        let labels = &self.code.function[id].labels;
        if let [_, (handler, _)] = labels[..] {
            let (before, has_ended) = (self.state, self.has_ended);
            self.continue_if(unwinds);
            if !self.has_ended {
                self.follow(handler);
            }
            (self.state, self.has_ended) = (before, has_ended);
            let returns = self.world.f.not(unwinds);
            self.continue_if(returns);
        }
        if self.has_ended {
            return None;
        }
        // From here on the call is undefined only where it has returned.
        let (earlier, reach) =
            (std::mem::replace(&mut self.ub, self.world.f.truth(false)), self.reach());
        let declared =
            call.callee.iter().map(|it| &it.result).filter(|it| it.0.id == statement.ty.id);
        let own = (!self.has_tweak(Tweak::DropAttributes(id))).then_some(&statement.result);
        let result = self.promised(result, own.into_iter().chain(declared.map(|it| &it.1)));
        self.allocated_size(&attributes, &arguments, &result);
        let never_returns = self.world.f.truth(has(&attributes, "noreturn"));
        self.undefined_if(never_returns);
        if self.world.is_exact {
            let later = self.world.f.and(reach, self.ub);
            self.ub = self.world.f.or(earlier, later);
        }
        if let Some(&(next, _)) = labels.first().filter(|_| !self.has_ended) {
            self.values[id.index()] = Some(result.clone());
            self.follow(next);
        }
        (!matches!(statement.ty.shape, Shape::Void)).then_some(result)
    }

    /// `allocsize` promises null, or so many bytes.
    fn allocated_size(
        &mut self,
        attributes: &[FunctionAttribute],
        arguments: &[Value],
        result: &Value,
    ) {
        let stated = attributes.iter().find(|it| !it.quoted && it.name == b"allocsize");
        let size =
            stated.and_then(|it| arguments.get(it.value.to_str().ok()?.parse::<usize>().ok()?));
        let Some(size) = size.filter(|_| result.ty.is_pointer() && self.side == SOURCE) else {
            return;
        };
        let (f, width) = (&mut self.world.f, result.ty.fields[0].bits());
        if let Some(bytes) = f
            .as_constant(size.bits())
            .filter(|it| it >> (width - 1) == 0 && f.as_constant(size.fields[0].poison) == Some(0))
        {
            let promises =
                Promises { dereferenceable_or_null: bytes as u64, ..Promises::default() };
            self.promised(result.clone(), [&promises].into_iter());
        }
    }

    /// The result, and whether the call unwinds to this function.
    fn unknown_call(
        &mut self,
        statement: &Statement,
        call: &Call,
        mut arguments: Vec<Value>,
    ) -> (Value, Expr) {
        let (attributes, caller) = (attributes_of(call), self.code.effects);
        for pointer in arguments.iter_mut().take(accessed_arguments(
            statement,
            call,
            &self.code.header.attributes,
        )) {
            *pointer = self.promised(
                pointer.clone(),
                [&Promises { dereferenceable: 1, ..Promises::default() }].into_iter(),
            );
        }
        let called = arguments.pop().expect("the callee comes last");
        let block = Place::of(&mut self.world.f, called.bits()).block;
        let named = self.world.known_block(block).map(|_| block);
        let name = match &statement.arguments[statement.arguments.len() - 1].term {
            Term::Global(name) | Term::Other(name)
                if self.setting.evaluated(self.side, self.current).len()
                    < statement.arguments.len() =>
            {
                Some(name)
            }
            _ => None,
        };
        arguments.push(if name.is_some() { called } else { self.callee(statement, called) });
        self.doubt_call(statement, call, &attributes, &arguments, named.is_some());
        let (mut effects, is_invoke) =
            (Effects::of(&attributes), !self.code.function[self.current].labels.is_empty());
        effects.may_hang &= caller.may_hang;
        effects.may_unwind &= caller.may_unwind || is_invoke;
        effects.may_free &= caller.may_free
            || self.world.blocks.locals(&[Storage::Heap]) != 0
            || !has(&self.code.header.attributes, "nofree");
        let passed = |at: usize| promises_of(call, &statement.arguments, at);
        let mut regions = [READ | WRITE, WRITE].map(|access| match effects.beyond() & access {
            0 => Region::default(),
            _ => Region::of(Targets { outside: true, locals: self.state.escaped }),
        });
        for (at, argument) in arguments.iter().enumerate().take(arguments.len() - 1) {
            let is_copied = passed(at).any(|it| it.byval.is_some());
            let access = if is_copied {
                READ
            } else {
                passed(at).fold(effects.arguments, |all, it| all & access_through(it))
            };
            for (region, _) in
                regions.iter_mut().zip([READ | WRITE, WRITE]).filter(|it| it.1 & access != 0)
            {
                self.lend(region, argument);
            }
            effects.arguments |= access & READ;
            if argument.ty.is_pointer() {
                let block = Place::of(&mut self.world.f, argument.bits()).block;
                self.state.handed |=
                    self.world.f.as_constant(block).map_or(0, |it| Targets::of(it as u32).locals);
            }
        }
        if self.state.escaped & !self.state.handed != 0 && effects.beyond() != 0 {
            self.doubt("what has escaped to ");
        }
        let is_caught = is_invoke && effects.may_unwind;
        let types = arguments.iter().enumerate().map(|(at, it)| {
            (it.ty.id, passed(at).flat_map(|it| &it.passing).sorted().dedup().collect_vec())
        });
        let fixed = call.fixed.filter(|&it| it <= call.passed);
        let result = (statement.ty.id, &statement.result.passing);
        let form = digest(&(
            name,
            types.collect_vec(),
            result,
            fixed,
            &call.bundles,
            call.must_be_tail,
            is_caught,
        ));
        let returned = (0..call.passed)
            .find(|&at| passed(at).any(|it| it.returned) && arguments[at].ty.id == statement.ty.id);
        let [sees, writes] = regions;
        let (promises, is_convergent) =
            (self.promises(statement, call), has(&attributes, "convergent"));
        let deed = Deed {
            form,
            named,
            arguments,
            sees,
            writes,
            effects,
            promises,
            returned,
            is_caught,
            is_convergent,
        };
        let is_assembly =
            matches!(statement.arguments.last().map(|it| &it.term), Some(Term::Other(_)));
        if effects.any() & WRITE == 0
            && !(is_caught || is_convergent || is_assembly || call.must_be_tail)
        {
            let is_speculatable =
                call.callee.as_ref().is_some_and(|it| has(&it.attributes, "speculatable"));
            let known = returned.map(|at| deed.arguments[at].clone());
            let form = digest(&(deed.form, callee(statement), call.math));
            let result = self.inquire(Deed { form, ..deed }, &statement.ty, is_speculatable);
            return (known.unwrap_or(result), self.world.f.truth(false));
        }
        if self.world.is_exact {
            let calls = self
                .setting
                .codes
                .map(|code| code.ids.iter().filter(|&&id| code.plain_call(id).is_some()).count());
            let is_bounded = effects.limits_memory() || !effects.may_hang;
            self.record.has_loose_events |= (is_bounded && calls.iter().any(|&it| it > 1))
                || (!effects.may_hang && effects.hidden & WRITE == 0);
        }
        let outcome = self.event(deed, &statement.ty);
        (outcome.result, outcome.unwinds)
    }

    /// Adds the blocks that a value may point to.
    fn lend(&mut self, region: &mut Region, value: &Value) {
        for (val, _) in value.fields.iter().zip(&value.ty.fields).filter(|it| it.1.space.is_some())
        {
            let block = Place::of(&mut self.world.f, val.bits).block;
            let targets = self.world.targets(block);
            match region.targets.outside || self.world.mixes_spaces {
                true => region.targets = region.targets.with(targets),
                false => region.blocks.push(block),
            }
        }
    }

    /// A callee is known by its address alone.
    fn callee(&mut self, statement: &Statement, called: Value) -> Value {
        let (mut called, is_computed) = (
            self.well_defined(called),
            statement.arguments.last().is_some_and(|it| it.local().is_some()),
        );
        let address = address_of(&mut self.world.f, called.bits());
        let is_null = self.world.f.with(Prim::Eq, address, 0);
        if !self.world.null_is_valid && (is_computed || self.world.f.as_constant(is_null).is_some())
        {
            self.undefined_if(is_null);
        }
        for note in &statement.notes {
            let Note::Callees(names) = note else { continue };
            let is_named = |name: &Vec<u8>| {
                let pointer = self.global(name, &called.ty);
                let own = address_of(&mut self.world.f, pointer);
                self.world.f.binary(Prim::Eq, own, address)
            };
            let named = names.iter().map(is_named).collect_vec();
            let is_listed = any(&mut self.world.f, named);
            self.undefined_unless(is_listed);
        }
        let none = self.world.f.constant(PROVENANCE_BITS, 0);
        called.fields[0].bits = self.world.f.concat(none, address);
        called
    }

    /// For the source all that is promised, and for the target what the callee does not promise.
    fn promises(&self, statement: &Statement, call: &Call) -> Vec<Promise> {
        let of_function = |attributes: &[FunctionAttribute]| {
            let matters = |it: &&FunctionAttribute| {
                !is_hint(it.name) && !is_among(it.name, "noreturn convergent") && !it.quoted
            };
            let promise = |it: &FunctionAttribute| match Effects::of(&[*it]) {
                effects if effects.limits_memory() => Promise::Memory(effects),
                _ if it.value.is_empty() => Promise::Word(None, it.name.to_str_lossy().into()),
                _ => Promise::Word(None, format!("{}({})", it.name.as_bstr(), it.value.as_bstr())),
            };
            attributes.iter().filter(matters).map(promise).collect_vec()
        };
        let of_value = |at: Option<usize>, promises: &Promises| {
            let words =
                promises.words.iter().cloned().chain(promises.returned.then(|| "returned".into()));
            words.map(|it| Promise::Word(at, it)).collect_vec()
        };
        let mut own = [of_function(&call.attributes), of_value(None, &statement.result)].concat();
        let passed = statement
            .arguments
            .iter()
            .enumerate()
            .filter_map(|(at, it)| Some((at, it.promises.as_deref()?)));
        own.extend(passed.flat_map(|(at, it)| of_value(Some(at), it)));
        let notes = statement
            .notes
            .iter()
            .filter(|it| !matches!(it, Note::Callees(_)))
            .map(|it| format!("{it:?}"));
        let math = call.math.iter().map(|it| it.spelled());
        own.extend(
            notes
                .chain(math)
                .chain(call.is_tail.then(|| "tail".into()))
                .map(|it| Promise::Word(None, it)),
        );
        let mut declared = Vec::new();
        if let Some(header) = &call.callee {
            declared = [of_function(&header.attributes), of_value(None, &header.result.1)].concat();
            declared.extend(
                header.parameters.iter().enumerate().flat_map(|(at, it)| of_value(Some(at), &it.1)),
            );
        }
        if self.side == SOURCE {
            own.extend(declared)
        } else {
            own.retain(|it| !declared.contains(it))
        }
        own
    }

    /// A mismatch refutes nothing if more is known of the callee than is modelled.
    fn doubt_call(
        &mut self,
        statement: &Statement,
        call: &Call,
        attributes: &[FunctionAttribute],
        arguments: &[Value],
        is_named: bool,
    ) {
        if !self.world.is_exact {
            return;
        }
        let is_known = callee(statement).is_some_and(|name| {
            is_library(name)
                || (name.starts_with("llvm.") && !matches!(name, "llvm.trap" | "llvm.sideeffect"))
        });
        let fits = call.callee.as_ref().is_none_or(|it| {
            let types = statement.arguments[..call.passed].iter().map(|it| it.ty.id);
            let count = if it.is_variadic { it.parameters.len() } else { call.passed };
            !it.is_defined
                && (it.result.0.id, &it.result.1.passing)
                    == (statement.ty.id, &statement.result.passing)
                && it.parameters.iter().map(|it| it.0.id).eq(types.take(count))
        });
        let declared = call.callee.iter().map(|it| &it.result.1);
        let promises = (0..call.passed)
            .flat_map(|at| promises_of(call, &statement.arguments, at))
            .chain(declared)
            .chain([&statement.result]);
        let is_understood = attributes.iter().all(|it| {
            it.quoted
                || is_hint(it.name)
                || is_among(it.name, UNDERSTOOD)
                || it.name.starts_with(b"!")
        }) && promises
            .clone()
            .flat_map(|it| &it.words)
            .all(|it| is_among(it.as_bytes(), UNDERSTOOD_WORDS))
            && statement.notes.iter().all(|it| matches!(it, Note::Callees(_)))
            && call.bundles.is_empty()
            && call.math.is_empty();
        let has_stack = self.world.blocks.locals(&[Storage::Stack, Storage::Copied]) != 0;
        let is_special =
            has_stack && (call.is_tail || promises.clone().any(|it| it.byval.is_some()));
        if is_known || !fits || !is_understood || is_special {
            self.doubt("the callee of ");
        }
        if call.callee.is_none() && self.side == SOURCE {
            // The declaration of what it turns out to call may promise more.
            let named = self.setting.codes[1]
                .ids
                .iter()
                .filter_map(|&id| self.setting.codes[1].plain_call(id)?.callee.as_ref());
            let mut promises = named.flat_map(|it| {
                it.parameters
                    .iter()
                    .chain([&it.result])
                    .map(|it| it.1 != Promises::default())
                    .chain([!it.attributes.is_empty()])
            });
            if promises.any(|it| it) || is_named || self.setting.codes[0].names_functions() {
                self.doubt("the callee of ");
            }
        }
        let is_source = self.side == SOURCE;
        for at in (0..call.passed).filter(|&at| is_source && arguments[at].ty.is_pointer()) {
            let own =
                |word: &str| promises_of(call, &statement.arguments, at).any(|it| it.has(word));
            let is_promised =
                self.is_based_on(arguments[at].bits(), |it| it.words.iter().any(|word| !own(word)));
            self.doubt_if(is_promised, "what a parameter promises of ");
            // Such an argument matters only by its address, or not even by that.
            if own("readnone") {
                self.doubt("the `readnone` argument of ");
            }
        }
    }
}
