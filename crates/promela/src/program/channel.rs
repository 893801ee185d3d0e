//! Channels, and what is known of them before the search.

use super::{Action, Command, Place, Program, Scalar, Storage, VariableId};
use serde::{Deserialize, Serialize};

/// A capacity and a message format. A channel is stored as its length and then its messages.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChannelType {
    /// Zero for a rendezvous.
    pub capacity: u32,
    /// Each field's offset in a message, and its type.
    pub fields: Vec<(u32, Scalar)>,
    pub message_size: u32,
}

impl ChannelType {
    pub fn is_rendezvous(&self) -> bool {
        self.capacity == 0
    }

    /// The type of the stored length, whose size is also the offset of the first message.
    pub fn length(&self) -> Scalar {
        Scalar { bits: if self.capacity < 256 { 8 } else { 32 }, ..Scalar::BYTE }
    }

    /// The number of messages in a buffered channel that is stored at the start of `bytes`.
    #[inline]
    pub fn held(&self, bytes: &[u8]) -> u32 {
        if self.capacity < 256 {
            bytes[0].into()
        } else {
            bytemuck::pod_read_unaligned(&bytes[..4])
        }
    }

    /// Its size in bytes. A rendezvous holds nothing.
    pub fn size(&self) -> u64 {
        match self.capacity {
            0 => 0,
            slots => {
                u64::from(self.length().size()) + u64::from(slots) * u64::from(self.message_size)
            }
        }
    }
}

/// A channel that a declaration creates.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Channel {
    /// An index into [`Program::channel_types`].
    pub ty: usize,
    /// Where its contents lie in the globals or the frame.
    pub offset: u32,
    /// The variable that first names it, and the offset in that variable.
    pub declared_in: (VariableId, u32),
}

/// What a channel expression can evaluate to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KnownChannel {
    /// The types that it can have.
    pub types: Vec<usize>,
    /// Whether it always names a channel that exists.
    pub valid: bool,
    /// Its id, if that never varies.
    pub id: Option<u32>,
}

impl Program {
    /// The globals, or the frame that holds `variable`.
    pub fn storage_of(&self, variable: VariableId) -> &Storage {
        self.variables[variable].owner.map_or(&self.globals, |owner| &self.proctypes[owner].frame)
    }

    /// The indices in its storage of the channels that `place` can name, if it only ever names
    /// those that it was declared with.
    pub fn declared_channels(&self, place: &Place) -> Option<Vec<usize>> {
        if self.variables[place.variable].rebinds_channel {
            return None;
        }
        let channels = &self.storage_of(place.variable).channels;
        let find = |offset| channels.iter().position(|c| c.declared_in == (place.variable, offset));
        place.offsets().map(find).collect()
    }

    pub fn known_channel(&self, place: &Place) -> KnownChannel {
        let Some(declared) = self.declared_channels(place) else {
            let types = (0..self.channel_types.len()).collect();
            return KnownChannel { types, valid: false, id: None };
        };
        let channels = &self.storage_of(place.variable).channels;
        let mut types: Vec<_> = declared.iter().map(|&index| channels[index].ty).collect();
        types.sort_unstable();
        types.dedup();
        let constant = place.indices.is_empty() && self.variables[place.variable].owner.is_none();
        KnownChannel { types, valid: true, id: constant.then(|| declared[0] as u32 + 1) }
    }

    /// Whether `command` can be one side of a rendezvous.
    pub fn may_rendezvous(&self, command: &Command) -> bool {
        command.action.channel().is_some_and(|channel| {
            let types = self.known_channel(channel).types;
            types.iter().any(|&ty| self.channel_types[ty].is_rendezvous())
        })
    }

    /// Whether `command` can be the sending side of a rendezvous.
    pub fn may_offer(&self, command: &Command) -> bool {
        matches!(command.action, Action::Send { .. }) && self.may_rendezvous(command)
    }

    /// Whether `command` can be the receiving side of a rendezvous.
    pub fn may_accept(&self, command: &Command) -> bool {
        matches!(command.action, Action::Receive { .. }) && self.may_rendezvous(command)
    }
}
