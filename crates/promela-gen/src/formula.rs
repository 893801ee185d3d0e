//! Random formulas.

use fastrand::Rng;

/// A part of the property language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logic {
    /// LTL with neither `next` nor `previous`.
    StutterLtl,
    /// LTL with those, and with bounds.
    Ltl,
    /// CTL without `next`.
    StutterCtl,
    /// CTL*.
    CtlStar,
    /// The μ-calculus, with alternation.
    Mu,
}

impl Logic {
    /// Each of them.
    pub const ALL: [Self; 5] =
        [Self::StutterLtl, Self::Ltl, Self::StutterCtl, Self::CtlStar, Self::Mu];

    /// The shapes of its formulas. `#` stands for an operand, and `$` for a new variable.
    fn shapes(self) -> &'static [&'static str] {
        match self {
            Self::StutterLtl => &[
                "not #",
                "# and #",
                "# implies #",
                "always #",
                "eventually #",
                "always eventually #",
                "eventually always #",
                "# until #",
                "# release #",
                "# weak_until #",
                "# or once #",
            ],
            Self::Ltl => &[
                "not #",
                "# or #",
                "# iff #",
                "always #",
                "eventually #",
                "always eventually #",
                "# until #",
                "next #",
                "previous #",
                "# since #",
                "eventually within 2 #",
            ],
            Self::StutterCtl => &[
                "not #",
                "# or #",
                "# iff #",
                "# implies #",
                "AG #",
                "EF #",
                "AF #",
                "EG #",
                "A (# until #)",
                "E (# until #)",
                "A (# weak_until #)",
                "E (# release #)",
                "E (# weak_until #)",
                "A (# release #)",
            ],
            Self::CtlStar => &[
                "not #",
                "# and #",
                "A #",
                "E #",
                "AX #",
                "EG #",
                "E always eventually #",
                "always #",
                "eventually #",
                "next #",
                "# until #",
            ],
            Self::Mu => &[
                "# or #",
                "# and #",
                "# or EX #",
                "# and AX #",
                "EX #",
                "AX #",
                "EF #",
                "AG #",
                "mu $: #",
                "nu $: #",
                "mu $: #",
                "nu $: #",
            ],
        }
    }
}

/// The formula for `seed`, over these atoms.
pub fn formula(seed: u64, logic: Logic, atoms: &[String]) -> String {
    let depth = if logic == Logic::Mu { 5 } else { 3 };
    write(
        &mut Rng::with_seed(seed),
        logic,
        atoms.iter().map(|atom| format!("({atom})")).collect(),
        depth,
    )
}

fn write(rng: &mut Rng, logic: Logic, mut leaves: Vec<String>, depth: u32) -> String {
    let pick = |rng: &mut Rng, len: usize| rng.u32(..len as u32) as usize;
    if depth == 0 || (depth < 3 && rng.u8(..4) == 0) {
        let leaf = leaves.swap_remove(pick(rng, leaves.len()));
        return if leaf.starts_with('(') && rng.bool() { format!("(not {leaf})") } else { leaf };
    }
    let (shape, variable) = (logic.shapes()[pick(rng, logic.shapes().len())], format!("Z{depth}"));
    if shape.contains('$') {
        leaves.extend([variable.clone(), variable.clone()]);
    }
    let expand = |symbol| match symbol {
        '#' => write(rng, logic, leaves.clone(), depth - 1),
        '$' => variable.clone(),
        other => other.to_string(),
    };
    format!("({})", shape.chars().map(expand).collect::<String>())
}
