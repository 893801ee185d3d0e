//! The routines of one program. Each is lowered when first needed, and compiled once interpreting
//! it has cost about as much as compiling would: a small model never waits for Cranelift.

use std::sync::{Arc, Mutex, OnceLock};

use super::native::{Compiler, Native};
use crate::analysis;
use crate::code::{LEAST_STATE, Routine};
use crate::lower::{Grain, Task, lower};
use crate::program::{Action, Expr, Labels, Location, Program};

pub type RoutineId = usize;

/// When routines are compiled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tiering {
    /// When they have run often.
    #[default]
    Adaptive,
    /// After their first run.
    Always,
    /// Not at all.
    Never,
}

/// What the scheduler needs of a routine on every call.
pub struct Entry {
    pub native: OnceLock<Native>,
    /// It makes at most this many successors and events.
    pub options: usize,
}

struct Source {
    task: Task,
    code: OnceLock<Routine>,
    /// The routine for the location's remaining options.
    rest: RoutineId,
}

/// What the scheduler knows of a location.
#[derive(Clone, Copy, Default)]
pub struct Spot {
    /// Bit `id % 64` is set if it might accept a rendezvous on channel `id`.
    pub listens: u64,
    pub accept: RoutineId,
    pub in_d_step: bool,
    pub labels: Labels,
    /// Whether it is inside a sequence that has no way out.
    pub trapped: bool,
}

pub struct Routines {
    pub program: Arc<Program>,
    /// The first routine of each location comes first, in the order of `spots`.
    pub entries: Vec<Entry>,
    sources: Vec<Source>,
    /// The locations of all proctypes, end to end.
    pub spots: Vec<Spot>,
    /// By proctype: where its locations start in `spots`.
    pub first_spot: Vec<usize>,
    /// By proctype: the routines that evaluate `provided` and that start an active process.
    pub provided: Vec<Option<RoutineId>>,
    pub activate: Vec<RoutineId>,
    pub initialize: RoutineId,
    pub observe: RoutineId,
    /// Whether the atoms or the claim ask whether anything can move, and about labels.
    pub observes_halts: bool,
    pub observes_labels: bool,
    /// The most words that a routine writes past the length of its source, for one successor.
    pub growth: usize,
    grain: Grain,
    tiering: Tiering,
    compiler: Mutex<OnceLock<Option<Compiler>>>,
}

impl Routines {
    pub fn new(program: Arc<Program>, grain: Grain, tiering: Tiering) -> Self {
        let largest_frame = program.proctypes.iter().map(|it| it.frame.size).max().unwrap_or(0);
        let mut this = Self {
            program: Arc::clone(&program),
            entries: Vec::new(),
            sources: Vec::new(),
            spots: Vec::new(),
            first_spot: Vec::new(),
            provided: Vec::new(),
            activate: Vec::new(),
            initialize: 0,
            observe: 0,
            observes_halts: program.observes(|it| matches!(it, Expr::Timeout | Expr::Halted)),
            observes_labels: program
                .observes(|it| matches!(it, Expr::NonProgress | Expr::Accepting)),
            growth: (largest_frame + LEAST_STATE) as usize / 8 + 2,
            grain,
            tiering,
            compiler: Mutex::default(),
        };
        let mut later = Vec::new();
        for (proctype, source) in program.proctypes.iter().enumerate() {
            this.first_spot.push(this.spots.len());
            let trapped = analysis::traps(&program, source);
            for (location, here) in source.locations.iter().enumerate() {
                let mut steps = segments(&program, here)
                    .map(|options| (options.len(), Task::Step { proctype, location, options }));
                let id = this.add(steps.next().expect("a location has an option"));
                let accept = (here.options.len(), Task::Accept { proctype, location });
                later.push((id, steps.collect::<Vec<_>>(), accept));
                this.spots.push(Spot {
                    listens: listens(&program, here),
                    accept: 0,
                    in_d_step: here.in_d_step,
                    labels: here.labels,
                    trapped: trapped[location],
                });
            }
        }
        for (spot, steps, accept) in later {
            steps.into_iter().fold(spot, |previous, step| {
                this.sources[previous].rest = this.add(step);
                this.sources[previous].rest
            });
            if this.spots[spot].listens != 0 {
                this.spots[spot].accept = this.add(accept);
            }
        }
        for (id, proctype) in program.proctypes.iter().enumerate() {
            let provided =
                proctype.provided.and_then(|command| match &program.commands[command].action {
                    Action::Condition(condition) => {
                        Some(this.add((1, Task::Evaluate(condition.clone(), command))))
                    }
                    _ => None,
                });
            let activate = this.add((1, Task::Activate(id)));
            this.provided.push(provided);
            this.activate.push(activate);
        }
        this.observe = this.add((1, Task::Observe));
        this.initialize = this.add((1, Task::Initialize));
        this
    }

    fn add(&mut self, (options, task): (usize, Task)) -> RoutineId {
        self.entries.push(Entry { native: OnceLock::new(), options });
        self.sources.push(Source { task, code: OnceLock::new(), rest: 0 });
        self.entries.len() - 1
    }

    pub fn code(&self, id: RoutineId) -> &Routine {
        self.sources[id]
            .code
            .get_or_init(|| lower(&self.program, &self.sources[id].task, self.grain))
    }

    /// The routine that goes on where `id` returned [`crate::protocol::status::MORE`].
    pub fn rest(&self, id: RoutineId) -> RoutineId {
        self.sources[id].rest
    }

    /// The number of interpreted operations after which `id` is worth compiling.
    pub fn break_even(&self, id: RoutineId) -> usize {
        // Compiling is more than linear in size, and only huge initializers get this big.
        const TOO_BIG: usize = 200_000;
        let size = self.code(id).size();
        match self.tiering {
            Tiering::Always if size < TOO_BIG => 0,
            Tiering::Adaptive if size < TOO_BIG => 10_000 + 150 * size,
            _ => usize::MAX,
        }
    }

    /// Compiles these routines, unless another thread is compiling. Where no machine code can be
    /// made, they stay interpreted.
    pub fn compile(&self, mut ids: Vec<RoutineId>) {
        let Ok(mut compiler) = self.compiler.try_lock() else { return };
        compiler.get_or_init(Compiler::new);
        let Some(Some(compiler)) = compiler.get_mut() else { return };
        ids.retain(|&id| self.entries[id].native.get().is_none());
        let code: Vec<_> = ids.iter().map(|&id| self.code(id)).collect();
        for (id, native) in ids.into_iter().zip(compiler.compile(&code).unwrap_or_default()) {
            self.entries[id].native.get_or_init(|| native);
        }
    }
}

/// Splits a location's options after each that may offer a rendezvous, since what the later ones
/// do can depend on whether anyone accepts.
fn segments(
    program: &Program,
    location: &Location,
) -> impl Iterator<Item = std::ops::Range<usize>> {
    let offers = |option: &crate::program::Choice| {
        option.commands.iter().any(|&id| program.may_offer(&program.commands[id]))
    };
    location.options.split_inclusive(offers).scan(0, |start, options| {
        *start += options.len();
        Some(*start - options.len()..*start)
    })
}

fn listens(program: &Program, location: &Location) -> u64 {
    let commands = location.commands().map(|id| &program.commands[id]);
    let channels =
        commands.filter(|it| program.may_accept(it)).filter_map(|it| it.action.channel());
    channels.fold(0, |bits, channel| {
        bits | program.known_channel(channel).id.map_or(!0, |id| 1 << (id % 64))
    })
}
