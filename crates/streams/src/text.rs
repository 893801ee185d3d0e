//! Plain text logs, taken apart by regular expressions.

use everyrun_core::Diagnostic;
use everyrun_events::line::{compile_regex, quoted};
use everyrun_online::Step;
use regex::{CaptureLocations, Regex};

use crate::options::Layout;
use crate::record::{Builder, Line};

pub struct Text(Vec<Expression>);

struct Expression {
    regex: Regex,
    locations: CaptureLocations,
    /// The groups that are wanted, each with its slot.
    groups: Vec<(usize, usize)>,
}

impl Text {
    pub fn new(patterns: &[String], layout: &Layout) -> Result<Self, Diagnostic> {
        let expression = |pattern: &String| {
            let regex = compile_regex(pattern)?;
            if regex.capture_names().flatten().next().is_none() {
                return Err(Diagnostic::new(format!(
                    "the expression {} has no named group",
                    quoted(pattern)
                ))
                .with_help(
                    r"name the event and its fields, as in `(?<event>\w+) user=(?<user>\S+)`",
                ));
            }
            let group = |path: &String| regex.capture_names().position(|it| it == Some(path));
            let groups = layout
                .paths
                .iter()
                .zip(0..)
                .filter_map(|(path, slot)| Some((group(path)?, slot)))
                .collect();
            Ok(Expression { locations: regex.capture_locations(), regex, groups })
        };
        patterns.iter().map(expression).collect::<Result<_, _>>().map(Self)
    }

    pub fn read(&mut self, line: &str, builder: &mut Builder, step: &mut Step) -> Line {
        for Expression { regex, locations, groups } in &mut self.0 {
            if regex.captures_read(locations, line).is_none() {
                continue;
            }
            let event = Builder::begin(step);
            for &(group, slot) in &*groups {
                match locations.get(group).map_or("", |(start, end)| line[start..end].trim()) {
                    "" => {}
                    text => builder.set(event, slot, text),
                }
            }
            return Line::Step;
        }
        Line::Unmatched
    }
}
