//! What threads and tasks do, for those who listen.

use std::fmt::Display;
use std::sync::Arc;

use everyrun_locks::order::{LockId, Mode};

/// A thread or a task.
#[derive(Clone)]
pub(crate) struct Who {
    /// Unique in the process, such as `thread-7`.
    pub id: Arc<str>,
    /// What the program calls it, or else the id.
    pub name: Arc<str>,
}

impl Who {
    pub fn new(kind: &str, number: impl Display, name: Option<&str>) -> Self {
        let id: Arc<str> = format!("{kind}-{number}").into();
        Self { name: name.map_or_else(|| id.clone(), Arc::from), id }
    }
}

/// An acquire comes after the lock is taken and a release before it is freed, so listeners never
/// see two holders that exclude each other. A send comes before its receive, which has no
/// `message` if the send was not in the same session.
#[derive(Clone, Copy)]
pub(crate) enum Event<'a> {
    Request(LockId, Mode),
    Acquire { lock: LockId, mode: Mode, tried: bool },
    Release(LockId, Mode),
    Wait(u64),
    Notify(u64),
    Spawn(&'a Who),
    Join(&'a Who),
    Send { name: &'a str, channel: u64, message: u64 },
    Receive { name: &'a str, channel: u64, message: Option<u64> },
    Own { name: &'a str, fields: &'a [(&'a str, &'a dyn Display)] },
}

impl<'a> Event<'a> {
    pub fn name(self) -> &'a str {
        match self {
            Self::Request(..) => "request",
            Self::Acquire { .. } => "acquire",
            Self::Release(..) => "release",
            Self::Wait(_) => "wait",
            Self::Notify(_) => "notify",
            Self::Spawn(_) => "spawn",
            Self::Join(_) => "join",
            Self::Send { name, .. } | Self::Receive { name, .. } | Self::Own { name, .. } => name,
        }
    }

    /// Its values, by name. `call` says what to call another task.
    pub fn fields(self, call: impl FnOnce(&Who) -> Arc<str>) -> Vec<(&'a str, String)> {
        let number = |name, number: u64| (name, number.to_string());
        match self {
            Self::Request(lock, mode)
            | Self::Acquire { lock, mode, .. }
            | Self::Release(lock, mode) => {
                let mode = ["exclusive", "read", "write"][mode as usize];
                vec![number("lock", lock), ("mode", mode.into())]
            }
            Self::Wait(condition) | Self::Notify(condition) => vec![number("condition", condition)],
            Self::Spawn(child) | Self::Join(child) => vec![("child", call(child).to_string())],
            Self::Send { channel, message, .. } => {
                vec![number("channel", channel), number("message", message)]
            }
            // No message has the number 0.
            Self::Receive { channel, message, .. } => {
                vec![number("channel", channel), number("message", message.unwrap_or(0))]
            }
            Self::Own { fields, .. } => {
                fields.iter().map(|(name, it)| (*name, it.to_string())).collect()
            }
        }
    }
}
