//! Reduced against unreduced, on generated models and formulas.

use std::collections::BTreeSet;
use std::path::Path;

use everyrun_core::{Budget, Cause, FaultKind};
use everyrun_explicit::{Extent, Goal, Means, Plan, Scope, Search};
use everyrun_promela::{Explainer, Given, Options, Promela, PromelaModel, Purpose, Reduction};
use everyrun_promela_gen::{Logic, Program, cases, formula, program, protocol};

use crate::{explain, load, on_threads};

/// Larger models are passed over.
const EFFORT: u64 = 60_000;

fn generated(seed: u64) -> Program {
    if seed.is_multiple_of(3) { program(seed) } else { protocol(seed) }
}

#[test]
fn the_same_statements_fail_and_the_same_never_run() {
    let (budget, goal) = (Budget::default(), Goal::faults(&FaultKind::SAFETY, Extent::EachFault));
    let (mut smaller, cases) = (0, cases(600));
    for seed in 0..cases {
        let promela = load(&generated(seed).text);
        let [full, reduced] = [Reduction::None, Reduction::All].map(|reduction| {
            let model = promela.model(Purpose { reduction, notes: true, ..Purpose::default() });
            // A checkpoint's copy must do as well.
            let model = if seed % 4 == 0 {
                PromelaModel::from_lowered(&model.lowered()).unwrap()
            } else {
                model
            };
            let search = on_threads(1 + seed as usize % 2, || {
                Search::run(&model, &goal, Means { effort: EFFORT, ..Means::exact(&budget) })
            });
            assert!(
                search.findings().all(|it| explain(&promela, &model, &it).is_some()),
                "seed {seed}"
            );
            let faults: BTreeSet<_> = search.findings().map(|it| it.fault).collect();
            let unreached: Vec<_> =
                promela.unreached(&search.notes).into_iter().map(|it| it.place).collect();
            search.cut.is_none().then_some((search.stats.states, faults, unreached))
        });
        if let Some((full, reduced)) = full.zip(reduced) {
            assert_eq!((full.1, full.2), (reduced.1, reduced.2), "seed {seed}");
            smaller += u64::from(2 * reduced.0 < full.0);
        }
    }
    assert!(smaller > cases / 4, "only {smaller} were halved");
}

#[test]
fn formulas_have_the_same_verdicts_and_their_runs_replay() {
    const LOGICS: [Logic; 7] = [
        Logic::StutterLtl,
        Logic::StutterCtl,
        Logic::StutterLtl,
        Logic::Ltl,
        Logic::StutterCtl,
        Logic::CtlStar,
        Logic::Mu,
    ];
    let (budget, cases) = (Budget::default(), cases(700));
    let (mut compared, mut reordered) = (0, 0);
    for seed in 0..cases {
        let (Program { text, conditions }, logic) = (generated(seed), LOGICS[seed as usize % 7]);
        let given =
            vec![Given::Formula { name: "f".to_owned(), text: formula(seed, logic, &conditions) }];
        let promela = Promela::load(
            Path::new("model.pml"),
            text.as_bytes(),
            &Options { given, ..Options::default() },
        );
        let promela = promela.unwrap_or_else(|errors| panic!("seed {seed}: {}", errors[0]));
        let (property, fair) = (&promela.properties()[0], logic != Logic::Mu && seed % 4 < 2);
        let plan = Plan::new(&property.formula, fair).unwrap();
        let [full, reduced] = [Reduction::None, Reduction::All].map(|reduction| {
            let model = promela.model(Purpose {
                property: Some(property),
                fair: plan.needs_labels(),
                reduction,
                ..Purpose::default()
            });
            let means = Means { effort: EFFORT, ..Means::exact(&budget) };
            let judgement =
                on_threads(1 + seed as usize % 2, || plan.check(&model, Scope::default(), means));
            if let Some(finding) = judgement.finding {
                let mut explainer = Explainer::new(&promela, &model, Some(property));
                let (_, witness) = explainer
                    .explain(&finding.path, finding.fault)
                    .unwrap_or_else(|| panic!("seed {seed}"));
                assert!(!fair || witness.starved.is_empty(), "seed {seed}");
                if let Some((holds, (_, body))) =
                    judgement.holds.ok().zip(Plan::linear_part(&property.formula))
                {
                    assert_ne!(explainer.run().satisfies(&body), Some(!holds), "seed {seed}");
                }
            }
            reordered += u64::from(model.reorders());
            judgement.holds
        });
        // Which of a violation and a run-time error is met first may differ.
        if ![full, reduced].iter().any(|it| matches!(it, Err(Cause::Bound | Cause::Stopped))) {
            assert_eq!(full, reduced, "seed {seed}: {}", property.text);
            compared += 1;
        }
    }
    assert!(
        compared > cases * 3 / 4 && reordered > cases / 3,
        "{compared} compared, {reordered} reordered"
    );
}
