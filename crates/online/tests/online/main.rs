//! The engine against the definitions, and against what it promises of time and memory.

mod cases;
mod generated;
mod naive;
mod random;
mod scale;

use everyrun_core::Property;
use everyrun_online::{Engine, Event, Rule, Settings, TICK, Time, Timing};

#[track_caller]
fn engine(formula: &str, timing: Timing) -> Engine {
    let mut engine = Engine::new(Settings::new(timing));
    engine.install(Rule::parse("f", formula).unwrap(), []).unwrap();
    engine
}

fn feed(engine: &mut Engine, time: u64, events: impl IntoIterator<Item = Event>) {
    let step = engine.draft();
    step.time = Time::from(time) * TICK;
    step.events.extend(events);
    engine.commit();
}

fn property(engine: &mut Engine) -> Property {
    engine.outcome().properties.remove(0)
}
