//! Closures that watch the run, and install formulas and further templates.

use indexmap::IndexSet;

use crate::ledger::Doubt;
use crate::propositions::canonical;
use crate::{Cause, Event, Source, Start, Value};

type Watch = dyn FnMut(&[Event], &mut Scope) + Send;

/// Makes formulas as the run goes. Its verdict is the worst of theirs.
///
/// A template sees each step before the formulas do, so what it installs sees that step too. It
/// runs under the monitor's lock, and so must not wait for another thread that uses the monitor.
/// What it emits is judged after the step at hand. If it panics, or installs something that is
/// refused, it stops and is `unknown`.
///
/// ```
/// use everyrun_monitor::formula::{event, within};
/// use everyrun_monitor::{Event, Monitor, Template};
///
/// // Each attempt may take twice as many steps as the one before.
/// let mut patience = 1;
/// let backoff = Template::new(move |events, scope| {
///     for attempt in events.iter().filter(|it| it.name == Some("attempt".into())) {
///         patience *= 2;
///         let answer = event("answer").arg(&attempt.args[0]);
///         scope.install(&attempt.to_string(), within(patience).eventually(answer));
///     }
/// });
///
/// let monitor = Monitor::new();
/// monitor.install_template("backoff", backoff)?;
/// monitor.emit(Event::new("attempt").arg(1));
/// monitor.emit(Event::new("answer").arg(1));
/// monitor.finish();
/// # Ok::<(), everyrun_monitor::Diagnostic>(())
/// ```
pub struct Template(pub(crate) Box<Watch>);

impl Template {
    /// One that is called with the events of each step, the propositions that are set included.
    pub fn new(watch: impl FnMut(&[Event], &mut Scope) + Send + 'static) -> Self {
        Self(Box::new(watch))
    }

    /// One that is called once for each `N`-tuple of the distinct events with this name, as soon as
    /// all of the tuple have been seen. An event may fill several places.
    ///
    /// For k such events that is kᴺ calls, so it pays to fix two places and install a further
    /// template for the rest. With k above [`most_spawned`](crate::Builder::most_spawned) it is
    /// given up. With none it is `absent`, since the name may be misspelt.
    pub fn for_tuples<const N: usize>(
        name: &str,
        mut visit: impl FnMut([&Event; N], &mut Scope) + Send + 'static,
    ) -> Self {
        let (name, mut seen) = (Some(name.into()), IndexSet::new());
        Self::new(move |events, scope| {
            for event in events.iter().filter(|it| it.name == name) {
                let (newest, true) = seen.insert_full(canonical(event.clone())) else { continue };
                if newest == scope.most_spawned {
                    let reason = format!("it saw more than {newest} distinct events");
                    scope.doubt = Some(Doubt::new(Cause::Memory, reason));
                }
                for places in tuples_with(newest) {
                    if scope.has_stopped() {
                        return;
                    }
                    visit(places.map(|it| &seen[it]), scope);
                }
            }
            scope.lacks = name.clone().filter(|_| seen.is_empty());
        })
    }
}

/// Each tuple over `0..=newest` that has `newest`, grouped by the first place that does.
fn tuples_with<const N: usize>(newest: usize) -> impl Iterator<Item = [usize; N]> {
    (0..N).filter(move |&pivot| newest > 0 || pivot == 0).flat_map(move |pivot| {
        let first = std::array::from_fn(|place| if place == pivot { newest } else { 0 });
        let has_room = move |place, value| value + usize::from(place < pivot) < newest;
        std::iter::successors(Some(first), move |tuple: &[usize; N]| {
            let place = (0..N).find(|&it| has_room(it, tuple[it]))?;
            let mut next = *tuple;
            next[..place].copy_from_slice(&first[..place]);
            next[place] += 1;
            Some(next)
        })
    })
}

/// What a [`Template`] can do at a step.
///
/// What it installs is named `TEMPLATE/LABEL` after the outermost template, with a number added if
/// that is taken. A formula is dropped as soon as it is satisfied or violated.
pub struct Scope {
    step: u64,
    most_spawned: usize,
    pub(crate) requests: Vec<(String, Start, Offspring)>,
    pub(crate) doubt: Option<Doubt>,
    /// The event that the template is about, if none has come yet.
    pub(crate) lacks: Option<Value>,
    is_retired: bool,
}

pub enum Offspring {
    Formula(Source),
    Template(Template),
}

impl Scope {
    pub(crate) fn new(step: u64, most_spawned: usize) -> Self {
        Self {
            step,
            most_spawned,
            requests: Vec::new(),
            doubt: None,
            lacks: None,
            is_retired: false,
        }
    }

    pub(crate) fn has_stopped(&self) -> bool {
        self.is_retired || self.doubt.is_some()
    }

    /// The number of this step, counted from 1.
    pub fn step(&self) -> u64 {
        self.step
    }

    /// Installs a formula, which is judged from this step on.
    pub fn install(&mut self, label: &str, formula: impl Into<Source>) {
        self.install_from(Start::Now, label, formula);
    }

    /// Installs a formula, which is judged from `start` on.
    pub fn install_from(&mut self, start: Start, label: &str, formula: impl Into<Source>) {
        self.requests.push((label.to_owned(), start, Offspring::Formula(formula.into())));
    }

    /// Installs a template, which sees this step and those to come.
    pub fn install_template(&mut self, label: &str, template: Template) {
        self.install_template_from(Start::Now, label, template);
    }

    /// Installs a template, which sees the steps from `start` on.
    pub fn install_template_from(&mut self, start: Start, label: &str, template: Template) {
        self.requests.push((label.to_owned(), start, Offspring::Template(template)));
    }

    /// Ends this template. What it has installed goes on.
    pub fn retire(&mut self) {
        self.is_retired = true;
    }
}
