//! The channels of `std::sync::mpsc`, whose sends and receives are events.

use std::fmt;
use std::panic::Location;
pub use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError, TrySendError};
use std::time::Duration;

use crate::check::{Mailbox, Postmark};
use crate::primitives::sync::mpsc;
use crate::session::Site;

type Letter<T> = (T, Postmark);

macro_rules! ends {
    ($($name:ident),*) => {$(
        pub struct $name<T>(mpsc::$name<Letter<T>>, Mailbox);

        impl<T> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}
ends!(Sender, SyncSender, Receiver);

pub fn channel<T>() -> (Sender<T>, Receiver<T>) {
    let ((sender, receiver), mailbox) = (mpsc::channel(), Mailbox::channel());
    (Sender(sender, mailbox), Receiver(receiver, mailbox))
}

pub fn sync_channel<T>(bound: usize) -> (SyncSender<T>, Receiver<T>) {
    let ((sender, receiver), mailbox) = (mpsc::sync_channel(bound), Mailbox::channel());
    (SyncSender(sender, mailbox), Receiver(receiver, mailbox))
}

#[track_caller]
fn post<T, E>(
    mailbox: Mailbox,
    value: T,
    send: impl FnOnce(Letter<T>) -> Result<(), E>,
) -> Result<(), E> {
    let postmark = mailbox.postmark();
    send((value, postmark.clone())).inspect(|()| postmark.sent())
}

macro_rules! senders {
    ($($name:ident),*) => {$(
        impl<T> $name<T> {
            #[track_caller]
            pub fn send(&self, value: T) -> Result<(), SendError<T>> {
                post(self.1, value, |it| self.0.send(it)).map_err(|SendError(it)| SendError(it.0))
            }
        }

        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                Self(self.0.clone(), self.1)
            }
        }
    )*};
}
senders!(Sender, SyncSender);

impl<T> SyncSender<T> {
    #[track_caller]
    pub fn try_send(&self, value: T) -> Result<(), TrySendError<T>> {
        post(self.1, value, |letter| self.0.try_send(letter)).map_err(|error| match error {
            TrySendError::Full((value, _)) => TrySendError::Full(value),
            TrySendError::Disconnected((value, _)) => TrySendError::Disconnected(value),
        })
    }
}

impl<T> Receiver<T> {
    fn open<E>(&self, letter: Result<Letter<T>, E>, site: Site) -> Result<T, E> {
        let (value, postmark) = letter?;
        self.1.received(postmark, site);
        Ok(value)
    }

    #[track_caller]
    pub fn recv(&self) -> Result<T, RecvError> {
        self.open(self.0.recv(), Location::caller())
    }

    #[track_caller]
    pub fn try_recv(&self) -> Result<T, TryRecvError> {
        self.open(self.0.try_recv(), Location::caller())
    }

    #[track_caller]
    pub fn recv_timeout(&self, timeout: Duration) -> Result<T, RecvTimeoutError> {
        self.open(self.0.recv_timeout(timeout), Location::caller())
    }

    #[track_caller]
    pub fn iter(&self) -> Iter<'_, T> {
        Iter(self, Location::caller())
    }

    #[track_caller]
    pub fn try_iter(&self) -> TryIter<'_, T> {
        TryIter(self, Location::caller())
    }
}

// An iterator keeps the site at which it was made, since `next` may be called from an adapter.
#[derive(Debug)]
pub struct Iter<'a, T>(&'a Receiver<T>, Site);

#[derive(Debug)]
pub struct TryIter<'a, T>(&'a Receiver<T>, Site);

#[derive(Debug)]
pub struct IntoIter<T>(Receiver<T>, Site);

macro_rules! iterators {
    ($($iterator:ty => $receive:ident),*) => {$(
        impl<T> Iterator for $iterator {
            type Item = T;

            fn next(&mut self) -> Option<T> {
                let Self(receiver, site) = self;
                receiver.open(receiver.0.$receive(), site).ok()
            }
        }
    )*};
}
iterators!(Iter<'_, T> => recv, TryIter<'_, T> => try_recv, IntoIter<T> => recv);

impl<'a, T> IntoIterator for &'a Receiver<T> {
    type Item = T;
    type IntoIter = Iter<'a, T>;

    #[track_caller]
    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<T> IntoIterator for Receiver<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;

    #[track_caller]
    fn into_iter(self) -> IntoIter<T> {
        IntoIter(self, Location::caller())
    }
}
