//! Lowers expressions: atoms, operators, and the uses of definitions.

use smallvec::SmallVec;

use super::state::{Lowering, PROMISES, Part, Place, Reads, clash};
use crate::error::Fault;
use crate::rules::rule::{Literal, NodeId, NodeKind, Variable};
use crate::rules::scope::Scope;
use crate::rules::sexp::{MAX_DEPTH, Sexp};
use crate::rules::slips::{self, suggestion};
use crate::rules::typing::Slot;
use crate::semantics::MAX_LANES;
use crate::semantics::{Flags, Format, MAX_WIDTH, Op};

const MAX_NODES: usize = 4000;

impl Lowering {
    pub(super) fn expression(&mut self, written: &Sexp, place: Place) -> Result<NodeId, Fault> {
        let offset = place.blame.unwrap_or(written.offset);
        let (sexp, mut place) = place.resolve(written);
        place.depth += 1;
        if place.depth > MAX_DEPTH || self.nodes.len() > MAX_NODES {
            return Err(Fault::new(offset, "this expression is too large, or defined by itself"));
        }
        let lowered = match sexp.items.split_first() {
            Some((head, rest)) => self.application(place.resolve(head).0.text, rest, offset, place),
            None => self.atom(sexp.text, offset, place),
        };
        // A cell of one of the prelude's tables has an offset in the prelude.
        lowered.map_err(|fault| match std::ptr::eq(sexp, written) {
            true => fault,
            false => Fault::new(offset, fault.cause),
        })
    }

    fn atom(&mut self, text: &str, offset: usize, place: Place) -> Result<NodeId, Fault> {
        if text.len() > 1 && text.starts_with(['?', '#']) {
            let index = self.variable(text, offset, place)?;
            let class = self.variables[index].class;
            return Ok(self.push(NodeKind::Variable(index), class, &[], offset));
        }
        let of_vectors =
            [("poison", NodeKind::Op(Op::Poison, Flags::empty())), ("LANE", NodeKind::LaneNumber)];
        if let Some(&(_, kind)) = of_vectors.iter().find(|it| it.0 == text) {
            let class = self.widths.fresh(None);
            return Ok(self.push(kind, class, &[], offset));
        }
        let literal = literal(text).ok_or_else(|| {
            let found = if text.is_empty() { "()" } else { text };
            let known = self.variables.iter().map(|it| it.name.as_str());
            let hint = suggestion(text, slips::LITERALS.into_iter().chain(known));
            let cause = format!("expected ?value, #constant or a number, found `{found}`{hint}");
            Fault::new(offset, cause)
        })?;
        let class = self.widths.fresh(matches!(text, "true" | "false").then_some(1));
        Ok(self.push(NodeKind::Literal(literal), class, &[], offset))
    }

    fn variable(&mut self, name: &str, offset: usize, place: Place) -> Result<usize, Fault> {
        if let Some(index) = self.variables.iter().position(|known| known.name == name) {
            return Ok(index);
        }
        if place.part != Part::Left {
            let hint = suggestion(name, self.variables.iter().map(|it| it.name.as_str()));
            return Err(Fault::new(offset, format!("the left side does not bind `{name}`{hint}")));
        }
        self.variables.push(Variable { name: name.to_string(), class: self.widths.fresh(None) });
        Ok(self.variables.len() - 1)
    }

    fn application(
        &mut self,
        head: &str,
        rest: &[Sexp],
        offset: usize,
        place: Place,
    ) -> Result<NodeId, Fault> {
        let arity = |wanted: usize| match rest.len() == wanted {
            true => Ok(()),
            false => Err(wrong_arity(head, wanted, offset)),
        };
        match head {
            ":" => {
                arity(2)?;
                let node = self.expression(&rest[0], place)?;
                let wanted = self.width(&rest[1], offset, place)?;
                let tied = self.widths.unify(self.nodes[node].class, wanted);
                tied.map(|_| node).map_err(clash(offset, "`:`"))
            }
            "width" => {
                arity(1)?;
                let (of, class) = (self.width(&rest[0], offset, place)?, self.widths.fresh(None));
                Ok(self.push(NodeKind::WidthOf(of), class, &[], offset))
            }
            "zcast" | "scast" => {
                arity(1)?;
                let (arg, class) = (self.expression(&rest[0], place)?, self.widths.fresh(None));
                let extend = if head == "zcast" { Op::ZExt } else { Op::SExt };
                Ok(self.push(NodeKind::Resize(extend), class, &[arg], offset))
            }
            "freeze" if place.part == Part::Guard => {
                Err(Fault::new(offset, "a guard cannot hold `freeze`"))
            }
            "freeze" => {
                arity(1)?;
                let arg = self.expression(&rest[0], place)?;
                // Constants are total, so there is nothing to freeze.
                Ok(match self.notes[arg].reads {
                    Reads::Values => {
                        let kind = NodeKind::Op(Op::Freeze, Flags::empty());
                        self.push(kind, self.nodes[arg].class, &[arg], offset)
                    }
                    _ => arg,
                })
            }
            // A file may define names such as `floor`, which are also operators on floats.
            _ if Op::from_name(head).is_none_or(Op::is_float)
                && place.definitions.contains_key(head) =>
            {
                let definition = place.definitions[head];
                arity(definition.parameters.len())?;
                let bindings = definition.parameters.iter().map(|it| it.text).zip(rest).collect();
                let scope = &Scope { bindings, home: Some(place.scope), parent: None };
                let blame = definition.in_prelude.then_some(offset).or(place.blame);
                self.expression(definition.body, Place { scope, blame, ..place })
            }
            "lanes" => {
                arity(1)?;
                let operand = self.expression(&rest[0], place)?;
                let NodeKind::Variable(index) = self.nodes[operand].kind else {
                    return Err(Fault::new(offset, "`lanes` takes one variable"));
                };
                let class = self.widths.fresh(None);
                Ok(self.push(NodeKind::LanesOf(index), class, &[], offset))
            }
            "vector" => self.vector(rest, offset, place),
            _ if PROMISES.contains(&head) => {
                Err(Fault::new(offset, format!("`{head}` is a guard by itself, and no operand")))
            }
            _ => self.operation(head, rest, offset, place),
        }
    }

    fn vector(&mut self, lanes: &[Sexp], offset: usize, place: Place) -> Result<NodeId, Fault> {
        if !(1..=MAX_LANES as usize).contains(&lanes.len()) {
            return Err(Fault::new(offset, format!("a vector has 1 to {MAX_LANES} lanes")));
        }
        let (class, mut args) = (self.widths.fresh(None), Vec::new());
        for lane in lanes {
            let arg = self.expression(lane, place)?;
            if self.notes[arg].reads == Reads::Values {
                return Err(Fault::new(offset, "the lanes of `vector` must be constants"));
            }
            self.widths.unify(class, self.nodes[arg].class).map_err(clash(offset, "`vector`"))?;
            args.push(arg);
        }
        Ok(self.push(NodeKind::Op(Op::Vector, Flags::empty()), class, &args, offset))
    }

    fn operation<'a>(
        &mut self,
        mut head: &'a str,
        mut rest: &'a [Sexp<'a>],
        offset: usize,
        place: Place<'a>,
    ) -> Result<NodeId, Fault> {
        let fault = |cause: String| Err(Fault::new(offset, cause));
        let (mut flags, family) = (Flags::empty(), head);
        let long_form = matches!(family, "icmp" | "fcmp");
        while let Some((first, others)) = rest.split_first() {
            match place.resolve(first).0.text {
                "_" => {}
                // This is an operand, unless it comes first in `abs`, `ctlz` or `cttz`.
                "poison"
                    if Op::named(head)
                        .is_some_and(|op| !op.allowed_flags().contains(Flags::POISON)) =>
                {
                    break;
                }
                "nusw" if head == "gep" => flags |= Flags::NSW,
                "inbounds" if head == "gep" => {
                    return fault("a rule knows no bounds; `nusw` also matches `inbounds`".into());
                }
                word if !word.starts_with(|it: char| it.is_ascii_lowercase()) => break,
                word => match Flags::from_word(word) {
                    Some(flag) => flags |= flag,
                    None if long_form && head == family => head = word,
                    None => break,
                },
            }
            rest = others;
        }
        let known = match family {
            "icmp" => Op::from_predicate(head),
            "fcmp" => Op::from_float_predicate(head),
            _ => Op::named(head)
                .filter(|op| op.arity() > 0)
                .map(|op| (op, false))
                .or_else(|| Op::from_predicate(head)),
        };
        let Some((op, swapped)) = known else {
            let what = if long_form { "predicate" } else { "operator" };
            let hint = slips::for_operator(family, head, place.definitions.keys().copied());
            return fault(format!("unknown {what} `{head}`{hint}"));
        };
        let licences = if op.is_real_arithmetic() && place.part == Part::Left {
            Flags::AFN
        } else {
            Flags::REWRITE
        };
        let allowed = if op == Op::Select { Flags::MATH } else { op.allowed_flags() } - licences;
        if !allowed.contains(flags) {
            return fault(format!("`{head}` takes no flag{}", (flags - allowed).spelled()));
        } else if rest.len() != op.arity() {
            let word = rest.first().map_or("", |it| place.resolve(it).0.text);
            if word.starts_with(char::is_lowercase) && word != "poison" && literal(word).is_none() {
                let hint = suggestion(word, allowed.spelled().split_whitespace());
                return fault(format!("unknown flag `{word}`{hint}"));
            }
            return Err(wrong_arity(head, op.arity(), offset));
        }
        let args = rest.iter().map(|arg| self.expression(arg, place));
        let mut args: SmallVec<[NodeId; 3]> = args.collect::<Result<_, _>>()?;
        if swapped {
            args.reverse();
        }
        let slots: SmallVec<[Slot; 3]> = args.iter().map(|&arg| self.nodes[arg].class).collect();
        let class = self.widths.result(op, &slots).map_err(clash(offset, head))?;
        let node = self.push(NodeKind::Op(op, flags), class, &args, offset);
        if !flags.is_empty()
            && (place.part == Part::Guard || self.notes[node].reads != Reads::Values)
        {
            return fault("guards and computed constants are total, and take no flags".into());
        }
        Ok(node)
    }

    /// Reads `i32`, a width variable such as `iN`, or a variable whose width is meant.
    fn width(&mut self, sexp: &Sexp, offset: usize, place: Place) -> Result<Slot, Fault> {
        let text = place.resolve(sexp).0.text;
        let name = text.strip_prefix('i').unwrap_or("");
        if text.len() > 1 && text.starts_with(['?', '#']) {
            self.variable(text, offset, place).map(|index| self.variables[index].class)
        } else if let Ok(width @ 1..=MAX_WIDTH) = name.parse() {
            Ok(self.widths.fresh(Some(width)))
        } else if let Some(&(_, slot)) = self.width_names.iter().find(|(known, _)| known == name) {
            Ok(slot)
        } else if name.starts_with(|it: char| it.is_ascii_uppercase()) {
            let slot = self.widths.fresh(None);
            self.width_names.push((name.to_string(), slot));
            Ok(slot)
        } else {
            Err(Fault::new(
                offset,
                format!("expected a width: i1 to i{MAX_WIDTH}, iN or a variable"),
            ))
        }
    }
}

fn literal(text: &str) -> Option<Literal> {
    let number = |digits: &str| match digits.strip_prefix("0x") {
        Some(hex) => u128::from_str_radix(hex, 16).ok(),
        None => digits.parse().ok(),
    };
    let double = Format::of(64);
    match text {
        "true" => Some(Literal::Natural(1)),
        "false" => Some(Literal::Natural(0)),
        "INT_MIN" => Some(Literal::SignedMin),
        "INT_MAX" => Some(Literal::SignedMax),
        "WIDTH" => Some(Literal::Width),
        "MSB" => Some(Literal::Msb),
        "INF" => Some(Literal::Float(double.infinity())),
        "-INF" => Some(Literal::Float(double.infinity() | double.sign())),
        "NAN" => Some(Literal::Float(double.nan())),
        _ if text.starts_with("NAN:") => {
            number(&text[4..]).filter(|&it| it >> 64 == 0 && double.is_nan(it)).map(Literal::Float)
        }
        _ if text.contains('.') => {
            text.parse::<f64>().ok().map(|it| Literal::Float(it.to_bits().into()))
        }
        _ => match text.strip_prefix('-') {
            Some(digits) => number(digits).map(Literal::Negative),
            None => number(text).map(Literal::Natural),
        },
    }
}

fn wrong_arity(head: &str, wanted: usize, offset: usize) -> Fault {
    let plural = if wanted == 1 { "" } else { "s" };
    Fault::new(offset, format!("`{head}` takes {wanted} operand{plural}"))
}
