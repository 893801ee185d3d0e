//! CSV, with a header or as rows of `name,arg,…`.

use csv_core::{ReadRecordResult, ReaderBuilder};
use everyrun_events::line::quoted;
use everyrun_online::Step;

use crate::options::slot;
use crate::record::{Builder, Flaw, Line};

/// Of a row with quotes.
const MOST_QUOTED: usize = 1 << 20;
const NO_HEADER: &str = "the first line must be the header; for rows of `name,arg,…` use --format events-csv, and for text, --regex";

pub struct Csv {
    delimiter: u8,
    /// A row with quotes may span lines. This is the beginning of one.
    unfinished: String,
    quoting: csv_core::Reader,
    columns: Columns,
    /// Whether a new file has begun, whose first row may be a header again.
    may_have_header: bool,
}

enum Columns {
    /// The header is still to come.
    Unknown,
    /// For each column, its slots.
    Named { slots: Vec<Vec<usize>>, has_roles: bool },
    /// With the place of the time, if there is one.
    Positional(Option<End>),
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    First,
    Last,
}

impl Csv {
    /// The delimiter is the commonest of comma, semicolon and tab in a header, or else the first.
    pub fn new(first_line: &str, has_header: bool, builder: &Builder) -> Result<Self, Flaw> {
        let delimiters = || {
            first_line.split('"').step_by(2).flat_map(str::bytes).filter(|it| b"\t;,".contains(it))
        };
        let commonest = || {
            b"\t;,"
                .iter()
                .copied()
                .max_by_key(|&it| delimiters().filter(|&byte| byte == it).count())
        };
        let delimiter = if has_header { commonest() } else { delimiters().next() }.unwrap_or(b',');
        let columns = match &*builder.layout.paths[slot::TIME] {
            _ if has_header => Columns::Unknown,
            "time" => Columns::Positional(None),
            "first" => Columns::Positional(Some(End::First)),
            "last" => Columns::Positional(Some(End::Last)),
            other => {
                let flaw = Flaw::new(
                    format!("these rows have no column named `{other}`"),
                    "write --field time=first or --field time=last",
                );
                return Err(Flaw { is_fatal: true, ..flaw });
            }
        };
        Ok(Self {
            delimiter,
            unfinished: String::new(),
            quoting: ReaderBuilder::new().delimiter(delimiter).build(),
            columns,
            may_have_header: false,
        })
    }

    pub fn allow_header(&mut self) {
        self.may_have_header = matches!(self.columns, Columns::Named { .. });
    }

    /// Whether the lines so far end inside quotes.
    pub fn is_in_quotes(&self) -> bool {
        !self.unfinished.is_empty()
    }

    #[inline]
    pub fn read(
        &mut self,
        line: &str,
        builder: &mut Builder,
        step: &mut Step,
    ) -> Result<Line, Flaw> {
        if self.is_in_quotes() || self.may_have_header || line.bytes().any(|it| it == b'"') {
            return self.read_quoted(line, builder, step);
        }
        let (delimiter, mut rest) = (self.delimiter, Some(line));
        let cells = std::iter::from_fn(|| {
            let text = rest?;
            let end = text.bytes().position(|it| it == delimiter);
            rest = end.map(|it| &text[it + 1..]);
            Some(trimmed(&text[..end.unwrap_or(text.len())]))
        });
        self.columns.read(cells, builder, step)
    }

    fn read_quoted(
        &mut self,
        line: &str,
        builder: &mut Builder,
        step: &mut Step,
    ) -> Result<Line, Flaw> {
        let may_end = !self.is_in_quotes() || line.contains('"');
        // A quote after a space would be no quote to the parser.
        let (outside, delimiter) = (usize::from(self.is_in_quotes()), char::from(self.delimiter));
        for (index, piece) in line.split('"').enumerate() {
            let tight = Some(piece.trim_end_matches(' '))
                .filter(|it| index % 2 == outside && it.ends_with(delimiter));
            self.unfinished.extend([if index == 0 { "" } else { "\"" }, tight.unwrap_or(piece)]);
        }
        self.unfinished.push('\n');
        if self.unfinished.len() > MOST_QUOTED {
            self.unfinished.clear();
            return Err(Flaw {
                is_fatal: true,
                ..Flaw::new("a quote is not closed within 1 MiB", "close it, or double it")
            });
        } else if !may_end {
            return Ok(Line::Other);
        }
        let (mut bytes, mut ends) =
            (vec![0; self.unfinished.len()], vec![0; self.unfinished.len() + 1]);
        self.quoting.reset();
        let (ReadRecordResult::Record, _, _, count) =
            self.quoting.read_record(self.unfinished.as_bytes(), &mut bytes, &mut ends)
        else {
            return Ok(Line::Other);
        };
        self.unfinished.clear();
        let text = String::from_utf8_lossy(&bytes);
        let cells: Vec<_> = (0..count)
            .map(|at| trimmed(&text[at.checked_sub(1).map_or(0, |it| ends[it])..ends[at]]))
            .collect();
        if std::mem::take(&mut self.may_have_header)
            && let Ok(header) = self.columns.read_header(&cells, builder)
        {
            return Ok(header);
        }
        self.columns.read(cells.into_iter(), builder, step)
    }
}

#[inline]
fn trimmed(cell: &str) -> &str {
    match cell.as_bytes() {
        [first, .., last] | [first @ last]
            if first.is_ascii_graphic() && last.is_ascii_graphic() =>
        {
            cell
        }
        _ => cell.trim(),
    }
}

impl Columns {
    #[inline]
    fn read<'a>(
        &mut self,
        mut cells: impl Iterator<Item = &'a str>,
        builder: &mut Builder,
        step: &mut Step,
    ) -> Result<Line, Flaw> {
        match self {
            Self::Unknown => self
                .read_header(&cells.collect::<Vec<_>>(), builder)
                .map_err(|flaw| Flaw { is_fatal: true, ..flaw }),
            Self::Named { slots, has_roles } => {
                let (event, mut count, mut filled) = (Builder::begin(step), 0, 0);
                for cell in cells {
                    if !cell.is_empty() {
                        slots
                            .get(count)
                            .into_iter()
                            .flatten()
                            .for_each(|&slot| builder.set(event, slot, cell));
                        filled = count + 1;
                    }
                    count += 1;
                }
                match filled {
                    0 if *has_roles => Ok(Line::Other),
                    _ if count >= slots.len() && filled <= slots.len() => Ok(Line::Step),
                    _ => Err(Flaw::new(
                        format!("this row has {count} cells, and the header {}", slots.len()),
                        NO_HEADER,
                    )),
                }
            }
            Self::Positional(time) => {
                let event = Builder::begin(step);
                let first = cells.next().unwrap_or_default();
                let name = if *time == Some(End::First) {
                    cells.next().unwrap_or_default()
                } else {
                    first
                };
                // Spreadsheets pad short rows with empty cells.
                let (mut last, mut padding) = (None, 0);
                for cell in cells {
                    if cell.is_empty() {
                        padding += 1;
                    } else {
                        event.args.extend(last.replace(cell).map(Into::into));
                        (0..std::mem::take(&mut padding)).for_each(|_| event.args.push("".into()));
                    }
                }
                match (*time, last) {
                    (_, None) if first.is_empty() && name.is_empty() => return Ok(Line::Other),
                    _ if name.is_empty() => {
                        return Err(Flaw::new(
                            "this row has no name",
                            "write each as `name,arg,…`",
                        ));
                    }
                    (Some(End::Last), Some(last)) => builder.set_all(event, slot::TIME, last),
                    (_, Some(last)) => event.args.push(last.into()),
                    (_, None) => {}
                }
                if *time == Some(End::First) {
                    builder.set_all(event, slot::TIME, first);
                }
                builder.set_all(event, slot::EVENT, name);
                Ok(Line::Step)
            }
        }
    }

    fn read_header(&mut self, names: &[&str], builder: &mut Builder) -> Result<Line, Flaw> {
        let names = &names[..names.iter().rposition(|it| !it.is_empty()).map_or(0, |it| it + 1)];
        if names.is_empty() || names[0].starts_with("sep=") {
            return Ok(Line::Other);
        }
        let mut slots = vec![Vec::new(); names.len()];
        for (slot, path) in builder.layout.paths.iter().enumerate() {
            let is_exact = names.contains(&&**path);
            let mut columns = (0..names.len()).filter(|&it| {
                names[it] == path || !is_exact && names[it].eq_ignore_ascii_case(path)
            });
            let Some(column) = columns.next() else { continue };
            if columns.next().is_some() {
                return Err(Flaw::new(
                    format!("two columns are named {}", quoted(path)),
                    "rename one",
                ));
            }
            slots[column].push(slot);
            builder.is_seen[slot] = true;
        }
        if slots.iter().flatten().all(|&it| it == slot::TIME) {
            return Err(Flaw::new(
                "no column is named `event`, or as a field that the formulas read",
                NO_HEADER,
            ));
        }
        *self = Self::Named {
            slots,
            has_roles: builder.is_seen[slot::EVENT] || builder.is_seen[slot::TIME],
        };
        Ok(Line::Other)
    }
}
