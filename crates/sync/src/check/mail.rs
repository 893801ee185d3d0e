//! The events of channels and cells.

use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use super::frame::{self, Frame};
use super::fresh;
use crate::primitives::sync::Once;
use crate::session::{Event, Session, Site, Who};

/// The identity of a channel or a cell.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mailbox {
    channel: u64,
    /// The names of its two events.
    verbs: &'static [&'static str; 2],
}

/// Travels with a message. It is empty unless the sender is observed.
#[derive(Clone, Default)]
pub(crate) struct Postmark(Option<Arc<Posted>>);

/// A send is an event only if it succeeds, by when the receiver may have the message. So whichever
/// of the two gets there first reports it, while the other waits.
struct Posted {
    once: Once,
    session: Session,
    sender: Who,
    site: Site,
    mailbox: Mailbox,
    message: u64,
}

impl Mailbox {
    pub fn channel() -> Self {
        Self { channel: fresh(), verbs: &["send", "receive"] }
    }

    pub fn cell() -> Self {
        Self { channel: fresh(), verbs: &["put", "take"] }
    }

    #[track_caller]
    pub fn postmark(self) -> Postmark {
        let site = Location::caller();
        Postmark(frame::with(Frame::audience).flatten().map(|(session, sender)| {
            let (once, message) = (Once::new(), fresh());
            Arc::new(Posted { once, session, sender, site, mailbox: self, message })
        }))
    }

    pub fn received(self, postmark: Postmark, site: Site) {
        postmark.sent();
        let Some((session, who)) = frame::with(Frame::audience).flatten() else { return };
        let message = postmark.0.filter(|it| it.session.is(&session)).map(|it| it.message);
        let event = Event::Receive { name: self.verbs[1], channel: self.channel, message };
        frame::deliver(&session, &who, event, site);
    }
}

impl Postmark {
    pub const NONE: Self = Self(None);

    pub fn sent(&self) {
        let Some(posted) = &self.0 else { return };
        let Posted { once, session, sender, site, mailbox, message } = &**posted;
        let event =
            Event::Send { name: mailbox.verbs[0], channel: mailbox.channel, message: *message };
        // A monitor may panic in here. It has then seen the event, which must not come twice.
        once.call_once_force(|state| {
            if !state.is_poisoned() {
                frame::deliver(session, sender, event, site);
            }
        });
    }
}

impl fmt::Debug for Postmark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_ref().map(|posted| posted.message).fmt(f)
    }
}
