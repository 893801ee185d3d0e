//! Events as a monitor's formulas see them.

use super::{Event, Site, Who};

/// The program's own events have their values as arguments. The others have the task, and then the
/// lock, condition, channel or child. Every value is also a field.
pub(super) fn translate(who: &Who, event: Event, site: Site) -> everyrun_monitor::Event {
    let mut translated = everyrun_monitor::Event::new(event.name())
        .field("task", &*who.id)
        .field("name", &*who.name)
        .field("location", site.to_string());
    let is_own = matches!(event, Event::Own { .. });
    if !is_own {
        translated = translated.arg(&*who.id);
    }
    for (at, (name, value)) in event.fields(|child| child.id.clone()).into_iter().enumerate() {
        if is_own || at == 0 {
            translated = translated.arg(&value);
        }
        translated = translated.field(name, value);
    }
    translated
}
