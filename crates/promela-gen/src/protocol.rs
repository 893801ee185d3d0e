//! Small protocols in which much is private, so that reductions have work to do and can go wrong.
//!
//! Each process mostly keeps to its own element, its own input and the next one's, and now and then
//! strays.

use fastrand::Rng;

use crate::Program;

/// `#` stands for a statement, `~` for a value and a backquote for a guard.
const STATEMENTS: &[&str] = &[
    "x = ~",
    "y = ~",
    "own[me] = ~",
    "out!~",
    "in?x",
    "x = (x + 1) % 3",
    "log = log ^ x",
    "if :: ` -> # :: # fi",
    "if :: x = 0 :: x = 1 :: y = 2 fi",
    "if :: ` -> # :: else fi",
];
const STRAYS: &[&str] = &[
    "g = ~",
    "g == ~",
    "x = own[(me + 1) % 2]",
    "q[x % 2]!~",
    "q[1]?y",
    "out!!~",
    "in??1",
    "meet!~",
    "meet?x",
    "atomic { #; # }",
    "atomic { g = 1; meet!x; g = 0 }",
    "atomic { g = 2; out!x; g = 0 }",
    "d_step { x < 2; y = x; own[me] = y }",
    "if :: meet!0 :: else -> g = 2 fi",
    "if :: in?y :: timeout fi",
    "{ #; # } unless { ` }",
    "assert(x + y + g < 4)",
    "x = _nr_pr % 3",
    "do :: x != y -> x = (x + 1) % 3 :: x == y -> break od",
    "do :: y = (y + 1) % 3 :: break od",
];
const VALUES: &[&str] = &["0", "1", "2", "x", "y", "own[me]"];
const GUARDS: &[&str] = &[
    "x > 0",
    "y == 0",
    "x == y",
    "own[me] != 1",
    "in?y",
    "in?1",
    "out!x",
    "len(in) > 0",
    "g != 1",
];

struct Writer {
    rng: Rng,
    /// The strays that this program may use.
    strays: Vec<&'static str>,
}

impl Writer {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.u32(..choices.len() as u32) as usize]
    }

    fn statement(&mut self, depth: u32) -> String {
        let strays = self.strays.clone();
        let shape = if self.rng.u8(..4) == 0 { self.pick(&strays) } else { self.pick(STATEMENTS) };
        let expand = |symbol| match symbol {
            '#' if depth == 0 => "y = x".to_owned(),
            '#' => self.statement(depth - 1),
            '~' => self.pick(VALUES).to_owned(),
            '`' => self.pick(GUARDS).to_owned(),
            other => other.to_string(),
        };
        shape.chars().map(expand).collect()
    }

    fn body(&mut self) -> String {
        let mut statements: Vec<_> = (0..self.rng.u32(2..5)).map(|_| self.statement(1)).collect();
        let labelled = self.rng.u32(..statements.len() as u32) as usize;
        statements[labelled].insert_str(0, "here: ");
        let statements = statements.join(";\n  ");
        if self.rng.bool() { format!("end: do :: skip;\n  {statements}\n  od") } else { statements }
    }
}

/// The protocol for `seed`: the same one on every platform.
pub fn protocol(seed: u64) -> Program {
    let mut writer = Writer { rng: Rng::with_seed(seed), strays: Vec::new() };
    writer.strays = (0..3).map(|_| writer.pick(STRAYS)).collect();
    let (count, capacity, spawned) =
        (writer.rng.u32(2..4), writer.rng.u32(1..3), writer.rng.bool());
    let mut text = format!("byte g, log, own[3];\nchan q[3] = [{capacity}] of {{ byte }};\n");
    let mut starts = Vec::new();
    for me in 0..count {
        let (next, body) = ((me + 1) % count, writer.body());
        text += &match spawned {
            true => {
                format!("proctype P{me}(byte me; chan in, out) {{\n  byte x, y;\n  {body}\n}}\n")
            }
            false => format!(
                "active proctype P{me}() {{\n  byte x, y, me = _pid; chan in = q[me], out = q[{next}];\n  {body}\n}}\n"
            ),
        };
        starts.push(format!("run P{me}({me}, q[{me}], q[{next}])"));
    }
    if text.contains("meet") {
        text.insert_str(0, "chan meet = [0] of { byte };\n");
    }
    if spawned {
        text += &format!(
            "init {{ byte n; n = _nr_pr; {} {{ {} }}{} }}\n",
            writer.pick(&["atomic", ""]),
            starts.join("; "),
            writer.pick(&[
                "",
                "; _nr_pr == 1; g = own[0]",
                "; _nr_pr <= 2; own[1] = 2",
                "; n == _nr_pr; g = 1"
            ])
        );
    }
    let conditions = [
        "g == 1",
        "own[0] > 0",
        "own[1] == 2",
        "len(q[1]) > 0",
        "P0@here",
        "P1:x == 1",
        "log == 0",
        "_nr_pr == 2",
    ];
    Program { text, conditions: (0..2).map(|_| writer.pick(&conditions).to_owned()).collect() }
}
