use std::collections::HashSet;

use everyrun_core::{Budget, Model, Successors};
use everyrun_promela::{Purpose, Tiering};
use everyrun_promela_gen::program;

use crate::{explain, load, on_threads, search, unreduced};

#[test]
fn compiled_code_makes_the_successors_that_the_interpreter_makes() {
    for seed in 0..300 {
        let promela = load(&program(seed).text);
        let mut machines = [Tiering::Always, Tiering::Never].map(|tiering| {
            let model = promela.model(Purpose {
                tiering,
                fair: seed % 2 == 0,
                notes: true,
                ..Purpose::default()
            });
            (model.scratch(&Budget::default()), model)
        });
        let mut out = Successors::default();
        let (scratch, model) = &mut machines[0];
        model.initial(scratch, &mut out);
        let mut stack: Vec<_> = out.states.iter().map(<[u64]>::to_vec).collect();
        let mut seen = HashSet::new();
        while let Some(state) = stack.pop().filter(|_| seen.len() < 500) {
            // A routine is compiled after its first run.
            let [_, compiled, interpreted] = [0, 0, 1].map(|machine| {
                let (scratch, model) = &mut machines[machine];
                out.clear();
                model.expand(&state, scratch, &mut out);
                (out.states.words().to_vec(), out.labels.clone(), out.faults.clone())
            });
            assert_eq!(compiled, interpreted, "seed {seed}");
            stack.extend(
                out.states.iter().map(<[u64]>::to_vec).filter(|it| seen.insert(it.clone())),
            );
        }
    }
}

#[test]
fn threads_agree_and_every_counterexample_replays() {
    let (mut wide, mut replayed) = (0, 0);
    for seed in 300..600 {
        let promela = load(&program(seed).text);
        let model = unreduced(&promela, Tiering::Adaptive);
        let [one, four] =
            [1, 4].map(|threads| on_threads(threads, || search(&model, &Budget::new(2 << 20))));
        if one.cut.is_some() || four.cut.is_some() {
            continue;
        }
        assert_eq!(one.stats, four.stats, "seed {seed}");
        assert_eq!(one.findings().count(), four.findings().count(), "seed {seed}");
        wide += usize::from(one.stats.states > 256 * one.stats.depth.max(1));
        for (first, second) in one.findings().zip(four.findings()) {
            assert_eq!(
                (first.fault, first.path.states.words()),
                (second.fault, second.path.states.words()),
                "seed {seed}"
            );
            assert!(explain(&promela, &model, &first).is_some(), "seed {seed}");
            replayed += 1;
        }
    }
    assert!(
        wide > 5 && replayed > 100,
        "{wide} searches were shared, and {replayed} runs replayed"
    );
}
