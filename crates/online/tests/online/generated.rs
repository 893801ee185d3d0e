//! The engine against the definitions, on random formulas and streams.

use everyrun_core::Verdict;
use everyrun_core::stream::{Breach, Value, Violation};
use everyrun_online::{Engine, Rule, Settings, TICK, Time, Timing};

use crate::naive::{Env, FALSE, Run, domain};
use crate::random::Generator;
use crate::{feed, property};

fn cases() -> u64 {
    std::env::var("EVERYRUN_CASES").map_or(2000, |it| it.parse().unwrap())
}

/// Each binding of `x`, or of `x` and `y`.
fn bindings(variables: usize) -> Vec<Env> {
    let extend = |all: Vec<Env>, name: &&str| {
        all.iter()
            .flat_map(|env| domain().map(|it| [&env[..], &[(name.to_string(), it)]].concat()))
            .collect()
    };
    ["x", "y"][..variables].iter().fold(vec![Vec::new()], extend)
}

/// Whether the violation is about this binding, with `unseen` saying what an empty cell stands for.
fn covers(violation: &Violation, env: &Env, unseen: impl Fn(&str, &Value) -> bool) -> bool {
    violation.binding.0.iter().all(|(name, cell)| {
        let value = &env.iter().find(|it| it.0 == **name).unwrap().1;
        cell.as_ref().map_or(unseen(name, value), |it| it == value)
    })
}

/// Gives whether the formula was admitted.
fn check(seed: u64) -> bool {
    let mut generator =
        Generator { rng: fastrand::Rng::with_seed(seed), compares: seed.is_multiple_of(3) };
    let (variables, stride) = (generator.rng.usize(1..=2), generator.rng.u64(..2));
    let (is_always, depth) = (generator.rng.u8(..5) > 0, generator.rng.u32(1..=4));
    let body = generator.formula(depth, variables);
    // The disjunction keeps an `always` in the body from being taken for the outer one.
    let text = format!(
        "forall {}: {} (false or {body})",
        ["x", "x, y"][variables - 1],
        if is_always { "always" } else { "" }
    );
    let (steps, body) = (generator.stream(stride), Rule::parse("body", &body).unwrap().formula);
    let mut engine =
        Engine::new(Settings::new(if stride == 0 { Timing::Numeric(None) } else { Timing::Steps }));
    if let Err(refusal) = engine.install(Rule::parse("f", &text).unwrap(), []) {
        assert!(generator.compares, "{text}: {refusal}");
        return false;
    }
    for (time, events) in &steps {
        if stride == 0 && generator.rng.u8(..4) == 0 {
            engine.advance(Time::from(*time) * TICK);
        }
        feed(&mut engine, *time, events.iter().cloned());
    }
    let before = property(&mut engine).verdict;
    engine.complete();
    let found = property(&mut engine).monitored.unwrap().violations;
    let shown: Vec<_> = steps
        .iter()
        .map(|(time, events)| (time, events.iter().map(ToString::to_string).collect::<Vec<_>>()))
        .collect();
    let context = || {
        format!(
            "seed {seed}: {text}\non {shown:?}\ngave {:?}",
            found.iter().map(ToString::to_string).collect::<Vec<_>>()
        )
    };
    assert_eq!(
        matches!(before, Verdict::Violated),
        found.iter().any(|it| it.breach != Breach::End),
        "{}",
        context()
    );

    let cut = generator.rng.usize(1..=steps.len());
    for mut env in bindings(variables) {
        let at_end = Run { steps: &steps, stride, has_ended: true }.truths(&body, &mut env);
        let so_far = Run { steps: &steps[..cut], stride, has_ended: false }.truths(&body, &mut env);
        for (at, &truth) in at_end.iter().enumerate().take(if is_always { steps.len() } else { 1 })
        {
            let here = || found.iter().filter(|it| !is_always || it.event == at as u64 + 1);
            // A variable that is compared may be quantified inside, and then has one culprit only.
            let is_loose = generator.compares && variables == 2;
            let mut covering = here().filter(|it| {
                covers(it, &env, |_, _| true)
                    || is_loose
                        && it.binding.0.iter().any(|it| {
                            it.1.as_ref() == env.iter().find(|own| own.0 == *it.0).map(|it| &it.1)
                        })
            });
            if so_far.get(at) == Some(&FALSE) && !generator.compares {
                let is_prompt =
                    covering.any(|it| it.found_at <= cut as u64 && it.breach != Breach::End);
                assert!(is_prompt, "event {} for {env:?} is false by {cut}; {}", at + 1, context());
            } else if truth == FALSE {
                assert!(
                    covering.next().is_some(),
                    "event {} for {env:?} is false; {}",
                    at + 1,
                    context()
                );
            } else {
                let is_unseen =
                    |name: &str, value: &Value| *value == domain()[if name == "x" { 3 } else { 5 }];
                assert!(
                    !here().any(|it| covers(it, &env, is_unseen)),
                    "event {} for {env:?} is true; {}",
                    at + 1,
                    context()
                );
            }
        }
    }
    true
}

#[test]
fn violations_are_the_false_instances_and_come_as_soon_as_they_show() {
    let admitted = (0..cases()).filter(|&seed| check(seed)).count() as u64;
    assert!(admitted > cases() * 8 / 10, "only {admitted} were admitted");
}
