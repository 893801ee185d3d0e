//! What carries over from one run to the next. `docs/checkpoints.md` describes the format.

use serde::{Deserialize, Serialize};

use crate::cnf::{Answer, Clauses, Cnf, Lit};
use crate::paths::Path;
use crate::strategy::Strategy;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub enum Saved {
    Open { paths: Vec<Path>, lemmas: Clauses, strategy: Strategy },
    Decided(Answer),
}

/// Why a saved search cannot be resumed.
#[derive(Debug, PartialEq, Eq)]
pub enum Unreadable {
    /// It is in this other version of the format.
    Version(u32),
    /// It makes no sense for this formula.
    Damaged,
}

impl std::fmt::Display for Unreadable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Version(version) => {
                write!(
                    f,
                    "its search is in version {version}, and this everyrun reads version {VERSION}"
                )
            }
            Self::Damaged => f.write_str("its search is damaged"),
        }
    }
}

impl Saved {
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(&(VERSION, self)).expect("plain data can be encoded")
    }

    pub fn decode(bytes: &[u8], cnf: &Cnf) -> Result<Self, Unreadable> {
        match postcard::take_from_bytes(bytes).map_err(|_| Unreadable::Damaged)? {
            (VERSION, rest) => postcard::from_bytes(rest)
                .ok()
                .filter(|it: &Self| it.fits(cnf))
                .ok_or(Unreadable::Damaged),
            (other, _) => Err(Unreadable::Version(other)),
        }
    }

    fn fits(&self, cnf: &Cnf) -> bool {
        let is_known = |lit: &Lit| (1..=cnf.variables()).contains(&(lit.unsigned_abs() as usize));
        match self {
            Self::Open { paths, lemmas, .. } => {
                !paths.is_empty()
                    && paths.iter().flatten().all(is_known)
                    && lemmas.0.last().is_none_or(|&lit| lit == 0)
                    && lemmas.iter().flatten().all(is_known)
            }
            Self::Decided(Answer::Satisfiable(model)) => cnf.is_satisfied_by(model),
            Self::Decided(Answer::Unsatisfiable) => true,
        }
    }
}
