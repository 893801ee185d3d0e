//! States as engines see them.
//!
//! A state is a canonical string of 64-bit words, of any length: two states are the same exactly
//! when their words are. The low half of the first word holds the number of words, so states can
//! lie end to end and generated code can write them in place.

/// The length of the state that starts with `first`.
#[inline]
pub fn state_words(first: u64) -> usize {
    first as u32 as usize
}

/// States laid end to end.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct StateList {
    /// Initialised beyond `used`, so that a writer can be lent the rest.
    words: Vec<u64>,
    used: usize,
}

impl StateList {
    /// The words of all states.
    #[inline]
    pub fn words(&self) -> &[u64] {
        &self.words[..self.used]
    }

    /// The words of all states. Their lengths must stay as they are.
    #[inline]
    pub fn words_mut(&mut self) -> &mut [u64] {
        &mut self.words[..self.used]
    }

    /// The position at which the next state will start.
    #[inline]
    pub fn end(&self) -> usize {
        self.used
    }

    /// Whether there is no state.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.used == 0
    }

    /// The state that starts at `position`.
    #[inline]
    pub fn at(&self, position: usize) -> &[u64] {
        &self.words[position..position + state_words(self.words[position])]
    }

    /// Each state from `position` on, with its position.
    #[inline]
    pub fn positions_from(&self, mut position: usize) -> impl Iterator<Item = (usize, &[u64])> {
        std::iter::from_fn(move || {
            let start = position;
            let state = (start < self.used).then(|| self.at(start))?;
            position += state.len();
            Some((start, state))
        })
    }

    /// Lets `change` at each state from `position` on. Their lengths must stay as they are.
    #[inline]
    pub fn each_mut(&mut self, mut position: usize, mut change: impl FnMut(&mut [u64])) {
        while position < self.used {
            let end = position + state_words(self.words[position]);
            change(&mut self.words[position..end]);
            position = end;
        }
    }

    /// Each state in turn.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &[u64]> {
        self.positions_from(0).map(|(_, state)| state)
    }

    /// Appends a state.
    #[inline]
    pub fn push(&mut self, state: &[u64]) {
        debug_assert_eq!(state_words(state[0]), state.len());
        self.spare(state.len())[..state.len()].copy_from_slice(state);
        self.used += state.len();
    }

    /// Room for at least `words` more words, which [`Self::advance`] then takes into the list.
    #[inline]
    pub fn spare(&mut self, words: usize) -> &mut [u64] {
        if self.words.len() - self.used < words {
            self.grow(words);
        }
        &mut self.words[self.used..]
    }

    #[cold]
    fn grow(&mut self, words: usize) {
        self.words.resize(self.used + self.used / 4 + words, 0);
    }

    /// Takes in whole states that were written to the start of [`Self::spare`].
    #[inline]
    pub fn advance(&mut self, words: usize) {
        self.used += words;
    }

    /// Drops the states from `position` on.
    #[inline]
    pub fn truncate(&mut self, position: usize) {
        self.used = self.used.min(position);
    }

    /// Drops every state.
    #[inline]
    pub fn clear(&mut self) {
        self.used = 0;
    }
}
