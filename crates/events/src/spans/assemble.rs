//! Turns ordered spans into a run.

use std::collections::BTreeMap;

use everyrun_core::Diagnostic;
use rustc_hash::FxHashMap;

use super::chains::Layout;
use super::store::{Span, Store, Text};
use super::untangle::places;
use crate::{Column, Order, Run, Spans};

pub fn run(
    name: String,
    spans: &[Span],
    layout: &Layout,
    store: &Store,
) -> Result<Run, Diagnostic> {
    let Layout { events, edges } = layout;
    let span_of = |id: u32| &spans[id as usize / 2];
    let each_span = || events.iter().map(|it| span_of(it.id));
    let places = places(events);
    let placed = |&(from, to): &(u32, u32)| (places[from as usize], places[to as usize]);
    let chain_of = |id: u32| events[places[id as usize] as usize].chain;

    let chains = || events.chunk_by(|a, b| a.chain == b.chain);
    let crossing = edges.iter().filter(|it| chain_of(it.0) != chain_of(it.1));
    let crossing: Vec<_> = crossing.map(placed).collect();
    let order = Order::new(chains().map(|it| it.len() as u32), &crossing).map_err(|cycle| {
        let spans = cycle.0.iter().map(|&it| store.describe(span_of(events[it as usize].id)));
        let spans = spans.collect::<Vec<_>>().join(", ");
        Diagnostic::new(format!("these spans cannot be ordered: {spans}"))
    })?;
    let messages = edges.iter().filter(|it| span_of(it.0).service != span_of(it.1).service);
    let services = column(chains().map(|it| span_of(it[0].id).service), store);

    let names = column(each_span().map(|it| it.name), store);
    let starts: Vec<_> = events.iter().map(|it| it.id % 2 == 0).collect();
    let mut texts = Column::default();
    for name in names.texts() {
        texts.add(format!("end {name}").as_str());
        texts.add(format!("start {name}").as_str());
    }
    texts.codes = names.codes.iter().zip(&starts).map(|(it, &up)| 2 * it + u32::from(up)).collect();

    let width = store.options.fields.len();
    let mut fields = BTreeMap::new();
    for (index, field) in store.options.fields.iter().enumerate() {
        let values =
            column(each_span().map(|it| store.values[it.row as usize * width + index]), store);
        if values.texts().len() > 0 {
            fields.insert(field.clone(), values);
        }
    }
    Ok(Run {
        name,
        processes: services.texts().map(String::from).collect(),
        owners: services.codes.iter().map(|&it| it as usize).collect(),
        order,
        messages: messages.map(placed).collect(),
        events: texts,
        field_names: fields.keys().cloned().collect(),
        fields,
        positions: each_span().map(|it| it.position).collect(),
        spans: Some(Spans { order: store.options.order, names, starts }),
    })
}

/// A column that stores only these of the store's texts.
fn column(texts: impl Iterator<Item = Text>, store: &Store) -> Column {
    let mut column = Column::default();
    let mut codes = FxHashMap::from_iter([(Column::ABSENT, Column::ABSENT)]);
    for text in texts {
        let code = *codes.entry(text).or_insert_with(|| column.add(store.texts.text(text)));
        column.codes.push(code);
    }
    column
}
