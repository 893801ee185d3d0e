//! The Hanoi Omega-Automata format, version 1.

use crate::{Automaton, Cube};

impl Automaton {
    /// The automaton as text for other tools. `atoms` has the name of each atom, by its number.
    pub fn to_hoa(&self, name: &str, atoms: &[String]) -> String {
        let sets = self.sets;
        let (kind, condition) = match sets {
            0 => ("all".to_owned(), "t".to_owned()),
            1 => ("Buchi".to_owned(), "Inf(0)".to_owned()),
            _ => {
                let each = (0..sets).map(|set| format!("Inf({set})"));
                (format!("generalized-Buchi {sets}"), join(each, "&"))
            }
        };
        let names: String = atoms.iter().map(|atom| format!(" {}", quoted(atom))).collect();
        let mut text = format!(
            "HOA: v1\nname: {}\nStates: {}\nStart: 0\nAP: {}{names}\nacc-name: {kind}\n\
             Acceptance: {sets} {condition}\nproperties: trans-labels explicit-labels trans-acc\n\
             --BODY--\n",
            quoted(name),
            self.states.len(),
            atoms.len(),
        );
        for (state, edges) in self.states.iter().enumerate() {
            text += &format!("State: {state}\n");
            for edge in edges {
                text += &format!("[{}] {}", join(edge.guard.iter().map(label), " | "), edge.target);
                if edge.marks != 0 {
                    let marks = (0..sets).filter(|set| edge.marks >> set & 1 == 1);
                    text += &format!(" {{{}}}", join(marks.map(|set| set.to_string()), " "));
                }
                text.push('\n');
            }
        }
        text + "--END--\n"
    }
}

fn label(cube: &Cube) -> String {
    let literal =
        |atom: u32| format!("{}{atom}", if cube.values >> atom & 1 == 1 { "" } else { "!" });
    match cube.mask {
        0 => "t".to_owned(),
        mask => join((0..64).filter(|atom| mask >> atom & 1 == 1).map(literal), "&"),
    }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

fn join(parts: impl Iterator<Item = String>, separator: &str) -> String {
    parts.collect::<Vec<_>>().join(separator)
}
