//! Counted loops, loops that count bits and loops that read a `freeze`, in their usual forms and
//! slightly off them.

use super::Builder;
use super::integers::{PREDICATES, WRAPS};
use crate::interpret::Type;

/// A phi whose value from the back edge is not yet known.
pub struct Carried {
    pub name: String,
    line: usize,
}

impl Builder<'_> {
    pub(super) fn counted_loop(&mut self, ty: Type, depth: u32) -> String {
        self.runs_long = true;
        let counter = Type::BOOL.integers(self.widths[0]);
        let first = if self.rng.bool() { "0".into() } else { self.value_or_constant(counter, 0) };
        let (mut bound, start) = (self.value_or_constant(counter, 0), self.value(ty, 0));
        self.pairs.push((counter, [first.clone(), bound.clone()]));
        if self.rng.bool() {
            let test = self.compare(counter, &[first.clone(), bound.clone()]);
            self.lines.push(format!("call void @llvm.assume(i1 {test})"));
        } else if self.one_in(3) {
            self.guard();
        }
        let (from, head, exit) = self.enter();
        let (index, total) = (self.carry(counter, &first, &from), self.carry(ty, &start, &from));
        let in_head = self.scope.len();
        if self.one_in(10) {
            bound = self.value(counter, 1);
        }
        let tests_first = self.rng.bool();
        if tests_first {
            let body = self.label("body");
            self.stay_while(counter, [&index.name, &bound], [&body, &exit]);
            self.start(&body);
        }
        let step = match self.rng.u8(..8) {
            0 => self.value_or_constant(counter, 0),
            _ => self.pick(&["1", "1", "1", "1", "-1", "-1", "2"]).to_string(),
        };
        let flags = self.pick(&["", " nuw", " nsw", " nsw", " nuw nsw"]);
        let op = if self.one_in(10) { "sub" } else { "add" };
        let next = self.define(counter, format!("{op}{flags} {counter} {}, {step}", index.name));
        let asked = self.pick(&[&index.name, &index.name, &next]).clone();
        let limit = self.pick(&[&bound, &bound, &first]).clone();
        self.pairs = vec![(counter, [asked, limit])];
        let term = self.question(ty, depth);
        self.show(ty, &term);
        if tests_first {
            self.lines.push(format!("br label %{head}"));
            self.scope.truncate(in_head);
        } else {
            let tested = self.pick(&[&next, &next, &index.name]);
            self.stay_while(counter, [tested, &bound], [&head, &exit]);
        }
        self.close(&index, &next);
        self.close(&total, &term);
        self.start(&exit);
        self.pairs = vec![(counter, [index.name, bound])];
        if self.rng.bool() { total.name } else { self.question(ty, depth) }
    }

    /// Shifts a value or clears its lowest bit until it is zero, and counts the turns.
    pub(super) fn bit_loop(&mut self, ty: Type) -> String {
        let bits = Type::BOOL.integers(self.widths[0]);
        let counter = Type::BOOL.integers(self.pick(&[32, 32, self.widths[0], self.widths[1]]));
        let start = self.value(bits, u32::from(self.blocks == 0 && self.widths[1] == 4));
        let first = if self.rng.bool() { "0".into() } else { self.value_or_constant(counter, 0) };
        let (skip, done) = (self.rng.bool().then(|| self.block.clone()), self.label("done"));
        if skip.is_some() {
            let before = self.label("before");
            self.stay_while_set(bits, &start, [&before, &done]);
            self.start(&before);
        }
        let shared = self.scope.len();
        let (from, head, exit) = self.enter();
        let (rest, count) = (self.carry(bits, &start, &from), self.carry(counter, &first, &from));
        let tests_first = self.one_in(3);
        if tests_first {
            let body = self.label("body");
            self.stay_while_set(bits, &rest.name, [&body, &exit]);
            self.start(&body);
        }
        let (name, amount) = (&rest.name, if self.one_in(12) { 2 } else { 1 });
        let text = match self.pick(&["lshr", "lshr", "ashr", "shl", "and"]) {
            "and" => {
                let flags = self.flags(&["nsw"]);
                let less = self.define(bits, format!("add{flags} {bits} {name}, -{amount}"));
                format!("and {bits} {less}, {name}")
            }
            "shl" => format!("shl{} {bits} {name}, {amount}", self.flags(WRAPS)),
            op => format!("{op} {bits} {name}, {amount}"),
        };
        let smaller = self.define(bits, text);
        let (flags, step) = (self.flags(WRAPS), self.pick(&[1, 1, 1, 1, -1, 2]));
        let more = self.define(counter, format!("add{flags} {counter} {}, {step}", count.name));
        if self.one_in(12) {
            self.show(counter, &more);
        }
        if tests_first {
            self.lines.push(format!("br label %{head}"));
        } else {
            let tested = self.pick(&[&smaller, &smaller, name]);
            self.stay_while_set(bits, tested, [&head, &exit]);
        }
        self.close(&rest, &smaller);
        self.close(&count, &more);
        self.start(&exit);
        if self.one_in(8) {
            self.show(bits, name);
        }
        let result = if tests_first || self.one_in(3) { count.name } else { more };
        self.lines.push(format!("br label %{done}"));
        self.scope.truncate(shared);
        self.start(&done);
        let skipped = skip.map_or(String::new(), |from| format!(", [ {first}, %{from} ]"));
        let result = self.define(counter, format!("phi {counter} [ {result}, %{exit} ]{skipped}"));
        if ty == Type::BOOL.integers(ty.width) {
            return self.resize(counter, &result, ty);
        }
        self.show(counter, &result);
        self.value(ty, 0)
    }

    /// A few trips that each show one of two like values from before the loop. A `freeze` of
    /// poison that moved into the loop would show two numbers. The loop may have a second entry.
    pub(super) fn frozen_loop(&mut self, ty: Type) -> String {
        // So few choices can all be tried.
        let small = Type::BOOL.integers(self.pick(&[1, 2, 2]));
        let condition = self.condition();
        let [a, b] = [(); 2].map(|()| {
            let (wide, flag) = (Type::BOOL.integers(self.widths[0]), self.pick(&["nuw", "nsw"]));
            let source = self.value(wide, 0);
            let narrow = self.resize(wide, &source, small);
            let risky = self.define(small, format!("add {flag} {small} {narrow}, 1"));
            self.define(small, format!("freeze {small} {risky}"))
        });
        let [head, arm, join, exit] = ["head", "arm", "join", "exit"].map(|it| self.label(it));
        let (from, counter) = (self.block.clone(), Type::BOOL.integers(8));
        let side = self.one_in(3).then(|| self.value(Type::BOOL, 0));
        match &side {
            Some(side) => self.branch(side, [&head, &arm]),
            None => self.lines.push(format!("br label %{head}")),
        }
        let shared = self.scope.len();
        self.start(&head);
        let trips = self.carry(counter, "0", &from);
        self.branch(&condition, [&arm, &join]);
        self.start(&arm);
        let entered = side.map_or(String::new(), |_| format!(", [ 0, %{from} ]"));
        let name = &trips.name;
        let so_far = self.define(counter, format!("phi i8 [ {name}, %{head} ]{entered}"));
        self.show(counter, &so_far);
        self.lines.push(format!("br label %{join}"));
        self.scope.truncate(shared);
        self.start(&join);
        let made =
            self.define(counter, format!("phi i8 [ {so_far}, %{arm} ], [ {name}, %{head} ]"));
        let other = self.pick(&[&b, &b, &b, &a, "1"]);
        let mut shown =
            self.define(small, format!("phi {small} [ {a}, %{arm} ], [ {other}, %{head} ]"));
        if self.one_in(3) {
            let op = self.pick(&["xor", "add", "and"]);
            shown = self.define(small, format!("{op} {small} {shown}, 1"));
        }
        self.show(small, &shown);
        let next = self.define(counter, format!("add i8 {made}, 1"));
        let again = self.define(Type::BOOL, format!("icmp ult i8 {next}, 3"));
        self.lines.push(format!("br i1 {again}, label %{head}, label %{exit}"));
        self.close(&trips, &next);
        self.scope.truncate(shared);
        self.scope.retain(|it| it.1 != a && it.1 != b);
        self.start(&exit);
        self.value(ty, 0)
    }

    /// Starts a loop. Returns the labels of the block before it, its head and its exit.
    pub(super) fn enter(&mut self) -> (String, String, String) {
        let labels = (self.block.clone(), self.label("head"), self.label("exit"));
        self.lines.push(format!("br label %{}", labels.1));
        self.start(&labels.1);
        labels
    }

    pub(super) fn carry(&mut self, ty: Type, first: &str, from: &str) -> Carried {
        let line = self.lines.len();
        Carried { name: self.define(ty, format!("phi {ty} [ {first}, %{from} ]")), line }
    }

    pub(super) fn close(&mut self, phi: &Carried, next: &str) {
        self.lines[phi.line] += &format!(", [ {next}, %{} ]", self.block);
    }

    fn stay_while(&mut self, ty: Type, [a, b]: [&str; 2], [stay, exit]: [&str; 2]) {
        let any = self.pick(&PREDICATES);
        let predicate = self.pick(&["slt", "slt", "ult", "ult", "ne", "sgt", any, any]);
        let flags = self.flags(&["samesign"]);
        let test = self.define(Type::BOOL, format!("icmp{flags} {predicate} {ty} {a}, {b}"));
        if self.one_in(3) {
            return self.branch(&test, [stay, exit]);
        }
        self.lines.push(format!("br i1 {test}, label %{stay}, label %{exit}"));
    }

    fn stay_while_set(&mut self, ty: Type, value: &str, [stay, exit]: [&str; 2]) {
        let (predicate, bound, yes, no) = match self.rng.u8(..12) {
            0 => ("ugt", self.pick(&[0, 1, 3]), stay, exit),
            1 => ("ult", self.pick(&[1, 2, 4]), exit, stay),
            2 => ("sgt", self.pick(&[0, -1]), stay, exit),
            3..=6 => ("ne", 0, stay, exit),
            _ => ("eq", 0, exit, stay),
        };
        let test = self.define(Type::BOOL, format!("icmp {predicate} {ty} {value}, {bound}"));
        self.lines.push(format!("br i1 {test}, label %{yes}, label %{no}"));
    }
}
