//! The state of one generation, and its random choices. The grammar is in the other modules.

use fastrand::Rng;

use crate::feature::{self, Feature};
use crate::scope::{Context, Proctype, Resident, Shape, Variable};

/// One way to write something: a weight, the feature it needs, and a function that gives `None`
/// where it does not apply.
pub(crate) type Rule<T> = (usize, Option<Feature>, fn(&mut Generator, Context) -> Option<T>);

#[derive(Default)]
pub(crate) struct Generator {
    rng: Rng,
    features: Vec<Feature>,
    names_used: usize,
    /// The fields of each `typedef`.
    pub(crate) records: Vec<Vec<Variable>>,
    pub(crate) shapes: Vec<Shape>,
    /// The variables in scope, outermost first.
    pub(crate) variables: Vec<Variable>,
    pub(crate) inlines: Vec<String>,
    pub(crate) proctypes: Vec<Proctype>,
    pub(crate) residents: Vec<Resident>,
    /// The `xr` and `xs` declarations so far. SPIN refuses to see one in two proctypes.
    pub(crate) claims: Vec<String>,
    /// How many `run` operators have been written.
    pub(crate) runs: usize,
    pub(crate) body: Body,
}

/// What is known about the process body being written.
#[derive(Default)]
pub(crate) struct Body {
    /// How many more statements it should get.
    pub(crate) fuel: usize,
    /// Whether it may jump backwards.
    pub(crate) is_cyclic: bool,
    pub(crate) labels: Vec<String>,
    /// Labels that a `goto` has named and that are still to be placed.
    pub(crate) promised_labels: Vec<String>,
    /// Declarations that its statements turned out to need.
    pub(crate) declarations: Vec<String>,
}

impl Generator {
    pub(crate) fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        Self { features: feature::swarm(&mut rng), rng, ..Self::default() }
    }

    pub(crate) fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    pub(crate) fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    /// Whether to use `feature` this time.
    pub(crate) fn uses(&mut self, feature: Feature, percent: u8) -> bool {
        self.has(feature) && self.chance(percent)
    }

    /// A number from `low` to `high` inclusive. It is drawn as a `u32`, since the values drawn
    /// for a `usize` depend on the platform.
    pub(crate) fn between(&mut self, low: usize, high: usize) -> usize {
        self.rng.u32(low as u32..=high as u32) as usize
    }

    pub(crate) fn pick<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        let last = items.len().checked_sub(1)?;
        Some(items[self.between(0, last)].clone())
    }

    pub(crate) fn one_of<T: Copy, const N: usize>(&mut self, items: [T; N]) -> T {
        items[self.between(0, N - 1)]
    }

    /// Applies a random rule. The table must have one that always applies.
    pub(crate) fn apply<T>(&mut self, rules: &[Rule<T>], context: Context) -> T {
        let mut weighted = Vec::new();
        for &(weight, feature, rule) in rules {
            if feature.is_none_or(|feature| self.has(feature)) {
                weighted.extend(std::iter::repeat_n(rule, weight));
            }
        }
        loop {
            if let Some(result) = self.pick(&weighted).and_then(|rule| rule(self, context)) {
                return result;
            }
        }
    }

    pub(crate) fn fresh(&mut self, prefix: &str) -> String {
        self.names_used += 1;
        format!("{prefix}{}", self.names_used)
    }

    /// Runs `write`, then forgets the variables that it declared.
    pub(crate) fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.variables.len();
        let result = write(self);
        self.variables.truncate(outer);
        result
    }

    /// Puts statements one after another.
    pub(crate) fn join(&mut self, statements: &[String]) -> String {
        let mut text = String::new();
        for statement in statements {
            if !text.is_empty() {
                // SPIN takes a line that ends in one of these to continue on the next.
                let is_open = text.ends_with('>') || text.ends_with("timeout");
                let omit = !is_open && self.uses(Feature::OmittedSemicolons, 70);
                text += if omit { "\n" } else { self.one_of([";\n", ";\n", ";\n", " ->\n"]) };
            }
            text += statement;
        }
        text
    }
}

/// `head { body }`, with the body indented.
pub(crate) fn braced(head: &str, body: &str) -> String {
    format!("{head} {{\n  {}\n}}", body.replace('\n', "\n  ")).trim_start().to_owned()
}

/// An `if` or a `do` with these options.
pub(crate) fn options(keyword: &str, options: &[String]) -> String {
    let lines: Vec<_> = options.iter().map(|option| option.replace('\n', "\n   ")).collect();
    let closing: String = keyword.chars().rev().collect();
    format!("{keyword}\n:: {}\n{closing}", lines.join("\n:: "))
}
