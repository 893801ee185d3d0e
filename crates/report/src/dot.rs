//! State graphs in Graphviz's DOT language.

use std::fmt::Write;

use everyrun_core::StateGraph;

use crate::text::inert;

/// A quoted string, with each line set flush left.
fn label(lines: &[String]) -> String {
    let escaped = |line: &String| {
        inert(line).replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;") + r"\l"
    };
    format!("\"{}\"", lines.iter().map(escaped).collect::<String>())
}

/// The initial state is drawn bold, and a state in which something goes wrong is red.
pub fn dot(graph: &StateGraph) -> String {
    let mut text =
        "digraph states {\n  node [shape=box, fontname=monospace];\n  edge [fontname=monospace];\n"
            .to_owned();
    for (index, (lines, is_faulty)) in graph.states.iter().enumerate() {
        let (bold, red) = (
            if index == 0 { ", penwidth=3" } else { "" },
            if *is_faulty { ", color=red" } else { "" },
        );
        _ = writeln!(text, "  s{index} [label={}{bold}{red}];", label(lines));
    }
    for (from, to, lines) in &graph.edges {
        _ = writeln!(text, "  s{from} -> s{to} [label={}];", label(lines));
    }
    text + "}\n"
}
