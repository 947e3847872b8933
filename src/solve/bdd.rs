//! Reduced ordered binary decision diagrams, under a budget of steps.
//!
//! Invariant: two `Bdd`s of one manager are equal exactly when they are the same function.

use rustc_hash::FxHashMap;

/// Twice the index of a node, and one more for its opposite. No node has an opposite as `low`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Bdd(u32);

impl Bdd {
    #[inline]
    fn index(self) -> usize {
        (self.0 >> 1) as usize
    }

    #[inline]
    fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    #[inline]
    fn inverted_if(self, condition: bool) -> Bdd {
        Bdd(self.0 ^ u32::from(condition))
    }
}

impl std::ops::Not for Bdd {
    type Output = Bdd;

    #[inline]
    fn not(self) -> Bdd {
        self.inverted_if(true)
    }
}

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

/// The steps that the turns of a loop take.
pub(super) struct Pace {
    steps_left: u64,
    last_turn: u64,
    turns_left: u64,
}

impl Pace {
    pub(super) fn new(manager: &Manager, turns: usize) -> Pace {
        Pace { steps_left: manager.steps_left, last_turn: 0, turns_left: turns as u64 }
    }

    /// Ends a turn. Later bits are rarely much cheaper than earlier ones, so this gives up if the
    /// budget would not last at half the cost of the last two.
    pub(super) fn turn(&mut self, manager: &Manager) -> Built<()> {
        let spent = self.steps_left - manager.steps_left;
        self.turns_left = self.turns_left.saturating_sub(1);
        let ahead = spent.min(self.last_turn).saturating_mul(self.turns_left) / 2;
        (self.steps_left, self.last_turn) = (manager.steps_left, spent);
        if ahead > self.steps_left { Err(TooLarge) } else { Ok(()) }
    }
}

impl Manager {
    pub(super) fn new(steps: u64) -> Manager {
        let terminal = Decision { level: u32::MAX, low: FALSE, high: FALSE };
        Manager {
            nodes: vec![terminal],
            unique: vec![FALSE; 2048],
            computed: vec![[FALSE; 4]; 1024],
            steps_left: steps,
        }
    }

    /// The variable at `level`; level 0 is tested first.
    pub(super) fn variable(&mut self, level: u32) -> Bdd {
        self.node(Decision { level, low: FALSE, high: TRUE })
    }

    pub(super) fn and(&mut self, a: Bdd, b: Bdd) -> Built {
        self.ite(a, b, FALSE)
    }

    pub(super) fn or(&mut self, a: Bdd, b: Bdd) -> Built {
        self.ite(a, TRUE, b)
    }

    pub(super) fn xor(&mut self, a: Bdd, b: Bdd) -> Built {
        self.ite(a, !b, b)
    }

    pub(super) fn ite(&mut self, f: Bdd, mut g: Bdd, mut h: Bdd) -> Built {
        if f.0 <= TRUE.0 {
            return Ok(if f == TRUE { g } else { h });
        }
        if g.index() == f.index() {
            g = Bdd(g.0 ^ f.0 ^ 1);
        }
        if h.index() == f.index() {
            h = Bdd(h.0 ^ f.0);
        }
        if g == h {
            return Ok(g);
        }
        // All ways to write one call become one triple, so that they share a cache entry.
        let (f, g, h) = if g.0 <= TRUE.0 { (!f, h, g) } else { (f, g, h) };
        let (f, g, h, inverts) = if h.0 <= TRUE.0 {
            let g = g.inverted_if(h == TRUE);
            if g == TRUE {
                return Ok(f.inverted_if(h == TRUE));
            }
            (Bdd(f.0.min(g.0)), Bdd(f.0.max(g.0)), FALSE, h == TRUE)
        } else {
            let (f, g, h) = if g == !h && h.0 < f.0 { (h, !f, f) } else { (f, g, h) };
            let (f, g, h) = if f.is_inverted() { (!f, h, g) } else { (f, g, h) };
            (f, g.inverted_if(h.is_inverted()), Bdd(h.0 & !1), h.is_inverted())
        };
        let key = mix(f.0, g.0, h.0);
        let entry = self.computed[key & (self.computed.len() - 1)];
        if entry[..3] == [f, g, h] {
            return Ok(entry[3].inverted_if(inverts));
        }
        self.steps_left = self.steps_left.checked_sub(1).ok_or(TooLarge)?;
        let nodes = [self.at(f), self.at(g), self.at(h)];
        let level = nodes[0].level.min(nodes[1].level).min(nodes[2].level);
        let split = |f: Bdd, node: Decision| {
            if node.level == level { (node.low, node.high) } else { (f, f) }
        };
        let (fs, gs, hs) = (split(f, nodes[0]), split(g, nodes[1]), split(h, nodes[2]));
        let low = self.ite(fs.0, gs.0, hs.0)?;
        let high = self.ite(fs.1, gs.1, hs.1)?;
        let result = self.node(Decision { level, low, high });
        let slot = key & (self.computed.len() - 1);
        self.computed[slot] = [f, g, h, result];
        Ok(result.inverted_if(inverts))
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

    #[inline]
    fn at(&self, f: Bdd) -> Decision {
        let Decision { level, low, high } = self.nodes[f.index()];
        Decision {
            level,
            low: low.inverted_if(f.is_inverted()),
            high: high.inverted_if(f.is_inverted()),
        }
    }

    fn node(&mut self, Decision { level, low, high }: Decision) -> Bdd {
        if low == high {
            return low;
        }
        let inverts = low.is_inverted();
        let node =
            Decision { level, low: low.inverted_if(inverts), high: high.inverted_if(inverts) };
        let slot = self.slot_of(node);
        if self.unique[slot] != FALSE {
            return self.unique[slot].inverted_if(inverts);
        }
        let new = Bdd(2 * self.nodes.len() as u32);
        self.unique[slot] = new;
        self.nodes.push(node);
        if self.nodes.len() * 2 > self.unique.len() {
            self.grow();
        }
        new.inverted_if(inverts)
    }

    fn slot_of(&self, node: Decision) -> usize {
        let last = self.unique.len() - 1;
        let mut slot = mix(node.level, node.low.0, node.high.0) & last;
        while self.unique[slot] != FALSE && self.nodes[self.unique[slot].index()] != node {
            slot = (slot + 1) & last;
        }
        slot
    }

    fn grow(&mut self) {
        self.unique = vec![FALSE; self.unique.len() * 4];
        self.computed = vec![[FALSE; 4]; self.unique.len() / 4];
        for index in 1..self.nodes.len() {
            let slot = self.slot_of(self.nodes[index]);
            self.unique[slot] = Bdd(2 * index as u32);
        }
    }
}

fn mix(a: u32, b: u32, c: u32) -> usize {
    let packed = (u64::from(a) << 42) ^ (u64::from(b) << 21) ^ u64::from(c);
    let spread = packed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((spread ^ spread >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as usize
}
