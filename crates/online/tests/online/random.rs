//! Random formulas and streams.

use everyrun_online::Event;
use fastrand::Rng;

const VARIABLES: [&str; 3] = ["x", "y", "z"];

pub struct Generator {
    pub rng: Rng,
    /// Whether variables may be compared.
    pub compares: bool,
}

impl Generator {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.rng.usize(..choices.len())]
    }

    /// Over the first `bound` variables.
    pub fn formula(&mut self, depth: u32, bound: usize) -> String {
        if depth == 0 || self.rng.u8(..8) == 0 {
            return self.atom(bound);
        }
        if bound < VARIABLES.len() && self.rng.u8(..7) == 0 {
            let quantifier = self.pick(&["forall", "exists"]);
            return format!(
                "({quantifier} {}: {})",
                VARIABLES[bound],
                self.formula(depth, bound + 1)
            );
        }
        let a = self.formula(depth - 1, bound);
        match self.rng.u8(..12) {
            0..3 => format!(
                "({} {a})",
                self.pick(&["not", "not", "not", "next", "weak_next", "previous", "previous"])
            ),
            3..5 => format!(
                "({}{} {a})",
                self.pick(&["always", "eventually", "once", "historically"]),
                self.bound()
            ),
            5..8 => format!(
                "({a} {}{} {})",
                self.pick(&["until", "since", "since"]),
                self.bound(),
                self.formula(depth - 1, bound)
            ),
            _ => {
                let operator = self.pick(&[
                    "and",
                    "and",
                    "or",
                    "or",
                    "->",
                    "->",
                    "iff",
                    "weak_until",
                    "release",
                ]);
                format!("({a} {operator} {})", self.formula(depth - 1, bound))
            }
        }
    }

    fn bound(&mut self) -> String {
        let low = self.rng.u8(..5).saturating_sub(1);
        match self.rng.u8(..8) {
            0 => format!("[{low},inf]"),
            1..4 => format!("[{low},{}]", low + self.rng.u8(..5)),
            _ => String::new(),
        }
    }

    fn atom(&mut self, bound: usize) -> String {
        let variables = if bound == 0 { &["0", "1"][..] } else { &VARIABLES[..bound] };
        let [x, y] = [(); 2].map(|()| self.pick(variables));
        let relation = self.pick(&["==", "!=", "<", ">="]);
        let atom = match self.rng.u8(..if self.compares { 18 } else { 14 }) {
            0..6 => format!("{}({x})", self.pick(&["p", "q"])),
            6..9 => format!("r({x}, {})", self.pick(&[y, y, y, "_", "1"])),
            9 => format!("r({x}, _, v: {y})"),
            10 => format!("v == {x}"),
            11 => format!("v {relation} 1"),
            12..14 => self.pick(&["p", "s", "v", "true", "false"]).to_owned(),
            14 => format!("{x} {relation} 1"),
            15 => format!("v {relation} {x}"),
            _ => format!("{x} {relation} {}{y}", self.pick(&["", "", "2 - "])),
        };
        format!("({}{atom})", self.pick(&["", "", "not "]))
    }

    /// With times that are `stride` apart, or at random if that is 0. Quiet stretches let
    /// obligations fall asleep.
    pub fn stream(&mut self, stride: u64) -> Vec<(u64, Vec<Event>)> {
        let (mut time, quietness, length) = (0, self.rng.u8(..8), self.rng.usize(1..20));
        let step = |_| {
            time += if stride > 0 { stride } else { self.rng.u64(..3) };
            let count = if self.rng.u8(..10) < quietness {
                0
            } else {
                1 + self.rng.u8(..8).saturating_sub(5)
            };
            (time, (0..count).map(|_| self.event()).collect())
        };
        (0..length).map(step).collect()
    }

    fn event(&mut self) -> Event {
        let (name, arity) = [("p", 1), ("q", 1), ("r", 2), ("p", 1), ("q", 1), ("r", 2), ("s", 0)]
            [self.rng.usize(..7)];
        let event = (0..arity).fold(Event::new(name), |event, _| event.arg(self.rng.u8(..3)));
        if self.rng.bool() { event.field("v", self.rng.u8(..3)) } else { event }
    }
}
