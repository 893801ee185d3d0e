//! `std::thread`, with spawns and joins that order requests and pass the session on.

use std::collections::BTreeMap;
use std::panic::Location;
use std::sync::{Mutex, MutexGuard, PoisonError};
pub use std::thread::*;
use std::{fmt, io, thread};

use ref_cast::{RefCastCustom, ref_cast_custom};

use crate::check::{Branch, Ending};

#[track_caller]
pub fn spawn<F, T>(f: F) -> JoinHandle<T>
where
    F: FnOnce() -> T + Send + 'static,
    T: Send + 'static,
{
    Builder::new().spawn(f).expect("failed to spawn thread")
}

#[derive(Debug)]
#[must_use = "must eventually spawn the thread"]
pub struct Builder {
    inner: thread::Builder,
    name: Option<String>,
}

impl Builder {
    #[expect(clippy::new_without_default, reason = "the plain type has none")]
    pub fn new() -> Self {
        Self { inner: thread::Builder::new(), name: None }
    }

    pub fn name(self, name: String) -> Self {
        Self { inner: self.inner.name(name.clone()), name: Some(name) }
    }

    pub fn stack_size(self, size: usize) -> Self {
        Self { inner: self.inner.stack_size(size), ..self }
    }

    #[track_caller]
    pub fn spawn<F, T>(self, f: F) -> io::Result<JoinHandle<T>>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        let (mut branch, ending) = Branch::fork("thread", self.name.as_deref(), Location::caller());
        Ok(JoinHandle(self.inner.spawn(move || branch.run(f))?, ending))
    }

    #[track_caller]
    pub fn spawn_scoped<'scope, 'env, F, T>(
        self,
        scope: &'scope Scope<'scope, 'env>,
        f: F,
    ) -> io::Result<ScopedJoinHandle<'scope, T>>
    where
        F: FnOnce() -> T + Send + 'scope,
        T: Send + 'scope,
    {
        let (mut branch, ending) = Branch::fork("thread", self.name.as_deref(), Location::caller());
        scope.adopt(ending.clone());
        Ok(ScopedJoinHandle(self.inner.spawn_scoped(&scope.0, move || branch.run(f))?, ending))
    }
}

macro_rules! handles {
    ($($name:ident $(<$life:lifetime>)?),*) => {$(
        pub struct $name<$($life,)? T>(thread::$name<$($life,)? T>, Ending);

        impl<$($life,)? T> $name<$($life,)? T> {
            #[track_caller]
            pub fn join(self) -> Result<T> {
                let result = self.0.join();
                self.1.join(Location::caller());
                result
            }

            pub fn thread(&self) -> &Thread {
                self.0.thread()
            }

            pub fn is_finished(&self) -> bool {
                self.0.is_finished()
            }
        }

        impl<$($life,)? T> fmt::Debug for $name<$($life,)? T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}
handles!(JoinHandle, ScopedJoinHandle<'scope>);

/// It must live exactly as long as the plain scope, so it is that under another name, and its
/// threads are listed under its address.
#[derive(Debug, RefCastCustom)]
#[repr(transparent)]
pub struct Scope<'scope, 'env>(thread::Scope<'scope, 'env>);

/// The threads of each open scope.
fn scopes() -> MutexGuard<'static, BTreeMap<usize, Vec<Ending>>> {
    static SCOPES: Mutex<BTreeMap<usize, Vec<Ending>>> = Mutex::new(BTreeMap::new());
    SCOPES.lock().unwrap_or_else(PoisonError::into_inner)
}

#[track_caller]
pub fn scope<'env, F, T>(f: F) -> T
where
    F: for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> T,
{
    let site = Location::caller();
    let mut address = scopeguard::guard(None, |address| {
        let children = address.and_then(|address| scopes().remove(&address));
        children.iter().flatten().for_each(|child| child.join(site));
    });
    thread::scope(|plain| {
        let scope = Scope::of(plain);
        *address = Some(scope.address());
        f(scope)
    })
}

impl<'scope, 'env> Scope<'scope, 'env> {
    #[ref_cast_custom]
    fn of<'a>(plain: &'a thread::Scope<'scope, 'env>) -> &'a Self;

    fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    fn adopt(&self, child: Ending) {
        let mut scopes = scopes();
        let children = scopes.entry(self.address()).or_default();
        if children.len() == children.capacity() {
            children.retain(|child| !child.is_spent());
            children.reserve(children.len());
        }
        children.push(child);
    }

    #[track_caller]
    pub fn spawn<F, T>(&'scope self, f: F) -> ScopedJoinHandle<'scope, T>
    where
        F: FnOnce() -> T + Send + 'scope,
        T: Send + 'scope,
    {
        Builder::new().spawn_scoped(self, f).expect("failed to spawn thread")
    }
}
