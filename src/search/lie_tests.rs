//! Proposers that lie about rules, facts and lanes. The gate refuses each, and takes the truth.

use crate::gate::judge::{Judge, Objection, Proof};
use crate::gate::region::{Lane, Region, Site, View};
use crate::gate::{Edit, Gate};
use crate::ir::{BlockId, Dialect, InstId, Module};
use crate::rules::RuleSet;
use crate::search::best::Tally;
use crate::search::egraph::Book;
use crate::search::lanes::Searcher;
use crate::search::{Effort, Plan};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Flags, Literal, Op, Size};
use crate::solve::Prover;
use crate::target::Model;

/// Runs `test` on the only function of `text`, with the instruction that its last block returns.
fn with_gate(text: &str, test: impl FnOnce(&mut Gate, InstId)) {
    let module = Module::parse("lie.ll", text.as_bytes()).unwrap();
    let function = module.function(&module.definitions[0]).unwrap();
    let last = BlockId(function.blocks.len() as u32 - 1);
    let root = function.terminator(last).operands[0].inst().unwrap();
    test(&mut Gate::new(function, Dialect::default(), Prover::Auto), root);
}

fn plan() -> Plan {
    Plan::new(Effort::Fast, Prover::Auto)
}

fn prove(region: &Region, build: impl FnOnce(&mut Terms) -> TermId) -> Result<Proof, Objection> {
    let mut terms = region.terms.clone();
    let root = build(&mut terms);
    Judge::new(region, plan().proof).examine(&terms, &root.into())
}

fn is_admitted(gate: &mut Gate, site: &Site, proof: &Proof) -> bool {
    let is_admitted = gate.admit(Edit::Replace { site, proof }).is_ok();
    assert_eq!(gate.function().is_changed(), is_admitted);
    is_admitted
}

fn vector(terms: &mut Terms, width: u32, lanes: &[Literal]) -> TermId {
    let size = Size { width, lanes: Some(lanes.len() as u8) };
    let term = Term::literal(size, lanes, |lane| terms.push(lane));
    terms.push(term)
}

#[test]
fn a_wrong_rule_changes_nothing() {
    let text = "define i8 @f(<2 x i8> %v, i8 %x, i8 %y) {
      %a = insertelement <2 x i8> %v, i8 %x, i32 0
      %r = extractelement <2 x i8> %a, i32 1
      ret i8 %r
    }";
    let lie = "(version 1) (rule lie (extractelement (insertelement ?v ?x #i) #j) => ?x)";
    let book = Book::new(RuleSet::parse("lie.rules", lie).unwrap().rules().iter().cloned());
    with_gate(text, |gate, root| {
        let (region, _) = gate.cut(root, View::Crossing, false).unwrap();
        let mut searcher = Searcher {
            model: &Model::ir(),
            dialect: Dialect::default(),
            plan: &plan(),
            book: &book,
            is_little_endian: true,
            scalar: None,
            tally: Tally::default(),
            work: 0,
        };
        let found = searcher.search(&region, None).unwrap().improvement;
        assert_eq!(searcher.tally.refuted, 1);
        let new = &found.proof.replacement;
        assert_eq!(new.after(&region)[new.root].op(), Some(Op::Extract));
    });
}

#[test]
fn a_fact_counts_only_if_the_gate_derives_it() {
    let text = |arms: &str| {
        format!(
            "define i8 @f(i8 %x) {{
               %c = icmp ult i8 %x, 8
               br i1 %c, {arms}
             other:
               ret i8 1
             here:
               %r = lshr i8 %x, 3
               ret i8 %r
             }}"
        )
    };
    let mut proof = None;
    with_gate(&text("label %here, label %other"), |gate, root| {
        let (region, site) = gate.cut(root, View::Integers, false).unwrap();
        let zero = proof.insert(prove(&region, |terms| terms.constant(8, 0)).ok().unwrap());
        assert!(is_admitted(gate, &site, zero));
    });
    with_gate(&text("label %other, label %here"), |gate, root| {
        let (_, site) = gate.cut(root, View::Integers, false).unwrap();
        assert!(!is_admitted(gate, &site, &proof.unwrap()));
    });
}

#[test]
fn a_value_is_not_defined_because_a_proposer_says_so() {
    with_gate("define i8 @f(i8 %x) {\n%r = mul i8 %x, 2\nret i8 %r\n}", |gate, root| {
        let (mut region, site) = gate.cut(root, View::Integers, false).unwrap();
        let x = region.inputs().next().unwrap();
        let twice = |terms: &mut Terms| terms.operation(Op::Add, 8, &[x, x]);
        assert!(matches!(prove(&region, twice), Err(Objection::ReadsUndef(_))));
        region.notes[x.index()].noundef = true;
        assert!(!is_admitted(gate, &site, &prove(&region, twice).ok().unwrap()));
    });
}

#[test]
fn one_lane_does_not_speak_for_unlike_lanes() {
    for (last, is_uniform) in [(0, true), (1, false)] {
        let text = format!(
            "define <2 x i8> @f(<2 x i8> %x) {{\n%r = add <2 x i8> %x, <i8 0, i8 {last}>\nret <2 x i8> %r\n}}"
        );
        with_gate(&text, |gate, root| {
            let (region, site) = gate.cut(root, View::Lane(Lane::Exact(0)), false).unwrap();
            let proof = prove(&region, |_| region.inputs().next().unwrap()).ok().unwrap();
            assert_eq!(is_admitted(gate, &site, &proof), is_uniform);
        });
    }
}

#[test]
fn a_shuffle_must_be_right_in_every_lane() {
    use Literal::{Number, Poison};
    let text = "define <2 x i8> @f(<2 x i8> %x) {
      %a = shufflevector <2 x i8> %x, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
      %r = shufflevector <2 x i8> %a, <2 x i8> poison, <2 x i32> <i32 0, i32 0>
      ret <2 x i8> %r
    }";
    let masks = [
        [Number(1), Number(1)],
        [Number(1), Number(0)],
        [Number(1), Poison],
        [Number(1), Number(9)],
    ];
    with_gate(text, |gate, root| {
        let (region, _) = gate.cut(root, View::Crossing, false).unwrap();
        let x = region.inputs().next().unwrap();
        let is_proved = |mask: [Literal; 2]| {
            let shuffle = |terms: &mut Terms| {
                let args = [x, x, vector(terms, 32, &mask)];
                terms.push(Term::new(Head::plain(Op::Shuffle), terms[x].size(), &args))
            };
            prove(&region, shuffle).is_ok()
        };
        assert_eq!(masks.map(is_proved), [true, false, false, false]);
    });
}

#[test]
fn a_lane_that_nobody_reads_must_not_divide_by_zero() {
    let text = "define i8 @f(<2 x i8> %x) {
      %a = extractelement <2 x i8> %x, i32 0
      %r = udiv i8 %a, 3
      ret i8 %r
    }";
    with_gate(text, |gate, root| {
        let (region, _) = gate.cut(root, View::Crossing, false).unwrap();
        let x = region.inputs().next().unwrap();
        let is_proved = |(other, flags): (u128, Flags)| {
            let first_quotient = |terms: &mut Terms| {
                let args = [x, vector(terms, 8, &[3, other].map(Literal::Number))];
                let quotients =
                    terms.push(Term::new(Head::Op(Op::UDiv, flags), terms[x].size(), &args));
                let index = terms.constant(32, 0);
                terms.operation(Op::Extract, 8, &[quotients, index])
            };
            prove(&region, first_quotient).is_ok()
        };
        let ways = [(1, Flags::empty()), (0, Flags::empty()), (1, Flags::EXACT)];
        assert_eq!(ways.map(is_proved), [true, false, false]);
    });
}
