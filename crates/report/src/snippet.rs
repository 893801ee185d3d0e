//! Messages that quote the user's text.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use everyrun_core::{Diagnostic, Place};

/// Errors, one after another.
pub fn errors(errors: &[Diagnostic]) -> String {
    errors.iter().map(|error| render(Level::ERROR, error, "")).collect()
}

/// Warnings, one after another.
pub fn warnings(warnings: &[Diagnostic]) -> String {
    warnings.iter().map(|warning| render(Level::WARNING, warning, "")).collect()
}

/// `label` goes under the diagnostic's place.
pub fn render(level: Level, diagnostic: &Diagnostic, label: &str) -> String {
    let Diagnostic { message, place, help, notes } = diagnostic;
    let main = Group::with_title(level.primary_title(message))
        .elements(place.iter().map(|place| quote(place, label)));
    let notes = notes
        .iter()
        .map(|note| Level::NOTE.primary_title(&note.message).element(quote(&note.place, "")));
    let help = help.iter().map(|help| Group::with_title(Level::HELP.primary_title(help)));
    let groups: Vec<_> = std::iter::once(main).chain(notes).chain(help).collect();
    Renderer::styled().render(&groups) + "\n\n"
}

fn quote<'a>(place: &'a Place, label: &'a str) -> Snippet<'a, Annotation<'a>> {
    let line = &place.source_line;
    let offset = |column| line.char_indices().nth(column).map_or(line.len(), |(offset, _)| offset);
    let span = offset(place.column - 1)..offset(place.column - 1 + place.width);
    let annotation = AnnotationKind::Primary.span(span).label((!label.is_empty()).then_some(label));
    Snippet::source(line).line_start(place.line).path(&place.file).annotation(annotation)
}
