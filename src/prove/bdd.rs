//! Reduced ordered binary decision diagrams, under a budget of steps.
//!
//! Invariant: two `Bdd`s of one manager are equal exactly when they are the same function.

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Bdd(u32);

pub(super) const FALSE: Bdd = Bdd(0);
pub(super) const TRUE: Bdd = Bdd(1);

/// The budget ran out.
#[derive(Debug)]
pub(super) struct TooLarge;

pub(super) type Built<T = Bdd> = Result<T, TooLarge>;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Decision {
    level: u32,
    low: Bdd,
    high: Bdd,
}

pub(super) struct Manager {
    nodes: Vec<Decision>,
    /// Open addressing over `nodes`; `FALSE` marks a free slot.
    unique: Vec<Bdd>,
    /// Recent calls of `ite` with their results. An entry may be overwritten.
    computed: Vec<[Bdd; 4]>,
    steps_left: u64,
}

impl Manager {
    pub(super) fn new(steps: u64) -> Manager {
        let terminal = Decision { level: u32::MAX, low: FALSE, high: FALSE };
        Manager {
            nodes: vec![terminal; 2],
            unique: vec![FALSE; 2048],
            computed: vec![[FALSE; 4]; 1024],
            steps_left: steps,
        }
    }

    /// The variable at `level`; level 0 is tested first.
    pub(super) fn variable(&mut self, level: u32) -> Bdd {
        self.node(Decision { level, low: FALSE, high: TRUE })
    }

    pub(super) fn not(&mut self, a: Bdd) -> Built {
        self.ite(a, FALSE, TRUE)
    }

    pub(super) fn and(&mut self, a: Bdd, b: Bdd) -> Built {
        self.ite(a, b, FALSE)
    }

    pub(super) fn or(&mut self, a: Bdd, b: Bdd) -> Built {
        self.ite(a, TRUE, b)
    }

    pub(super) fn xor(&mut self, a: Bdd, b: Bdd) -> Built {
        if a == b {
            return Ok(FALSE);
        }
        // The newer node tends to be the larger one, and is not worth inverting.
        let (older, newer) = if a.0 < b.0 { (a, b) } else { (b, a) };
        let inverse = self.not(older)?;
        self.ite(newer, inverse, older)
    }

    pub(super) fn ite(&mut self, f: Bdd, g: Bdd, h: Bdd) -> Built {
        let (g, h) = (if g == f { TRUE } else { g }, if h == f { FALSE } else { h });
        match (f, g, h) {
            (TRUE, ..) => return Ok(g),
            (FALSE, ..) => return Ok(h),
            (_, TRUE, FALSE) => return Ok(f),
            _ if g == h => return Ok(g),
            _ => {}
        }
        let key = mix(f.0, g.0, h.0);
        let entry = self.computed[key & (self.computed.len() - 1)];
        if entry[..3] == [f, g, h] {
            return Ok(entry[3]);
        }
        self.steps_left = self.steps_left.checked_sub(1).ok_or(TooLarge)?;
        let level = self.at(f).level.min(self.at(g).level).min(self.at(h).level);
        let (fs, gs, hs) = (self.split(f, level), self.split(g, level), self.split(h, level));
        let low = self.ite(fs.0, gs.0, hs.0)?;
        let high = self.ite(fs.1, gs.1, hs.1)?;
        let result = self.node(Decision { level, low, high });
        let slot = key & (self.computed.len() - 1);
        self.computed[slot] = [f, g, h, result];
        Ok(result)
    }

    /// Whether `f` holds for both values of every level that `bound` marks.
    pub(super) fn for_all(
        &mut self,
        f: Bdd,
        bound: &[bool],
        done: &mut FxHashMap<Bdd, Bdd>,
    ) -> Built {
        if f == FALSE || f == TRUE {
            return Ok(f);
        }
        if let Some(&result) = done.get(&f) {
            return Ok(result);
        }
        let Decision { level, low, high } = self.at(f);
        let (low, high) = (self.for_all(low, bound, done)?, self.for_all(high, bound, done)?);
        let result = if bound[level as usize] {
            self.and(low, high)?
        } else {
            self.node(Decision { level, low, high })
        };
        done.insert(f, result);
        Ok(result)
    }

    /// Changes as few of `levels` as a greedy walk needs to make `f` true. `f` is not `FALSE`.
    pub(super) fn satisfy(&self, mut f: Bdd, levels: &mut [bool]) {
        while f != TRUE {
            let Decision { level, low, high } = self.at(f);
            let bit = &mut levels[level as usize];
            *bit = low == FALSE || (*bit && high != FALSE);
            f = if *bit { high } else { low };
        }
    }

    fn at(&self, f: Bdd) -> Decision {
        self.nodes[f.0 as usize]
    }

    fn split(&self, f: Bdd, level: u32) -> (Bdd, Bdd) {
        let node = self.at(f);
        if node.level == level { (node.low, node.high) } else { (f, f) }
    }

    fn node(&mut self, node: Decision) -> Bdd {
        if node.low == node.high {
            return node.low;
        }
        let slot = self.slot_of(node);
        if self.unique[slot] != FALSE {
            return self.unique[slot];
        }
        let new = Bdd(self.nodes.len() as u32);
        self.unique[slot] = new;
        self.nodes.push(node);
        if self.nodes.len() * 2 > self.unique.len() {
            self.grow();
        }
        new
    }

    fn slot_of(&self, node: Decision) -> usize {
        let last = self.unique.len() - 1;
        let mut slot = mix(node.level, node.low.0, node.high.0) & last;
        while self.unique[slot] != FALSE && self.at(self.unique[slot]) != node {
            slot = (slot + 1) & last;
        }
        slot
    }

    fn grow(&mut self) {
        self.unique = vec![FALSE; self.unique.len() * 4];
        self.computed = vec![[FALSE; 4]; self.unique.len() / 4];
        for index in 2..self.nodes.len() {
            let slot = self.slot_of(self.nodes[index]);
            self.unique[slot] = Bdd(index as u32);
        }
    }
}

fn mix(a: u32, b: u32, c: u32) -> usize {
    let packed = (u64::from(a) << 42) ^ (u64::from(b) << 21) ^ u64::from(c);
    let spread = packed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((spread ^ spread >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as usize
}
