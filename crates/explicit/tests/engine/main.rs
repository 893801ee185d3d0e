//! The engines against naive searches of random graphs.

mod graph;
mod naive;
mod safety;
mod team;
mod temporal;

/// Runs `work` in a pool of so many threads.
fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}
