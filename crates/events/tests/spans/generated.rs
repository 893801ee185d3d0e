//! Simulated services, against the definition of the causal order.

use everyrun_events::{Run, SpanOrder};
use fastrand::Rng;

use crate::export::{Span, jaeger, otlp, span, zipkin};
use crate::{event, pasts, read};

/// Requests that overlap, by one true clock that never gives a time twice.
fn simulate(rng: &mut Rng) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    for now in 1.. {
        if now < 40 && (open.is_empty() || rng.u8(..5) < 3) {
            let id = spans.len() as u64 + 1;
            let mut new = span(id, 0, rng.u64(..3), "server", now, 0);
            (new.trace, new.host) = (rng.u64(1..3), rng.u64(..2));
            if let Some(parent) = rng.choice(&open).filter(|_| rng.u8(..6) > 0) {
                let parent = &spans[*parent];
                (new.trace, new.parent) = (parent.trace, Some(parent.id));
                match parent.kind {
                    "client" => {}
                    "producer" => new.kind = "consumer",
                    _ => {
                        new.kind = ["client", "client", "internal", "producer"][rng.usize(..4)];
                        (new.service, new.host) = (parent.service, parent.host);
                    }
                }
            }
            let target = rng.choice(&spans).filter(|_| rng.u8(..5) == 0);
            new.links.extend(target.map(|it| (it.trace, it.id)));
            open.push(spans.len());
            spans.push(new);
        } else if open.is_empty() {
            break;
        } else {
            let index = if rng.bool() { open.len() - 1 } else { rng.usize(..open.len()) };
            spans[open.remove(index)].end = now;
        }
    }
    rng.shuffle(&mut spans);
    spans
}

fn skew(spans: &mut [Span], rng: &mut Rng) {
    let offsets: Vec<_> = (0..6).map(|_| rng.u64(..30)).collect();
    for span in spans {
        let offset = offsets[(2 * span.service + span.host) as usize];
        (span.start, span.end) = (span.start + offset, span.end + offset);
    }
}

/// Whether the definition puts event `a` directly before `b`. Even events are starts.
fn is_step(spans: &[Span], a: usize, b: usize, trusts_clocks: bool) -> bool {
    let (x, y) = (&spans[a / 2], &spans[b / 2]);
    let is_local = (x.trace, x.service, x.host) == (y.trace, y.service, y.host);
    let is_earlier = [x.start, x.end][a % 2] < [y.start, y.end][b % 2];
    (trusts_clocks && is_local && is_earlier)
        || match (a % 2, b % 2) {
            (0, 0) => y.parent == Some(x.id) || y.links.contains(&(x.trace, x.id)),
            (0, 1) => x.id == y.id,
            (1, 1) => {
                (x.parent, x.kind, y.kind) == (Some(y.id), "server", "client")
                    && x.end <= y.end
                    && x.end - x.start <= y.end - y.start
            }
            _ => false,
        }
}

fn definition(spans: &[Span], trusts_clocks: bool) -> Vec<Vec<bool>> {
    let all = || 0..2 * spans.len();
    let row = |a| all().map(|b| is_step(spans, a, b, trusts_clocks)).collect();
    let mut before: Vec<Vec<bool>> = all().map(row).collect();
    for via in all() {
        for (a, b) in all().flat_map(|a| all().map(move |b| (a, b))) {
            before[a][b] |= before[a][via] && before[via][b];
        }
    }
    before
}

/// The run's order, with events numbered as the definition numbers them.
fn observed(spans: &[Span], run: &Run) -> Vec<Vec<bool>> {
    assert_eq!(run.order.len(), 2 * spans.len());
    let texts =
        spans.iter().flat_map(|it| [format!("start s{}", it.id), format!("end s{}", it.id)]);
    let events: Vec<_> = texts.map(|it| event(run, &it)).collect();
    for (span, pair) in spans.iter().zip(events.chunks(2)) {
        let chain = run.order.chain_of(pair[0]);
        assert_eq!(chain, run.order.chain_of(pair[1]));
        assert_eq!(run.processes[run.owners[chain]], format!("p{}", span.service));
    }
    let pasts = pasts(run);
    events
        .iter()
        .map(|&a| events.iter().map(|&b| pasts[b as usize][a as usize]).collect())
        .collect()
}

fn includes(whole: &[Vec<bool>], part: &[Vec<bool>]) -> bool {
    whole.iter().flatten().zip(part.iter().flatten()).all(|(whole, part)| whole >= part)
}

#[test]
fn every_format_gives_the_defined_order() {
    let mut compared = 0;
    for seed in 0..100 {
        let rng = &mut Rng::with_seed(seed);
        let mut spans = simulate(rng);
        skew(&mut spans, rng);
        for (write, has_links) in [(otlp as fn(&_) -> _, true), (jaeger, true), (zipkin, false)] {
            spans.iter_mut().for_each(|it| it.links.retain(|_| has_links));
            let expected = definition(&spans, true);
            let (run, warnings) = read(&write(&spans), SpanOrder::Causal);
            // Skew can hide that a server outlasted its client, and so close a cycle.
            let is_cyclic = (0..expected.len()).any(|it| expected[it][it]);
            assert_eq!(!warnings.is_empty(), is_cyclic, "seed {seed}");
            assert!(is_cyclic || observed(&spans, &run) == expected, "seed {seed}");
            compared += usize::from(!is_cyclic);
        }
    }
    assert!(compared > 270, "{compared}");
}

#[test]
fn ties_never_contradict_causality() {
    for seed in 0..200 {
        let mut spans = simulate(&mut Rng::with_seed(seed));
        let tick = 2 + seed % 9;
        spans.iter_mut().for_each(|it| (it.start, it.end) = (it.start / tick, it.end / tick));
        let (run, warnings) = read(&otlp(&spans), SpanOrder::Causal);
        assert!(warnings.is_empty(), "seed {seed}: {warnings:?}");
        assert!(includes(&observed(&spans, &run), &definition(&spans, true)), "seed {seed}");
    }
}

#[test]
fn causality_survives_any_timestamps() {
    let mut contradictions = 0;
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let mut spans = simulate(rng);
        for span in &mut spans {
            (span.host, span.start) = (0, rng.u64(..20));
            span.end = span.start + rng.u64(..10);
        }
        let (run, warnings) = read(&otlp(&spans), SpanOrder::Causal);
        assert!(includes(&observed(&spans, &run), &definition(&spans, false)), "seed {seed}");
        contradictions += usize::from(!warnings.is_empty());

        let (run, _) = read(&otlp(&spans), SpanOrder::Service);
        assert_eq!(run.order.chain_count(), run.processes.len());
        let before = observed(&spans, &run);
        assert!((0..spans.len()).all(|it| before[2 * it][2 * it + 1]), "seed {seed}");
    }
    assert!(contradictions > 100, "{contradictions}");
}
