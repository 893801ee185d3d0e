//! JSON lines.

use everyrun_core::stream::Value;
use everyrun_events::line::{as_text, complaint, elements, pick_any};
use everyrun_online::Step;

use crate::options::slot;
use crate::record::{Builder, Flaw, Line};

const FORM: &str =
    "write one whole object to a line; `jq -c '.[]'` does that for a file that is one array";

/// Reads the lines of one chunk, so that it need not allocate for each.
pub struct JsonLines<'a> {
    paths: Vec<&'a str>,
    values: Vec<Option<&'a str>>,
}

impl<'a> JsonLines<'a> {
    pub fn new(paths: &'a [String]) -> Self {
        Self { paths: paths.iter().map(String::as_str).collect(), values: vec![None; paths.len()] }
    }

    #[inline]
    pub fn read(
        &mut self,
        line: &'a str,
        builder: &mut Builder,
        step: &mut Step,
    ) -> Result<Line, Flaw> {
        let flaw = |part: &str, error: serde_json::Error| Flaw {
            column: part.as_ptr().addr() - line.as_ptr().addr() + error.column().saturating_sub(1),
            ..Flaw::new(format!("this is not an event: {}", complaint(&error)), FORM)
        };
        let mut result = Ok(Line::Step);
        let mut read = |object: &'a str| {
            if let Err(error) = self.object(object, builder, step) {
                result = Err(flaw(object, error));
            }
        };
        match line.trim_ascii() {
            array if array.starts_with('[') => {
                elements(array, read).map_err(|error| flaw(array, error))?
            }
            object => read(object),
        }
        result
    }

    #[inline]
    fn object(
        &mut self,
        object: &'a str,
        builder: &mut Builder,
        step: &mut Step,
    ) -> serde_json::Result<()> {
        pick_any(object, &self.paths, &mut self.values)?;
        let event = Builder::begin(step);
        for (slot, json) in self.values.iter().enumerate() {
            match (slot, *json) {
                (_, None) => {}
                (slot::TIME, Some(json)) => builder.set_time(&as_text(json)),
                (slot::ARGS, Some(json)) => {
                    builder.is_seen[slot] = true;
                    match json.as_bytes()[0] {
                        b'[' => elements(json, |it| event.args.push(value(it)))?,
                        b'{' => {}
                        _ => event.args.push(value(json)),
                    }
                }
                (_, Some(json)) => builder.set_value(event, slot, value(json)),
            }
        }
        Ok(())
    }
}

/// An array, an object or `null` is its text.
#[inline]
fn value(json: &str) -> Value {
    let is_exponential = json.starts_with(|it| matches!(it, '-' | '0'..='9'))
        && json.bytes().any(|it| matches!(it, b'e' | b'E'));
    let number = is_exponential.then(|| json.parse::<f64>().ok()).flatten();
    number.map_or_else(|| Value::from(&*as_text(json)), Value::from)
}
