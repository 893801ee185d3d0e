//! Saved runs. They name variables and values, so they do not depend on the encoding.

use std::collections::BTreeMap;

use everyrun_circuit::{Lit, Simulator, Trace};
use everyrun_core::Diagnostic;
use everyrun_runs::frames;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::Model;
use crate::export::Stored;

const FORMAT: &str = "everyrun-smv-witness";
const VERSION: u32 = 1;

/// Values by the names of their variables.
type Values = BTreeMap<String, String>;

#[derive(Serialize, Deserialize)]
struct Saved {
    format: String,
    version: u32,
    properties: Vec<String>,
    loop_start: Option<usize>,
    /// The first has every variable, and each other those that changed.
    frames: Vec<Values>,
    /// The next values that the last frame chooses. An error or an invariant may depend on them.
    #[serde(default, skip_serializing_if = "Values::is_empty")]
    next: Values,
}

fn code(frame: &Simulator, bits: &[Lit]) -> Vec<bool> {
    bits.iter().map(|&bit| frame.value(bit)).collect()
}

impl Model {
    /// `trace` as JSON, with the claim that it violates `properties`.
    pub fn witness(&self, trace: &Trace, properties: &[&str]) -> String {
        let mut saved = Saved {
            format: FORMAT.into(),
            version: VERSION,
            properties: properties.iter().map(|&it| it.into()).collect(),
            loop_start: trace.loop_start,
            frames: Vec::new(),
            next: Values::new(),
        };
        let mut before = vec![None; self.variables.len()];
        frames(&self.circuit, trace, |number, frame| {
            let changes =
                self.variables.iter().zip(&mut before).filter_map(|(variable, before)| {
                    let now = code(frame, &variable.code);
                    let is_new = before.replace(now.clone()).as_ref() != Some(&now);
                    is_new.then(|| (variable.name.clone(), variable.domain.spell(&now)))
                });
            saved.frames.push(changes.collect());
            if number + 1 == trace.inputs.len() {
                let chosen = self.variables.iter().filter(|it| !it.choice.is_empty());
                let values = chosen.map(|it| (it, it.domain.spell(&code(frame, &it.choice))));
                // A last frame need not choose anything valid.
                let valid = values.filter(|(it, value)| it.domain.parse(value).is_some());
                saved.next = valid.map(|(it, value)| (it.name.clone(), value)).collect();
            }
        });
        serde_json::to_string_pretty(&saved).expect("the keys are strings") + "\n"
    }

    /// The run in a witness, and the properties that it claims to violate. The run is checked to be one of
    /// this model, and the claims are not.
    pub fn read_witness(&self, file: &str, text: &str) -> Result<(Trace, Vec<String>), Diagnostic> {
        let help = "save one with `everyrun check --witness FILE`";
        let saved: Saved =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|why| {
                Diagnostic::new(format!("{file} is not the witness of an SMV model: {why}"))
                    .with_help(help)
            })?;
        if (saved.format.as_str(), saved.version) != (FORMAT, VERSION) {
            let message = format!("{file} is not version {VERSION} of the format `{FORMAT}`");
            return Err(Diagnostic::new(message).with_help(help));
        }
        let trace = self.retrace(&saved).map_err(|why| {
            Diagnostic::new(format!("{file} does not fit this model: {why}"))
                .with_help("if the model has changed, run `everyrun check` again")
        })?;
        Ok((trace, saved.properties))
    }

    fn retrace(&self, saved: &Saved) -> Result<Trace, String> {
        let first = saved.frames.first().ok_or("it has no frame")?;
        if let Some(missing) = self.variables.iter().find(|it| !first.contains_key(&it.name)) {
            return Err(format!("frame 0 has no value for `{}`", missing.name));
        }
        let variables: FxHashMap<_, _> = self.variables.iter().map(|it| (&it.name, it)).collect();
        // By node, what the witness says of each leaf in the frame at hand.
        let mut leaves = vec![false; self.circuit.aig.size()];
        let set = |leaves: &mut [bool], values: &Values, bits: fn(&Stored) -> &[Lit]| {
            values.iter().try_for_each(|(name, value)| {
                let variable =
                    variables.get(name).ok_or_else(|| format!("there is no `{name}`"))?;
                let code = variable.domain.parse(value);
                let code = code.ok_or_else(|| format!("`{name}` cannot be `{value}`"))?;
                bits(variable).iter().zip(code).for_each(|(leaf, bit)| leaves[leaf.node()] = bit);
                Ok::<_, String>(())
            })
        };
        set(&mut leaves, first, |it| &it.choice)?;
        let (mut trace, mut states) = (Trace::default(), Vec::<Vec<_>>::new());
        for (values, next) in saved.frames.iter().zip(saved.frames[1..].iter().chain([&saved.next]))
        {
            set(&mut leaves, values, |it| &it.leaves)?;
            set(&mut leaves, next, |it| &it.choice)?;
            states.push(self.circuit.latches.iter().map(|it| leaves[it.lit.node()]).collect());
            trace.inputs.push(self.circuit.inputs.iter().map(|it| leaves[it.node()]).collect());
        }
        (trace.start, trace.loop_start) = (states[0].clone(), saved.loop_start);
        if let Some(start) = saved.loop_start {
            states.push(states.get(start).ok_or("its loop starts after its end")?.clone());
        }
        let mut strays = None;
        let played = trace.play(&self.circuit, |number, frame| {
            let next = frame.next_state().iter().map(|&word| word != 0);
            let differs = states.get(number + 1).is_some_and(|it| !next.eq(it.iter().copied()));
            strays = strays.or(differs.then_some(number));
        });
        match (strays, played) {
            (Some(frame), _) => Err(format!("the assignments lead elsewhere from frame {frame}")),
            (_, Err(frame)) => Err(format!("frame {frame}, or the step from it, is not allowed")),
            _ => Ok(trace),
        }
    }
}
