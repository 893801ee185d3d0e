//! The times of steps, which must not run backwards.

use std::time::Duration;

use everyrun_online::{TICK, Time, Timing};
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};

use crate::record::Flaw;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    time: Time,
    is_date: bool,
}

/// A number, exact to nine decimals; or a date, a time of day or both, in UTC unless it says.
#[inline]
pub fn read_time(text: &str) -> Option<Reading> {
    let whole = text.parse::<i64>().ok().map(|it| Time::from(it) * TICK);
    let number = whole.or_else(|| decimal(text)).map(|time| Reading { time, is_date: false });
    number.or_else(|| date(text).map(|it| Reading { time: it.as_nanosecond(), is_date: true }))
}

fn decimal(text: &str) -> Option<Time> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits: Time = [whole, fraction].concat().parse().ok()?;
    let shift =
        exponent.parse::<i32>().ok()?.checked_add(9 - i32::try_from(fraction.len()).ok()?)?;
    let scale = Time::checked_pow(10, shift.unsigned_abs())?;
    // Rounding undoes the noise of binary fractions, as in 0.30000000000000004.
    let time = if shift < 0 {
        digits.checked_add(scale / 2)?.div_euclid(scale)
    } else {
        digits.checked_mul(scale)?
    };
    (time.unsigned_abs() < 1 << 100).then_some(time)
}

fn date(text: &str) -> Option<Timestamp> {
    let of_day = || text.parse::<civil::Time>().ok().map(|it| Date::ZERO.to_datetime(it));
    let local = || TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok().or_else(of_day)?).ok();
    text.parse().ok().or_else(local)
}

#[derive(Default)]
pub struct Clock {
    /// The reading of the latest step that was taken. All are of one kind.
    latest: Option<Option<Reading>>,
}

impl Clock {
    /// The time of the next step, unless it cannot follow those before.
    #[inline]
    pub fn take(&mut self, reading: Option<Result<Reading, String>>) -> Result<Time, Flaw> {
        let reading = reading.transpose().map_err(|message| {
            Flaw::new(message, "write a number, or a date such as 2025-03-01T12:00:00.5Z")
        })?;
        let same_kind = "give every event a time, all numbers or all dates";
        match (self.latest.unwrap_or(reading), reading) {
            (Some(a), Some(b)) if a.is_date != b.is_date => {
                Err(Flaw::new("this time is not of the same kind as the first", same_kind))
            }
            (Some(a), Some(b)) if a.time > b.time => {
                Err(Flaw::new("time runs backwards here", "sort the events by time"))
            }
            (Some(_), None) => {
                Err(Flaw::new("this event has no time, though the first has", same_kind))
            }
            (None, Some(_)) => {
                Err(Flaw::new("this event has a time, though the first has none", same_kind))
            }
            _ => Ok(self.latest.insert(reading).map_or(0, |it| it.time)),
        }
    }

    /// Where time does not matter: whether this reading is before the last.
    #[inline]
    pub fn runs_backwards(&mut self, reading: Option<Result<Reading, String>>) -> bool {
        let Some(Ok(now)) = reading else { return false };
        self.latest
            .replace(Some(now))
            .flatten()
            .is_some_and(|it| it.is_date == now.is_date && it.time > now.time)
    }

    pub fn timing(&self, unit: Option<Duration>) -> Timing {
        match self.latest.flatten() {
            None => Timing::Steps,
            Some(Reading { is_date: true, .. }) => Timing::Dates,
            Some(_) => Timing::Numeric(unit),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_exactly() {
        for (text, time) in [
            ("1700000000123456789", Some(1_700_000_000_123_456_789 * TICK)),
            ("1700000000.000000001", Some(1_700_000_000 * TICK + 1)),
            ("0.30000000000000004", Some(300_000_000)),
            ("-1.5e-3", Some(-1_500_000)),
            ("1970-01-01T01:00:02.5+01:00", Some(2_500_000_000)),
            ("1970-01-01 00:01:00,25", Some(60_250_000_000)),
            ("1e400", None),
            ("01/02/2024", None),
            ("1,5", None),
        ] {
            assert_eq!(read_time(text).map(|it| it.time), time, "{text}");
        }
    }
}
