//! Spans, read through every format.

mod export;
mod generated;
mod inputs;
mod orders;

use everyrun_core::Diagnostic;
use everyrun_events::{Run, Source, SpanOptions, SpanOrder, read_spans};

fn try_read(text: &str, options: SpanOptions) -> Result<(Vec<Run>, Vec<String>), Diagnostic> {
    let (runs, warnings) =
        read_spans(&[Source { name: "t.json", bytes: text.as_bytes() }], &options)?;
    Ok((runs, warnings.into_iter().map(|it| it.message).collect()))
}

fn read(text: &str, order: SpanOrder) -> (Run, Vec<String>) {
    let (mut runs, warnings) = try_read(text, SpanOptions { order, ..Default::default() }).unwrap();
    assert_eq!(runs.len(), 1);
    (runs.remove(0), warnings)
}

fn event(run: &Run, text: &str) -> u32 {
    (0..run.order.len() as u32).find(|&it| run.events.get(it) == Some(text)).expect(text)
}

/// By event, and then by event again: whether the second happened before the first.
fn pasts(run: &Run) -> Vec<Vec<bool>> {
    let order = &run.order;
    let mut pasts = vec![Vec::new(); order.len()];
    for &event in order.sorted() {
        let mut past = vec![false; order.len()];
        let previous = (order.chain(order.chain_of(event)).start < event).then(|| event - 1);
        for cause in order.causes(event).iter().copied().chain(previous) {
            past.iter_mut().zip(&pasts[cause as usize]).for_each(|(ours, theirs)| *ours |= theirs);
            past[cause as usize] = true;
        }
        pasts[event as usize] = past;
    }
    pasts
}

fn is_before(run: &Run, first: &str, second: &str) -> bool {
    pasts(run)[event(run, second) as usize][event(run, first) as usize]
}
