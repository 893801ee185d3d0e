//! The latest steps, in a ring whose buffers are used again.

use crate::{Event, Step};

#[derive(Clone, Debug)]
pub struct History {
    /// In order, starting after `newest`. The one just after it is the draft of the next step.
    #[expect(clippy::vec_box, reason = "steps are exchanged with those of a reader")]
    ring: Vec<Box<Step>>,
    newest: usize,
    capacity: usize,
}

impl History {
    /// One that can look back `depth` steps.
    pub fn new(depth: usize) -> Self {
        Self { ring: vec![Box::default()], newest: 0, capacity: depth + 2 }
    }

    #[inline]
    fn after_newest(&self) -> usize {
        if self.newest + 1 == self.capacity { 0 } else { self.newest + 1 }
    }

    /// The step that [`Self::commit`] makes the newest.
    #[inline]
    pub fn vacancy(&mut self) -> &mut Box<Step> {
        let at = self.after_newest();
        if at == self.ring.len() {
            self.ring.push(Box::default());
        }
        &mut self.ring[at]
    }

    /// That step, emptied.
    #[inline]
    pub fn draft(&mut self) -> &mut Step {
        let step = self.vacancy();
        step.clear();
        step
    }

    #[inline]
    pub fn commit(&mut self, number: u64) {
        self.newest = self.after_newest();
        self.ring[self.newest].number = number;
    }

    /// The step so many before the newest, which must have happened.
    #[inline]
    pub fn back(&self, delay: usize) -> &Step {
        &self.ring[if delay <= self.newest {
            self.newest - delay
        } else {
            self.newest + self.ring.len() - delay
        }]
    }

    /// The events of that step, or none if it is before the first.
    #[inline]
    pub fn events(&self, delay: usize) -> &[Event] {
        if delay < self.ring.len() { &self.back(delay).events } else { &[] }
    }

    /// All that it keeps, in no order.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.ring.iter().map(|it| &**it)
    }

    /// The step with this number, if it is still here.
    pub fn find(&self, number: u64) -> Option<&Step> {
        let delay = usize::try_from(self.back(0).number.checked_sub(number)?).ok()?;
        (delay < self.ring.len()).then(|| self.back(delay)).filter(|it| it.number == number)
    }
}
