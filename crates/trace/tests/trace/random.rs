use std::collections::BTreeMap;

use everyrun_core::Verdict;
use everyrun_promela_gen::{Logic, cases, formula};
use fastrand::Rng;

use crate::Sketch;
use crate::naive::Ctl;

fn sketch(random: &mut Rng) -> Sketch {
    let (processes, is_binary) = (random.usize(2..5), random.bool());
    let mut sketch = Sketch {
        values: (0..processes).map(|_| vec![i32::from(random.u8(..5) == 0)]).collect(),
        messages: Vec::new(),
    };
    let mut events = Vec::new();
    for index in 0..processes + random.usize(..14) {
        let process = if index < processes { index } else { random.usize(..processes) };
        sketch.values[process].push(if is_binary { random.i32(0..2) } else { random.i32(-2..3) });
        let event = (process, sketch.values[process].len() - 1);
        for _ in 0..random.usize(..3) {
            sketch.messages.extend(
                random
                    .choice(&events)
                    .filter(|send: &&(usize, usize)| send.0 != process)
                    .map(|&send| [send, event]),
            );
        }
        events.push(event);
    }
    // A run that ends as it began leaves the most to decide.
    if random.bool() {
        sketch.values.iter_mut().for_each(|values| values.push(values[0]));
    }
    sketch
}

fn condition(random: &mut Rng, processes: usize, depth: u32) -> Ctl {
    let operator = random.choice(["<", "<=", "==", ">=", ">"]).unwrap();
    let local = |random: &mut Rng, process| {
        Ctl::Linear(
            (0..processes).map(|it| i32::from(it == process)).collect(),
            random.choice([">", ">", "<="]).unwrap(),
            0,
        )
    };
    let inner = |random: &mut Rng| condition(random, processes, depth - 1);
    match random.u8(..if depth == 0 { 7 } else { 13 }) {
        0 | 1 => Ctl::And(
            (0..random.usize(1..=processes)).map(|process| local(random, process)).collect(),
        ),
        2 => Ctl::Or((0..processes).map(|process| local(random, process)).collect()),
        3 => Ctl::Linear(
            (0..processes).map(|_| random.i32(-2..3)).collect(),
            operator,
            random.i32(-4..5),
        ),
        4 | 5 => Ctl::AtLeast(random.usize(2..4)),
        6 => Ctl::Transit(
            random.usize(..processes),
            random.usize(..processes),
            operator,
            random.i32(0..3),
        ),
        7 => Ctl::Not(Box::new(inner(random))),
        8 | 9 => Ctl::And(vec![inner(random), inner(random)]),
        10 => Ctl::Or(vec![inner(random), inner(random)]),
        _ => modal(inner(random), random),
    }
}

fn modal(inner: Ctl, random: &mut Rng) -> Ctl {
    Ctl::Modal(random.choice(["EF", "AG", "EG", "AF"]).unwrap(), Box::new(inner))
}

#[test]
fn every_algorithm_agrees_with_brute_force() {
    let mut methods = BTreeMap::<_, [u32; 2]>::new();
    for seed in 0..cases(12_000) {
        let random = &mut Rng::with_seed(seed);
        let sketch = sketch(random);
        let formula = modal(condition(random, sketch.values.len(), seed as u32 % 3), random);
        let expected =
            formula.holds(&sketch, &vec![0; sketch.values.len()], &mut Default::default());
        let text = formula.text(&sketch);
        let property = sketch.check(&text, true);
        assert_eq!(
            property.verdict,
            if expected { Verdict::Holds } else { Verdict::Violated },
            "seed {seed}: {text} on {sketch:?}"
        );
        let method =
            property.reason.rsplit(", by ").next().and_then(|it| it.split(',').next()).unwrap();
        // It is one search, whether or not the projection drops anything.
        methods.entry(method.replace("whole", "projected")).or_default()[usize::from(expected)] +=
            1;
    }
    assert_eq!(methods.len(), 6, "{methods:?}");
    assert!(methods.values().flatten().all(|&count| count >= 10), "{methods:?}");
}

#[test]
fn projection_changes_no_verdict_of_any_logic() {
    let mut held = 0;
    for seed in 0..cases(500) {
        let random = &mut Rng::with_seed(seed);
        let sketch = sketch(random);
        let atoms: Vec<_> =
            (0..2).map(|_| condition(random, sketch.values.len(), 0).text(&sketch)).collect();
        held += u64::from(sketch.holds(&formula(seed, Logic::ALL[seed as usize % 5], &atoms)));
    }
    assert!(held > 100);
}
