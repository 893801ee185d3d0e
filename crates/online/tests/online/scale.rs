//! What is remembered must not grow with the stream.

use everyrun_core::{Cause, Verdict};
use everyrun_online::{Engine, Event, News, Rule, Settings, Timing};

use crate::random::Generator;
use crate::{engine, feed, property};

#[test]
fn objects_that_are_gone_are_forgotten() {
    for formula in [
        "forall f: always (close(f) -> previous (not close(f) since open(f)))",
        "forall f: always (open(f) -> eventually within 1000000 close(f))",
        "forall f: always (open(f) -> weak_next (not open(f) weak_until close(f)))",
        "forall f: always (close(f) -> once[1,50] open(f))",
        "forall f, g: always (open(f) and f != g -> not (open(g) and boot) weak_until close(f))",
        "forall f: always (open(f) -> not once[1,50] close(f))",
        "forall f: always (close(f) -> previous (not close(f) since (open(f) or boot)))",
        "forall f: always (boot -> not eventually within 50 (open(f) and close(f)))",
        "forall f: always (open(f) -> not previous once (exists g: open(g) and g >= f))",
    ] {
        let (mut engine, mut most) = (engine(formula, Timing::Steps), 0);
        for file in 0..5000 {
            feed(&mut engine, 0, [Event::new("open").arg(file)]);
            feed(&mut engine, 0, (file >= 10).then(|| Event::new("close").arg(file - 10)));
            feed(&mut engine, 0, (file % 20 == 0).then(|| Event::new("boot")));
            most = most.max(engine.instances());
        }
        assert!(engine.notices().is_empty(), "{formula}: {:?}", engine.notices()[0]);
        assert!(most < 250, "{formula}: {most}");
    }
}

#[test]
fn what_is_owed_stays_small_on_a_long_stream() {
    for seed in 0..std::env::var("EVERYRUN_CASES").map_or(300, |it| it.parse().unwrap()) {
        let mut generator = Generator { rng: fastrand::Rng::with_seed(seed), compares: false };
        let formula = format!("forall x: {}", generator.formula(4, 1));
        let mut engine = engine(&formula, Timing::Steps);
        let round = generator.stream(1);
        for (_, events) in round.iter().cycle().take(700) {
            feed(&mut engine, 0, events.iter().cloned());
        }
        assert!(
            !engine.notices().iter().any(|it| matches!(it.news, News::GivenUp(..))),
            "{formula}"
        );
        assert!(engine.instances() < 1000, "{formula}");
    }
}

#[test]
fn too_many_instances_make_it_unknown() {
    for formula in [
        "forall x: always (p(x) -> always not q(x))",
        "forall x, y, z: always (s -> once (p(x) or p(y) or p(z)))",
    ] {
        let mut engine =
            Engine::new(Settings { most_instances: 100, ..Settings::new(Timing::Steps) });
        engine.install(Rule::parse("f", formula).unwrap(), []).unwrap();
        (0..200).for_each(|value| feed(&mut engine, 0, [Event::new("p").arg(value)]));
        engine.complete();
        assert_eq!(property(&mut engine).verdict, Verdict::Unknown(Cause::Memory), "{formula}");
        assert_eq!(engine.instances(), 0);
    }
}
