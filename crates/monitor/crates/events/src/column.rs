//! One field of every event.

use crate::EventId;

/// Texts, of which each event has at most one. Equal texts are usually stored once, so that a
/// pattern is tried on each only once.
#[derive(Clone, Debug, Default)]
pub struct Column {
    /// The texts, end to end.
    text: String,
    ends: Vec<usize>,
    /// By event: the number of its text, or [`Self::ABSENT`].
    pub codes: Vec<u32>,
}

impl Column {
    /// The code of an event that lacks the field.
    pub const ABSENT: u32 = u32::MAX;

    /// Stores a text and gives its number.
    pub fn add(&mut self, text: &str) -> u32 {
        self.text.push_str(text);
        self.ends.push(self.text.len());
        self.ends.len() as u32 - 1
    }

    /// The text with this number.
    #[inline]
    pub fn text(&self, code: u32) -> &str {
        let start = code.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.text[start..self.ends[code as usize]]
    }

    /// The texts, in the order of their numbers. Some may be equal, and some no event's.
    pub fn texts(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.ends.len() as u32).map(|code| self.text(code))
    }

    /// The text that an event has.
    #[inline]
    pub fn get(&self, event: EventId) -> Option<&str> {
        Some(self.codes[event as usize]).filter(|&code| code != Self::ABSENT).map(|code| self.text(code))
    }
}
