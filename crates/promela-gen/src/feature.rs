//! The parts of the language that a seed switches on or off.

use fastrand::Rng;

/// Declares each feature once, with the percentage of seeds that enable it.
macro_rules! features {
    ($($name:ident = $percent:literal,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Feature { $($name,)* }

        const PERCENTAGES: &[(Feature, u8)] = &[$((Feature::$name, $percent),)*];
    };
}

features! {
    // Data.
    WideTypes = 35,
    Arithmetic = 35,
    Arrays = 30,
    Records = 25,
    Mtypes = 25,
    Hidden = 10,
    LateDeclarations = 15,
    // Channels.
    Buffered = 50,
    Rendezvous = 35,
    SortedSend = 30,
    RandomReceive = 35,
    CopyingReceive = 25,
    Polls = 40,
    Eval = 40,
    LocalChannels = 25,
    ChannelValues = 25,
    Exclusive = 10,
    // Control flow.
    Loops = 50,
    Else = 55,
    Goto = 25,
    EndLabels = 35,
    Atomic = 40,
    DStep = 25,
    Unless = 25,
    Timeout = 15,
    For = 15,
    Select = 15,
    Assertions = 40,
    Printing = 10,
    Faults = 4,
    // Processes.
    Run = 30,
    Provided = 8,
    Priorities = 8,
    RemoteReferences = 15,
    ProcessNumbers = 20,
    Last = 6,
    Enabled = 6,
    // Notation.
    Inlines = 20,
    Macros = 15,
    OmittedSemicolons = 15,
}

/// Pairs that SPIN refuses to see in one model. The first, which is the rarer, stays.
const CONFLICTS: &[(Feature, Feature)] = &[
    (Feature::Priorities, Feature::Rendezvous),
    (Feature::Enabled, Feature::Rendezvous),
    (Feature::Exclusive, Feature::Else),
];

/// A random subset of the features.
pub(crate) fn swarm(rng: &mut Rng) -> Vec<Feature> {
    let drawn = PERCENTAGES.iter().filter(|(_, percent)| rng.u8(..100) < *percent);
    let mut features: Vec<_> = drawn.map(|&(feature, _)| feature).collect();
    for (kept, dropped) in CONFLICTS {
        if features.contains(kept) {
            features.retain(|feature| feature != dropped);
        }
    }
    features
}
