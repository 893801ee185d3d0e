//! Variables by activity (VSIDS).

const ABSENT: u32 = u32::MAX;
const DECAY: f32 = 0.95;
/// A variable whose activity is below this share of a bump is not worth its place in the heap.
const COLD: f32 = 0.1;

#[derive(Default)]
pub struct Heap {
    items: Vec<u32>,
    places: Vec<u32>,
    activities: Vec<f32>,
    bump: f32,
}

impl Heap {
    pub fn new() -> Self {
        Self { bump: 1.0, ..Self::default() }
    }

    pub fn grow(&mut self) {
        self.places.push(ABSENT);
        self.activities.push(0.0);
    }

    /// Adds `variable` if it has been in a recent conflict.
    #[inline]
    pub fn offer(&mut self, variable: usize) {
        if self.activities[variable] > self.bump * COLD && self.places[variable] == ABSENT {
            self.items.push(variable as u32);
            self.rise(self.items.len() - 1);
        }
    }

    #[inline]
    pub fn bump(&mut self, variable: usize) {
        self.activities[variable] += self.bump;
        if self.places[variable] != ABSENT {
            self.rise(self.places[variable] as usize);
        }
    }

    pub fn decay(&mut self) {
        self.bump /= DECAY;
        if self.bump > 1e30 {
            // Zeros keep subnormal numbers away, which are slow.
            self.activities
                .iter_mut()
                .for_each(|it| *it = if *it < 1.0 { 0.0 } else { *it * 1e-30 });
            self.bump *= 1e-30;
        }
    }

    pub fn clear(&mut self) {
        self.items.drain(..).for_each(|it| self.places[it as usize] = ABSENT);
    }

    pub fn pop(&mut self) -> Option<usize> {
        let last = self.items.pop()?;
        let top = self.items.first().copied().unwrap_or(last);
        if !self.items.is_empty() {
            let (mut at, activity) = (0, self.activities[last as usize]);
            while let Some(&left) = self.items.get(2 * at + 1) {
                let of = |variable: u32| self.activities[variable as usize];
                let side = self.items.get(2 * at + 2).is_some_and(|&right| of(right) > of(left));
                let child = 2 * at + 1 + usize::from(side);
                if of(self.items[child]) <= activity {
                    break;
                }
                self.put(self.items[child], at);
                at = child;
            }
            self.put(last, at);
        }
        self.places[top as usize] = ABSENT;
        Some(top as usize)
    }

    fn rise(&mut self, mut at: usize) {
        let variable = self.items[at];
        let activity = self.activities[variable as usize];
        while at > 0 && self.activities[self.items[(at - 1) / 2] as usize] < activity {
            self.put(self.items[(at - 1) / 2], at);
            at = (at - 1) / 2;
        }
        self.put(variable, at);
    }

    #[inline]
    fn put(&mut self, variable: u32, at: usize) {
        (self.items[at], self.places[variable as usize]) = (variable, at as u32);
    }
}
