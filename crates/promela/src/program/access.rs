//! Read and write sets.

use super::{Action, Command, Expr, Pattern, Place};

/// The variables that a command touches.
#[derive(Debug, Default)]
pub struct Access<'a> {
    pub reads: Vec<&'a Place>,
    pub writes: Vec<&'a Place>,
}

impl Command {
    /// Walks every expression that it evaluates, apart from a new process's initializers.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        for argument in self.spawn.iter().flat_map(|spawn| &spawn.arguments) {
            argument.walk(visit);
        }
        match &self.action {
            Action::Condition(value) | Action::Assert(value) => value.walk(visit),
            Action::Assign(assignments) => {
                for (place, value) in assignments {
                    place.iter().for_each(|place| place.walk(visit));
                    value.walk(visit);
                }
            }
            Action::Send { channel, values, .. } => {
                channel.walk(visit);
                values.iter().for_each(|value| value.walk(visit));
            }
            Action::Receive { poll, .. } => poll.walk(visit),
            Action::Print { arguments, .. } => {
                arguments.iter().for_each(|(value, _)| value.walk(visit))
            }
            Action::SetPriority { process, priority } => {
                process.walk(visit);
                priority.walk(visit);
            }
            Action::Else | Action::Exit => {}
        }
    }

    /// Whether any expression that it evaluates satisfies `test`.
    pub fn mentions(&self, mut test: impl FnMut(&Expr) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |expr| found |= test(expr));
        found
    }

    /// Whether it can fail an assertion or meet a run-time error. Any use of a channel may.
    pub fn may_fault(&self) -> bool {
        self.spawn.is_some()
            || self.action.channel().is_some()
            || matches!(self.action, Action::Assert(_) | Action::SetPriority { .. })
            || self.access().writes.iter().any(|place| !place.indices.is_empty())
            || self.mentions(Expr::is_risky)
    }

    /// Its read and write sets. The variable that names a channel is read; the channel's contents
    /// are not variables.
    pub fn access(&self) -> Access<'_> {
        let mut access = Access::default();
        access.reads.extend(self.action.channel());
        self.walk(&mut |expr| access.reads.extend(expr.place()));
        match &self.action {
            Action::Assign(assignments) => {
                access.writes.extend(assignments.iter().filter_map(|(place, _)| place.as_ref()));
            }
            Action::Receive { poll, .. } => {
                access.writes.extend(poll.patterns.iter().filter_map(|pattern| match pattern {
                    Pattern::Store(place) => Some(place),
                    _ => None,
                }));
            }
            _ => {}
        }
        access
    }
}
