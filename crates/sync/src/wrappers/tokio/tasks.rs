//! Spawns and joins that order requests and pass the session on.

use std::fmt;
use std::ops::Deref;
use std::panic::Location;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::task::{self, JoinError};

use crate::check::{Branch, Ending};
use crate::session::Site;

pin_project_lite::pin_project! {
    /// A future that is polled and dropped in a branch of its own.
    struct Branched<F> {
        #[pin]
        future: Option<F>,
        branch: Branch,
    }

    impl<F> PinnedDrop for Branched<F> {
        fn drop(this: Pin<&mut Self>) {
            let mut this = this.project();
            this.branch.run(|| this.future.set(None));
        }
    }
}

impl<F: Future> Branched<F> {
    fn fork(future: F, site: Site) -> (Self, Ending) {
        let (branch, ending) = Branch::fork("task", None, site);
        (Self { future: Some(future), branch }, ending)
    }
}

impl<F: Future> Future for Branched<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<F::Output> {
        let this = self.project();
        let future = this.future.as_pin_mut().expect("it is there until the drop");
        this.branch.run(|| future.poll(context))
    }
}

/// Makes a future count as a task of its own, from its first poll until it ends or is dropped.
///
/// The arms of a `join!` or a `select!` are otherwise one task, so one arm that asks for a lock
/// which another holds would seem to wait for itself, and a cycle between arms would be missed.
#[track_caller]
pub fn branch<F: Future>(future: F) -> impl Future<Output = F::Output> {
    let site = Location::caller();
    async move {
        let (branched, ending) = Branched::fork(future, site);
        let _join = scopeguard::guard(ending, |ending| ending.join(site));
        branched.await
    }
}

#[track_caller]
pub fn spawn<F>(future: F) -> JoinHandle<F::Output>
where
    F: Future<Output: Send + 'static> + Send + 'static,
{
    let (branched, ending) = Branched::fork(future, Location::caller());
    JoinHandle::new(task::spawn(branched), ending)
}

#[track_caller]
pub fn spawn_local<F: Future<Output: 'static> + 'static>(future: F) -> JoinHandle<F::Output> {
    let (branched, ending) = Branched::fork(future, Location::caller());
    JoinHandle::new(task::spawn_local(branched), ending)
}

#[track_caller]
pub fn spawn_blocking<F, R>(f: F) -> JoinHandle<R>
where
    F: FnOnce() -> R + Send + 'static,
    R: Send + 'static,
{
    let (mut branch, ending) = Branch::fork("task", None, Location::caller());
    JoinHandle::new(task::spawn_blocking(move || branch.run(f)), ending)
}

/// Awaiting it joins the task. Its methods are those of Tokio's handle.
pub struct JoinHandle<T> {
    inner: task::JoinHandle<T>,
    ending: Ending,
    /// Of the spawn, as an `await` has none.
    site: Site,
}

impl<T> JoinHandle<T> {
    #[track_caller]
    fn new(inner: task::JoinHandle<T>, ending: Ending) -> Self {
        Self { inner, ending, site: Location::caller() }
    }
}

impl<T> Future for JoinHandle<T> {
    type Output = Result<T, JoinError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        // Tokio drops a task's future, and so ends its branch, before it gives the result.
        let result = ready!(Pin::new(&mut self.inner).poll(context));
        self.ending.join(self.site);
        Poll::Ready(result)
    }
}

impl<T> Deref for JoinHandle<T> {
    type Target = task::JoinHandle<T>;

    fn deref(&self) -> &Self::Target {
        &self.inner
    }
}

impl<T: fmt::Debug> fmt::Debug for JoinHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}
