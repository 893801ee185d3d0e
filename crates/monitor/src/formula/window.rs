//! Bounds on temporal operators.

use std::time::Duration;

use everyrun_logic::{Binary, Bound, Unary, Unit};

use super::{Formula, binary, unary};
use crate::clock::nanoseconds;

/// How far a step is from the present: a `u64` counts steps, and a [`Duration`] reads the clock.
/// One formula cannot have both.
pub trait Distance {
    #[doc(hidden)]
    fn measure(self) -> (u64, Unit);
}

impl Distance for u64 {
    fn measure(self) -> (u64, Unit) {
        (self, Unit::Ticks)
    }
}

impl Distance for Duration {
    fn measure(self) -> (u64, Unit) {
        (nanoseconds(self), Unit::Nanoseconds)
    }
}

/// A range of distances, with both its ends, to which its methods confine their operators.
#[derive(Clone, Copy, Debug)]
pub struct Window(Bound);

/// From the present to this distance.
pub fn within(most: impl Distance) -> Window {
    let (high, unit) = most.measure();
    Window(Bound { low: 0, high: Some(high), unit })
}

/// From one distance to another.
pub fn between<D: Distance>(least: D, most: D) -> Window {
    Window(Bound { low: least.measure().0, ..within(most).0 })
}

/// From this distance on.
pub fn after(least: impl Distance) -> Window {
    let (low, unit) = least.measure();
    Window(Bound { low, high: None, unit })
}

impl Window {
    /// `p` holds at every step so far ahead.
    pub fn always(self, p: impl Into<Formula>) -> Formula {
        unary(Unary::Always(Some(self.0)), p)
    }

    /// `p` holds at some step so far ahead.
    pub fn eventually(self, p: impl Into<Formula>) -> Formula {
        unary(Unary::Eventually(Some(self.0)), p)
    }

    /// `p` held at every step so far back.
    pub fn historically(self, p: impl Into<Formula>) -> Formula {
        unary(Unary::Historically(Some(self.0)), p)
    }

    /// `p` held at some step so far back.
    pub fn once(self, p: impl Into<Formula>) -> Formula {
        unary(Unary::Once(Some(self.0)), p)
    }

    /// `q` holds at some step so far ahead, and `p` at each before that.
    pub fn until(self, p: impl Into<Formula>, q: impl Into<Formula>) -> Formula {
        binary(Binary::Until(Some(self.0)), p, q)
    }

    /// `q` held at some step so far back, and `p` at each after that.
    pub fn since(self, p: impl Into<Formula>, q: impl Into<Formula>) -> Formula {
        binary(Binary::Since(Some(self.0)), p, q)
    }
}
