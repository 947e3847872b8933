//! Branches, assumptions and phis, with terms that ask again what their conditions settle.

use super::Builder;
use super::integers::MIN_MAX;
use crate::interpret::Type;

impl Builder<'_> {
    pub(super) fn control(&mut self, ty: Type, depth: u32) -> String {
        match self.rng.u8(..18) {
            0..=3 => self.diamond(ty, depth),
            4 | 5 => self.switch(ty, depth),
            6..=8 => {
                (0..self.rng.u8(1..4)).for_each(|_| self.guard());
                self.question(ty, depth)
            }
            9 => self.late_assumption(ty, depth),
            10..=13 => self.counted_loop(ty, depth),
            14 | 15 => self.frozen_loop(ty),
            _ => self.bit_loop(ty),
        }
    }

    pub(super) fn label(&mut self, name: &str) -> String {
        self.blocks += 1;
        format!("{name}{}", self.blocks)
    }

    pub(super) fn start(&mut self, label: &str) {
        self.lines.push(format!("{label}:"));
        self.block = label.to_string();
    }

    /// A term that is likely to depend on what has been compared.
    pub(super) fn question(&mut self, ty: Type, depth: u32) -> String {
        let compared = self.rng.choice(&self.pairs).map(|it| it.0);
        match (compared.filter(|it| it.lanes == ty.lanes && *it != Type::POINTER), self.rng.u8(..5))
        {
            (Some(from), 0 | 1) if !ty.is_float() => {
                let pair = self.operands(from, 0);
                let test = self.compare(from, &pair);
                self.resize(ty.integers(1), &test, ty)
            }
            (Some(from), 2 | 3) if !ty.is_float() && !from.is_float() => {
                let (op, args) = (self.pick(&MIN_MAX), self.arguments(from, 2, depth.min(1)));
                let value = self.call(from, op, &[from], &args);
                self.resize(from, &value, ty)
            }
            _ => self.operation(ty, depth.saturating_sub(1)),
        }
    }

    pub(super) fn condition(&mut self) -> String {
        let pointers = self.scope.iter().filter(|it| it.0 == Type::POINTER).map(|it| it.1.clone());
        let mut pointers: Vec<String> = pointers.chain(["null".to_string()]).collect();
        match self.rng.u8(..10) {
            3..=5 if self.family.memory => self.value(Type::BOOL, 0),
            0..=5 if self.family.memory && !self.one_in(3) => self.value(Type::BOOL, 1),
            0..=5 if pointers.len() > 1 => {
                self.rng.shuffle(&mut pointers);
                self.compare(Type::POINTER, &[pointers[0].clone(), pointers[1].clone()])
            }
            0 => self.value(Type::BOOL, 1),
            1 | 2 => {
                let [a, b] = [(); 2].map(|()| self.condition());
                self.join(Type::BOOL, &a, &b)
            }
            _ => {
                let (ty, depth) = (self.main.element(), u32::from(self.one_in(4)));
                let pair = self.operands(ty, depth);
                self.compare(ty, &pair)
            }
        }
    }

    /// Branches to the two labels, in either order.
    pub(super) fn branch(&mut self, condition: &str, mut labels: [&str; 2]) {
        self.rng.shuffle(&mut labels);
        self.lines.push(format!("br i1 {condition}, label %{}, label %{}", labels[0], labels[1]));
    }

    /// Leaves the function under some condition.
    pub(super) fn guard(&mut self) {
        let condition = self.condition();
        if self.one_in(4) {
            return self.lines.push(format!("call void @llvm.assume(i1 {condition})"));
        }
        let (leave, stay, shared) = (self.label("leave"), self.label("stay"), self.scope.len());
        self.branch(&condition, [&leave, &stay]);
        self.start(&leave);
        let (ty, value) = (self.result, self.value_or_constant(self.result, 0));
        let last = if self.one_in(8) { "unreachable".into() } else { format!("ret {ty} {value}") };
        self.lines.push(last);
        self.scope.truncate(shared);
        self.start(&stay);
    }

    /// An assumption after the term, which holds there only if nothing between may stop.
    fn late_assumption(&mut self, ty: Type, depth: u32) -> String {
        let (condition, value) = (self.condition(), self.question(ty, depth));
        self.show(ty, &value);
        if self.rng.bool() {
            let stops = self.condition();
            self.lines.push(format!("call void @stop(i1 {stops})"));
        }
        self.lines.push(format!("call void @llvm.assume(i1 {condition})"));
        value
    }

    fn diamond(&mut self, ty: Type, depth: u32) -> String {
        let (condition, join) = (self.condition(), self.label("join"));
        let mut arm = |odds| if self.one_in(odds) { join.clone() } else { self.label("arm") };
        let labels = [arm(3), arm(20)];
        self.merge(ty, depth, &join, &labels, |it| it.branch(&condition, [&labels[0], &labels[1]]))
    }

    fn switch(&mut self, ty: Type, depth: u32) -> String {
        let tested = Type::BOOL.integers(self.widths[0]);
        let (value, join) = (self.value(tested, depth.min(1)), self.label("join"));
        let targets = [join.clone(), self.label("case"), self.label("case")];
        let mut cases: Vec<String> =
            (0..self.rng.u8(1..5)).map(|_| self.constant(tested)).collect();
        cases.sort();
        cases.dedup();
        let labels: Vec<String> = (0..=cases.len()).map(|_| self.pick(&targets)).collect();
        self.pairs.extend(cases.iter().map(|case| (tested, [value.clone(), case.clone()])));
        let cases = cases.iter().zip(&labels[1..]);
        let cases: String =
            cases.map(|(case, to)| format!("{tested} {case}, label %{to} ")).collect();
        let line = format!("switch {tested} {value}, label %{} [ {cases}]", labels[0]);
        self.merge(ty, depth, &join, &labels, |it| it.lines.push(line))
    }

    /// Ends the block by `jump`, whose edges go to `labels`, and has them meet in two phis.
    fn merge(
        &mut self,
        ty: Type,
        depth: u32,
        join: &str,
        labels: &[String],
        jump: impl FnOnce(&mut Self),
    ) -> String {
        let types = [self.pick(&[ty, ty, self.main]), self.pick(&[ty, self.main, Type::BOOL])];
        let direct = types.map(|ty| self.operands(ty, 0));
        let edge = |values: [&String; 2], from: &str| values.map(|it| format!("[ {it}, %{from} ]"));
        let straight = edge([&direct[0][0], &direct[1][0]], &self.block);
        let mut edges = vec![straight; labels.iter().filter(|it| *it == join).count()];
        jump(self);
        let shared = self.scope.len();
        for (at, label) in labels.iter().enumerate() {
            if label == join || labels[..at].contains(label) {
                continue;
            }
            self.start(label);
            let values = [0, 1].map(|phi| match self.rng.u8(..6) {
                0 | 1 => self.question(types[phi], depth.min(1)),
                2 => self.constant(types[phi]),
                _ => direct[phi][(edges.len() % 2) ^ usize::from(self.one_in(8))].clone(),
            });
            self.lines.push(format!("br label %{join}"));
            edges.push(edge([&values[0], &values[1]], &self.block));
            self.scope.truncate(shared);
        }
        self.start(join);
        let phis = [0, 1].map(|at| {
            let list: Vec<&str> = edges.iter().map(|edge| edge[at].as_str()).collect();
            let (ty, flags) = (types[at], self.math_flags(types[at]));
            self.define(ty, format!("phi{flags} {ty} {}", list.join(", ")))
        });
        if self.one_in(3) {
            self.show(types[1], &phis[1]);
        }
        if types[0] == ty && self.one_in(3) {
            return phis[0].clone();
        }
        let other = self.value_or_constant(types[0], 0);
        self.pairs = vec![(types[0], [phis[0].clone(), other])];
        self.question(ty, depth)
    }
}
