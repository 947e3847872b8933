//! The choices that LLVM leaves open in one run, and a walk through all of them.

use fastrand::Rng;

use super::types::mask;

#[derive(Clone, Default)]
pub struct Choices {
    /// For each choice, the option taken and how many there were.
    made: Vec<(usize, usize)>,
    at: usize,
    /// Decides the choices past the end of `made`, which otherwise take their first option.
    rng: Option<Rng>,
    /// Whether some choice had options that a walk leaves out.
    pub is_partial: bool,
    /// Whether code generators are known to give something else.
    pub is_unportable: bool,
}

impl Choices {
    pub fn random(rng: &mut Rng) -> Choices {
        Choices { rng: Some(rng.fork()), ..Choices::default() }
    }

    /// The same choices for another run.
    pub fn again(&self) -> Choices {
        Choices { made: self.made.clone(), ..Choices::default() }
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        if self.at == self.made.len() {
            self.made.push((self.rng.as_mut().map_or(0, |rng| rng.usize(..options.len())), 0));
        }
        let taken = self.made[self.at].0 % options.len();
        self.made[self.at] = (taken, options.len());
        self.at += 1;
        options[taken]
    }

    /// Any number of that width.
    pub fn any(&mut self, width: u32) -> u128 {
        if width <= 4 {
            return self.pick(&(0..1 << width).collect::<Vec<_>>());
        }
        self.is_partial = true;
        self.pick(&[0, u128::MAX, 1 << (width - 1), 0x9e37_79b9_7f4a_7c15]) & mask(width)
    }

    /// About how many runs a walk takes.
    pub fn runs(&self) -> usize {
        self.made.iter().fold(1, |all, it| all.saturating_mul(it.1))
    }

    /// Prepares the next run of a walk. Returns false after the last.
    pub fn advance(&mut self) -> bool {
        self.made.truncate(std::mem::take(&mut self.at));
        while let Some((taken, count)) = self.made.pop() {
            if taken + 1 < count {
                self.made.push((taken + 1, count));
                return true;
            }
        }
        false
    }
}
