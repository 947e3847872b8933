//! The bodies of functions with memory: steps in a row, some of which repeat earlier code.

use std::collections::HashMap;

use super::Builder;
use crate::interpret::Type;

/// Words that a copy may lose.
const OPTIONAL: [&str; 12] = [
    " inbounds",
    " nuw",
    " nsw",
    " exact",
    " disjoint",
    " volatile",
    ", !noundef !0",
    ", !nonnull !0",
    ", !range !8",
    ", !range !32",
    ", !tbaa !5",
    ", !noalias !12",
];

/// Lines without labels, and the values that they define.
pub struct Stretch {
    lines: Vec<String>,
    values: Vec<(Type, String)>,
    pub result: String,
}

impl Builder<'_> {
    /// Returns the function's result.
    pub(super) fn with_memory(&mut self) -> String {
        (0..self.pick(&[0, 0, 0, 1, 1, 2])).for_each(|_| self.local());
        (0..self.rng.u8(1..4)).for_each(|_| self.memory_step());
        let result = match self.rng.u8(..3) {
            _ if self.result.is_pointer() => self.pointer(1),
            0 => self.operation(self.result, 1),
            _ => self.out_of_memory(self.result),
        };
        self.show_results(0);
        for name in self.marked.clone() {
            self.lines.push(format!("call void @llvm.lifetime.end.p0(ptr {name})"));
        }
        result
    }

    /// Shows the results after the first `kept`. They wait till now, so as to hinder no fold.
    pub(super) fn show_results(&mut self, kept: usize) {
        for (ty, value) in self.results.split_off(kept.min(self.results.len())) {
            if self.is_in_scope(&value) {
                self.show(ty, &value);
            }
        }
    }

    pub(super) fn memory_step(&mut self) {
        let ty = self.pick(&[self.main, self.main, self.main, Type::BOOL]);
        let value = match self.rng.u8(..12) {
            0..=5 if self.family.flow && self.blocks < 8 => self.memory_control(ty),
            0 => {
                let stretch = self.stretch(ty);
                self.results.push((ty, stretch.result.clone()));
                self.interrupt(2);
                self.copy(&stretch)
            }
            1 | 2 | 6 | 7 => self.out_of_memory(ty),
            _ => return self.statement(),
        };
        self.results.push((ty, value));
    }

    /// Adds a little code without branches, which ends in a value.
    pub(super) fn stretch(&mut self, ty: Type) -> Stretch {
        let (line, value) = (self.lines.len(), self.scope.len());
        let flow = std::mem::replace(&mut self.family.flow, false);
        let result = match self.rng.u8(..8) {
            0 | 1 => self.operation(ty, 1),
            2 | 3 => self.load(ty),
            4 => self.out_of_memory(ty),
            _ => {
                self.statement();
                self.value(ty, 0)
            }
        };
        self.family.flow = flow;
        Stretch { lines: self.lines[line..].to_vec(), values: self.scope[value..].to_vec(), result }
    }

    /// Adds the same code again, often with one small change, and returns its value.
    pub(super) fn copy(&mut self, stretch: &Stretch) -> String {
        let is_read = |name: &str| stretch.lines.iter().any(|it| names(it).any(|it| it == name));
        let outer = self.scope.iter().filter(|it| it.0.width > 0 && !stretch.values.contains(it));
        let outer: Vec<(Type, String)> = outer.cloned().collect();
        let mut old_to_new: HashMap<String, String> = HashMap::new();
        let read = outer.iter().filter(|it| is_read(&it.1) && !self.marked.contains(&it.1));
        let read: Vec<&(Type, String)> = read.collect();
        if let Some((ty, name)) = self.rng.choice(read).filter(|_| self.one_in(3)) {
            let others: Vec<&(Type, String)> = outer.iter().filter(|it| it.0 == *ty).collect();
            old_to_new.insert(name.clone(), self.pick(&others).1.clone());
        }
        let present =
            OPTIONAL.iter().filter(|word| stretch.lines.iter().any(|it| it.contains(*word)));
        let lost = self.rng.choice(present.collect::<Vec<_>>()).filter(|_| self.rng.bool());
        let is_loosened = self.one_in(6);
        for line in &stretch.lines {
            if let Some(value) =
                stretch.values.iter().find(|it| line.starts_with(&format!("{} =", it.1)))
            {
                let name = format!("%v{}", self.lines.len());
                old_to_new.insert(value.1.clone(), name.clone());
                self.scope.push((value.0, name));
            }
            let rename = |piece: &str| {
                let name = piece.trim_end_matches(SEPARATORS);
                old_to_new.get(name).map_or(piece.to_string(), |new| piece.replace(name, new))
            };
            let mut line: String = line.split_inclusive(SEPARATORS).map(rename).collect();
            if is_loosened && !line.contains("atomic") {
                line = line.replace("align 4", "align 1").replace("align 8", "align 2");
            }
            self.lines.push(lost.map_or(line.clone(), |word| line.replace(word, "")));
        }
        old_to_new.get(&stretch.result).unwrap_or(&stretch.result).clone()
    }
}

const SEPARATORS: [char; 4] = [' ', ',', '(', ')'];

fn names(line: &str) -> impl Iterator<Item = &str> {
    line.split(SEPARATORS).filter(|it| it.starts_with('%'))
}
