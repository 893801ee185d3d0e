//! The names of a design's bits.

use everyrun_circuit::Lit;
use everyrun_runs::Signal as Slice;
use rustc_hash::{FxHashMap, FxHashSet};

/// The bits that have one name.
#[derive(Clone, Debug)]
pub struct Signal {
    pub name: String,
    /// By index. There are gaps where synthesis has removed bits.
    bits: Vec<(i32, Lit)>,
    /// Whether it was named all at once, and not bit by bit.
    pub is_whole: bool,
    /// Whether the design gives the name to different things.
    pub is_ambiguous: bool,
    /// Whether it is only a number for something that has a better name.
    is_hidden: bool,
}

impl Signal {
    /// Its bit at `index`.
    pub fn bit(&self, index: i32) -> Option<Lit> {
        self.bits.binary_search_by_key(&index, |it| it.0).ok().map(|at| self.bits[at].1)
    }

    /// Its longest slices, lowest first.
    pub fn slices(&self) -> impl Iterator<Item = Slice<'_>> {
        self.bits.chunk_by(|a, b| a.0 == b.0 - 1).map(|run| Slice {
            name: &self.name,
            range: Some((run[run.len() - 1].0, run[0].0))
                .filter(|&(_, low)| low != 0 || run.len() < self.bits.len()),
            bits: run.iter().map(|it| it.1).collect(),
            spell: None,
        })
    }
}

/// All signals, in the order in which they were first named.
#[derive(Clone, Debug, Default)]
pub struct Signals {
    all: Vec<Signal>,
    by_name: FxHashMap<String, usize>,
    /// The nodes that need no number to be seen.
    shown: FxHashSet<usize>,
    /// Whether a word that was named bit by bit may have had higher bits in its source.
    pub may_be_cut: bool,
}

impl Signals {
    pub fn get(&self, name: &str) -> Option<&Signal> {
        self.by_name.get(name).map(|&index| &self.all[index])
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|it| it.name.as_str())
    }

    /// What a run shows.
    pub fn slices(&self) -> impl Iterator<Item = Slice<'_>> {
        self.all.iter().filter(|it| !it.is_hidden).flat_map(Signal::slices)
    }

    fn entry(&mut self, name: &str, is_whole: bool) -> &mut Signal {
        let index = *self.by_name.entry(name.to_owned()).or_insert(self.all.len());
        if index == self.all.len() {
            let (name, bits) = (name.to_owned(), Vec::new());
            self.all.push(Signal { name, bits, is_whole, is_ambiguous: false, is_hidden: false });
        }
        &mut self.all[index]
    }

    /// Names one bit. Returns whether that agrees with what the name meant so far.
    pub fn name_bit(&mut self, name: &str, index: i32, lit: Lit) -> bool {
        let signal = self.entry(name, false);
        let agrees = !signal.is_whole
            && match signal.bits.binary_search_by_key(&index, |it| it.0) {
                Ok(at) => signal.bits[at].1 == lit,
                Err(at) => {
                    signal.bits.insert(at, (index, lit));
                    true
                }
            };
        signal.is_ambiguous |= !agrees;
        self.shown.extend(agrees.then_some(lit.node()));
        agrees
    }

    /// Names a whole word.
    pub fn name_word(&mut self, name: &str, word: &[Lit]) {
        let (signal, bits) = (self.entry(name, true), (0..).zip(word.iter().copied()).collect());
        if signal.bits.is_empty() {
            signal.bits = bits;
            self.shown.extend(word.iter().map(|it| it.node()));
        } else {
            signal.is_ambiguous |= signal.bits != bits;
        }
    }

    /// Notes that a named signal tells all that there is to know about `lit`.
    pub fn explain(&mut self, lit: Lit) {
        self.shown.insert(lit.node());
    }

    /// Gives `word` a name such as `l3`, after the design's own names. Runs show it only if it has no
    /// other.
    pub fn number(&mut self, mut name: String, word: &[Lit]) {
        while self.by_name.contains_key(&name) {
            name.push('_');
        }
        let is_hidden = word.iter().all(|it| self.shown.contains(&it.node()));
        let signal = self.entry(&name, true);
        (signal.bits, signal.is_hidden) = ((0..).zip(word.iter().copied()).collect(), is_hidden);
    }
}

/// `x` and 3, from `x[3]`.
pub fn split_index(name: &str) -> Option<(&str, i32)> {
    let (word, index) = name.strip_suffix(']')?.rsplit_once('[')?;
    Some((word, index.parse().ok()?)).filter(|_| !word.is_empty())
}
