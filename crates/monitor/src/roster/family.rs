//! Runs templates. One that the program installs, with all that descends from it, is a *family*.

use std::any::Any;
use std::mem;
use std::sync::Arc;

use super::{Member, Roster};
use crate::ledger::{Doubt, Ledger};
use crate::lock::catch;
use crate::template::Offspring;
use crate::trace::Trace;
use crate::{Cause, Diagnostic, Event, Scope, Start, Step, Template, Value};

pub struct Family {
    /// The number of the first step that it sees.
    pub first: u64,
    /// Its formulas that are decided.
    pub closed: Ledger,
    /// Present if one of its templates was given up.
    pub doubt: Option<Doubt>,
    /// The event that its first template is about, if none has come yet.
    pub lacks: Option<Value>,
    /// How many of the roster's members descend from its first template.
    live: usize,
    /// How many ever did.
    spawned: u64,
}

pub struct Watcher {
    pub name: Arc<str>,
    family: Arc<str>,
    template: Template,
    /// The number of the step that it is to see next.
    next: u64,
}

impl Roster {
    pub fn install_template(
        &mut self,
        name: &str,
        template: Template,
        start: Start,
        trace: &Trace,
    ) -> Result<(), Diagnostic> {
        self.check_name(name)?;
        let (name, first) = (Arc::from(name), trace.locate(start, self.engine.steps() + 1)?);
        let closed = Ledger::new(self.most_kept);
        let family = Family { first, closed, doubt: None, lacks: None, live: 0, spawned: 0 };
        self.families.insert(Arc::clone(&name), family);
        self.enrol_template(name.clone(), name, template, first);
        self.run_templates(trace, None);
        Ok(())
    }

    fn enrol_template(&mut self, name: Arc<str>, family: Arc<str>, template: Template, first: u64) {
        let member = Member { formula: None, family: Some(family.clone()), first };
        self.members.insert(name.clone(), member);
        self.watchers.push(Watcher { name, family, template, next: first });
    }

    /// Shows each template the steps that it has not seen: those in the trace, and then `current`,
    /// which neither the trace nor the engine has yet.
    #[inline]
    pub fn run_templates(&mut self, trace: &Trace, current: Option<&Step>) {
        // New ones join the end of the list. One that stops keeps its place in its family until all
        // have run, so that even templates that replace themselves for ever meet the limit.
        let mut stopped = Vec::new();
        let mut watchers = mem::take(&mut self.watchers);
        let mut at = 0;
        while let Some(watcher) = watchers.get_mut(at) {
            if !self.catch_up(watcher, trace, current) {
                stopped.push(watcher.name.clone());
            }
            watchers.append(&mut self.watchers);
            at += 1;
        }
        if !stopped.is_empty() {
            stopped.iter().for_each(|name| _ = self.forget(name));
            watchers.retain(|it| self.members.contains_key(&it.name));
        }
        self.watchers = watchers;
    }

    /// Whether the template goes on.
    fn catch_up(&mut self, watcher: &mut Watcher, trace: &Trace, current: Option<&Step>) -> bool {
        let kept = trace.since(watcher.next).map(|it| (&it.step, it.last));
        for (step, last) in kept.chain(current.map(|it| (it, it.number))) {
            // A template cannot see the time, so it is shown skipped repeats just as they were.
            while watcher.next <= last {
                if !self.show(watcher, &step.events, trace) {
                    return false;
                }
                watcher.next += 1;
            }
        }
        true
    }

    /// Whether the template goes on.
    fn show(&mut self, watcher: &mut Watcher, events: &[Event], trace: &Trace) -> bool {
        let mut scope = Scope::new(watcher.next, self.most_spawned);
        if let Err(payload) = catch(|| (watcher.template.0)(events, &mut scope)) {
            let reason = format!("it panicked at event {}: {}", watcher.next, message(&*payload));
            scope.doubt = Some(Doubt::new(Cause::Stopped, reason));
        }
        let refusal = scope.requests.drain(..).try_for_each(|it| self.spawn(watcher, it, trace));
        scope.doubt = scope.doubt.take().or(refusal.err());
        if let Some(doubt) = &scope.doubt {
            self.warn(watcher.name.clone(), doubt);
            self.families[&watcher.family].doubt.get_or_insert_with(|| doubt.clone());
        }
        if watcher.name == watcher.family {
            self.families[&watcher.family].lacks = scope.lacks.take();
        }
        !scope.has_stopped()
    }

    fn spawn(
        &mut self,
        parent: &Watcher,
        (label, start, offspring): (String, Start, Offspring),
        trace: &Trace,
    ) -> Result<(), Doubt> {
        let refused = |cause, Diagnostic { message, help, .. }| {
            let help = help.map(|it| format!("; {it}")).unwrap_or_default();
            Doubt::new(cause, format!("it could not install `{label}`: {message}{help}"))
        };
        let Family { live, mut spawned, .. } = self.families[&parent.family];
        if live >= self.most_spawned {
            let reason = format!("it needed more than {live} formulas and templates at once");
            return Err(Doubt::new(Cause::Memory, reason));
        }
        let first = trace.locate(start, parent.next).map_err(|it| refused(Cause::Lossy, it))?;
        let mut name = format!("{}/{label}", parent.family);
        while self.is_taken(&name) {
            spawned += 1;
            name = format!("{}/{label}#{spawned}", parent.family);
        }
        match offspring {
            Offspring::Formula(source) => source
                .into_rule(&name)
                .and_then(|rule| self.enrol(rule, Some(parent.family.clone()), first, trace))
                .map_err(|it| refused(Cause::Unsupported, it))?,
            Offspring::Template(template) => {
                self.enrol_template(name.into(), parent.family.clone(), template, first);
            }
        }
        let family = &mut self.families[&parent.family];
        family.live += 1;
        family.spawned += 1;
        self.settle();
        Ok(())
    }

    /// Frees a member's name, and its place in its family.
    pub(super) fn forget(&mut self, name: &str) -> Option<Member> {
        let member = self.members.shift_remove(name)?;
        if let Some(family) = member.family.as_deref().filter(|&it| it != name) {
            self.families[family].live -= 1;
        }
        Some(member)
    }
}

fn message(payload: &(dyn Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or(payload.downcast_ref().copied()).unwrap_or("no message")
}
