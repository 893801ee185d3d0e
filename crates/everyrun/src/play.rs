//! `everyrun simulate` and `everyrun replay`.

use everyrun_core::{Diagnostic, Failure, FaultKind, Step, Witness};
use everyrun_explicit::Plan;
use everyrun_promela::{Decision, NotEnabled, Options, Promela, Property, Run, SavedRun};
use everyrun_report::{self as report, Story};

use crate::args::{Model, Replay, Simulate};
use crate::watch::Watch;
use crate::{Exit, Result, check, input, output, play_circuit, witnesses};

pub const WITNESS_BYTES: usize = 2 << 30;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Steps,
    Output,
    Json,
}

/// Shows a run as it goes.
struct Player<'a> {
    promela: &'a Promela,
    run: Run<'a>,
    form: Form,
    file: String,
    story: Story,
    steps: usize,
    /// Only for [`Form::Json`].
    witness: Witness,
}

impl<'a> Player<'a> {
    fn new(
        promela: &'a Promela,
        property: Option<&Property>,
        model: &Model,
        json: bool,
        output_only: bool,
    ) -> Self {
        let form = match (json, output_only) {
            (true, _) => Form::Json,
            (_, true) => Form::Output,
            _ => Form::Steps,
        };
        if !json {
            output::notify(&report::warnings(promela.warnings()));
        }
        let (story, witness) = (Story::new(&model.file()), Witness::default());
        Self {
            promela,
            run: promela.run(property),
            form,
            file: model.file(),
            story,
            steps: 0,
            witness,
        }
    }

    /// Takes a step. Returns whether anyone still reads.
    fn take(&mut self, decision: Decision) -> Result<bool, Diagnostic> {
        let step = self.run.take(decision).map_err(|NotEnabled| {
            let (pid, number) = (decision.actor.pid, self.steps + 1);
            Diagnostic::new(format!(
                "the witness does not fit this model: process {pid} cannot take step {number}"
            ))
            .with_help("if the model has changed, run `everyrun check` again")
        })?;
        self.show(step)
    }

    fn begin_loop(&mut self) -> Result<bool, Diagnostic> {
        self.witness.loop_start = Some(self.steps);
        if self.form == Form::Steps {
            output::print(&self.story.loop_marker())?;
        }
        let idle = self.run.begin_loop();
        self.show(idle)
    }

    fn show(&mut self, step: Option<Step>) -> Result<bool, Diagnostic> {
        let Some(step) = step else { return Ok(true) };
        self.steps += 1;
        match self.form {
            Form::Steps => return output::print(&self.story.step(self.steps, &step)),
            Form::Output => return output::print_raw(&step.output),
            Form::Json => self.witness.steps.push(step),
        }
        Ok(true)
    }

    /// Says how the run ends: with a failure, or else as `otherwise` has it.
    fn finish(mut self, failure: Option<(&str, Failure)>, otherwise: &str) -> Result<Exit> {
        let (property, failure) = failure.unzip();
        let ending = match property.zip(failure.as_ref()) {
            Some((property, failure)) => {
                format!("\n{}", report::failure(property, failure, &self.file))
            }
            None => {
                format!("\nAfter {}, {otherwise}.\n", report::counted(self.steps as u64, "step"))
            }
        };
        self.witness.failure = failure;
        match self.form {
            Form::Steps => _ = output::print(&ending)?,
            Form::Output if property.is_some() || !self.run.choices().is_empty() => {
                output::notify(&ending)
            }
            Form::Output => {}
            Form::Json => {
                _ = output::print_raw(&report::json::run(
                    property,
                    &self.witness,
                    self.promela.warnings(),
                ))?
            }
        }
        Ok(if property.is_some() { Exit::Violated } else { Exit::Success })
    }

    /// Asks the user which step to take. `None` means none.
    fn ask(&mut self, choices: &[Decision]) -> Option<Decision> {
        let steps = choices.iter().filter_map(|&choice| self.run.preview(choice).ok());
        let menu: String =
            steps.zip(1..).map(|(step, number)| self.story.step(number, &step)).collect();
        output::notify(&format!("\nThese steps can be taken:\n{menu}"));
        loop {
            output::notify(&format!("Which, from 1 to {}, or q to stop? ", choices.len()));
            let line = std::io::stdin().lines().next()?.ok().filter(|line| line.trim() != "q")?;
            let index = line.trim().parse::<usize>().ok().and_then(|number| number.checked_sub(1));
            if let Some(&choice) = index.and_then(|index| choices.get(index)) {
                return Some(choice);
            }
        }
    }
}

/// The one that was given, or else a new one, which the user is told.
pub fn seed(args: &Simulate) -> u64 {
    let seed = args.seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
    if args.seed.is_none() && !args.interactive && !args.output_only {
        output::notify(&format!("To see this run again, add --seed {seed}\n"));
    }
    seed
}

pub fn simulate(args: &Simulate, json: bool, watch: &Watch) -> Result<Exit> {
    if let Some(design) = args.model.design()? {
        return play_circuit::simulate(&design, args, json, watch);
    } else if let Some(model) = args.model.smv()? {
        return play_circuit::simulate(&model, args, json, watch);
    }
    let promela = args.model.load(Options::default())?;
    args.witness
        .iter()
        .try_for_each(|path| witnesses::check_destination(path, &args.model.path))?;
    let mut player = Player::new(&promela, None, &args.model, json, args.output_only);
    let mut random = fastrand::Rng::with_seed(seed(args));
    let limit = args.steps.unwrap_or(if args.output_only { 10_000_000 } else { 10_000 });
    let (failure, ending) = loop {
        let (failure, choices) = (player.run.failures().into_iter().next(), player.run.choices());
        let choice = match choices[..] {
            _ if failure.is_some() => break (failure, ""),
            [] => break (None, "every process has finished or is at an `end` label"),
            _ if player.steps >= limit => break (None, "the run is cut off; --steps allows more"),
            _ if watch.budget.check().is_err() => break (None, "time or memory has run out"),
            [_, _, ..] if args.interactive => player.ask(&choices),
            _ => Some(choices[random.u32(..choices.len() as u32) as usize]),
        };
        if choice.map(|choice| player.take(choice)).transpose()? != Some(true) {
            break (None, "the run is stopped");
        }
    };
    let property = failure.as_ref().map(|(kind, _)| kind.property().to_owned());
    args.witness.iter().try_for_each(|path| {
        witnesses::save(path, &SavedRun { property: property.clone(), ..player.run.saved() })
    })?;
    player.finish(failure.map(named), ending)
}

pub fn replay(args: &Replay, json: bool, watch: &Watch) -> Result<Exit> {
    if let Some(design) = args.model.design()? {
        return play_circuit::replay(&design, args, json);
    } else if let Some(model) = args.model.smv()? {
        return play_circuit::replay(&model, args, json);
    } else if args.vcd.is_some() {
        return Err(Diagnostic::new("only a circuit has a waveform")
            .with_help("leave --vcd out")
            .into());
    }
    let saved =
        SavedRun::from_json(&input::read(&args.witness, WITNESS_BYTES)?).map_err(|error| {
            Diagnostic {
                message: format!("{}: {}", args.witness.display(), error.message),
                ..error
            }
        })?;
    let promela = args.model.load(saved.options.clone())?;
    let property = promela.properties().iter().find(|it| Some(&it.name) == saved.property.as_ref());
    // The error may be in one of a property's conditions.
    let observed = property.or_else(|| {
        promela.properties().iter().find(|it| Some(&it.name) == saved.observer.as_ref())
    });
    let mut player = Player::new(&promela, observed, &args.model, json, args.output_only);
    for index in 0..=saved.steps.len() {
        let is_read = saved.loop_start != Some(index) || player.begin_loop()?;
        let is_read = is_read && saved.steps.get(index).map_or(Ok(true), |&it| player.take(it))?;
        if !is_read || watch.budget.check().is_err() {
            return player.finish(None, "the replay is cut short").map(|_| Exit::Unknown);
        }
    }
    player.witness.starved = player.run.starved();
    let failure = match property {
        None => player.run.failure_like(&saved).map(named),
        Some(property) => {
            let value = Plan::linear_part(&property.formula)
                .and_then(|(_, body)| player.run.satisfies(&body));
            let fails = !saved.holds && value != Some(true);
            fails.then(|| {
                (
                    property.name.as_str(),
                    check::promela::failure(
                        &promela,
                        property,
                        &mut player.run,
                        saved.loop_start.is_some(),
                    ),
                )
            })
        }
    };
    player.finish(failure, "the saved run ends, and nothing fails there")
}

fn named((kind, failure): (FaultKind, Failure)) -> (&'static str, Failure) {
    (kind.property(), failure)
}
