//! Guiding paths: the parts of the search space that are still open.

use crate::cnf::Lit;

/// Decisions, from the root of the search tree down.
pub type Path = Vec<Lit>;

/// The share of all assignments that these disjoint paths leave open.
pub fn measure<'a>(paths: impl IntoIterator<Item = &'a Path>) -> f64 {
    paths.into_iter().fold(0.0, |sum, path| sum + 0.5f64.powi(path.len() as i32))
}

/// Disjoint paths. Who is working on which only steers the threads apart: nothing is lost if two of
/// them take the same, or if a path is split or closed under a thread's feet.
#[derive(Default)]
pub struct Frontier(Vec<Open>);

struct Open {
    path: Path,
    holder: Option<usize>,
}

/// What a thread is to do next.
#[derive(Debug, PartialEq, Eq)]
pub enum Claim {
    /// This path is its own.
    Free(Path),
    /// Every path is taken, and this is the one to split.
    Taken(Path),
}

impl Frontier {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(|it| &it.path)
    }

    pub fn extend(&mut self, paths: impl IntoIterator<Item = Path>) {
        self.0.extend(paths.into_iter().map(|path| Open { path, holder: None }));
    }

    /// Gives `thread` the free path nearest to its `last` one, where its lemmas are of most use. So
    /// each thread goes depth first, and few paths are open.
    pub fn claim(&mut self, thread: usize, last: &[Lit]) -> Option<Claim> {
        self.release(thread);
        let shared = |path: &Path| path.iter().zip(last).take_while(|(a, b)| a == b).count();
        let free = self.0.iter_mut().filter(|it| it.holder.is_none());
        match free.max_by_key(|it| (shared(&it.path), usize::MAX - it.path.len())) {
            Some(open) => {
                open.holder = Some(thread);
                Some(Claim::Free(open.path.clone()))
            }
            None => self.paths().min_by_key(|it| it.len()).cloned().map(Claim::Taken),
        }
    }

    pub fn release(&mut self, thread: usize) {
        self.0.iter_mut().for_each(|it| _ = it.holder.take_if(|holder| *holder == thread));
    }

    /// Replaces `path`, if it is still open, by its halves. That with `lit` is tried first.
    pub fn split(&mut self, path: &[Lit], lit: Lit) {
        if let Some(at) = self.0.iter().position(|it| it.path == path) {
            self.0.remove(at);
            self.extend([-lit, lit].map(|lit| [path, &[lit]].concat()));
        }
    }

    /// Drops every path that has all of these literals.
    pub fn close(&mut self, lits: &[Lit]) {
        self.0.retain(|it| !lits.iter().all(|lit| it.path.contains(lit)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_idle_thread_splits_a_busy_one_and_a_core_closes_more_than_its_path() {
        let mut frontier = Frontier::default();
        frontier.extend([vec![]]);
        assert_eq!(frontier.claim(0, &[]), Some(Claim::Free(vec![])));
        assert_eq!(frontier.claim(1, &[]), Some(Claim::Taken(vec![])));
        frontier.split(&[], 1);
        frontier.split(&[], 7);
        frontier.split(&[1], 2);
        frontier.split(&[-1], 2);
        assert_eq!((frontier.paths().count(), measure(frontier.paths())), (4, 1.0));
        frontier.close(&[2]);
        assert_eq!(measure(frontier.paths()), 0.5);
        assert_eq!(frontier.claim(0, &[1, 2]), Some(Claim::Free(vec![1, -2])));
        frontier.close(&[]);
        assert_eq!(frontier.claim(1, &[]), None);
    }
}
