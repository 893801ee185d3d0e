//! Variables and their types.

use serde::{Deserialize, Serialize};
use std::fmt::Write;

use super::{ProctypeId, Program};

/// A type that holds one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scalar {
    /// A stored value keeps this many of its low bits.
    pub bits: u32,
    pub kind: ScalarKind,
}

/// What the number in a [`Scalar`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ScalarKind {
    Unsigned,
    Signed,
    Bit,
    Bool,
    /// With the index of the subtype.
    Mtype(usize),
    Channel,
}

impl Scalar {
    pub const BYTE: Self = Self { bits: 8, kind: ScalarKind::Unsigned };
    pub const SHORT: Self = Self { bits: 16, kind: ScalarKind::Signed };
    pub const INT: Self = Self { bits: 32, kind: ScalarKind::Signed };

    /// Its size in bytes.
    pub fn size(self) -> u32 {
        self.bits.div_ceil(8).next_power_of_two()
    }

    /// The value that is stored at the start of `bytes`.
    pub fn read(self, bytes: &[u8]) -> i32 {
        let mut word = [0; 4];
        word[..self.size() as usize].copy_from_slice(&bytes[..self.size() as usize]);
        let (value, unused) = (i32::from_le_bytes(word), 32 - self.bits);
        if self.kind == ScalarKind::Signed { value << unused >> unused } else { value }
    }

    /// The same with a whole byte for a `bit` or a `bool`. SPIN stores these so in arrays and as a
    /// message's only field, and models can tell, since a 2 stored there stays 2.
    pub fn widened(self) -> Self {
        Self { bits: self.bits.max(8), ..self }
    }

    /// The opposite, for a field of a message that has several.
    pub fn narrowed(self) -> Self {
        match self.kind {
            ScalarKind::Bit | ScalarKind::Bool => Self { bits: 1, ..self },
            _ => self,
        }
    }
}

/// The type of a variable, or of its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Type {
    Scalar(Scalar),
    /// An index into [`Program::records`].
    Record(usize),
}

/// A `typedef`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub name: String,
    pub fields: Vec<Field>,
    pub size: u32,
}

/// Something named and typed, at an offset in a record, a frame or the state.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    /// For an array, the number of elements.
    pub length: Option<u32>,
    pub offset: u32,
}

/// A global or local variable.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub field: Field,
    /// `None` for a global.
    pub owner: Option<ProctypeId>,
    pub hidden: bool,
    /// Whether a channel is ever stored into it after it is created.
    pub rebinds_channel: bool,
}

/// One scalar inside a variable.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cell {
    /// Such as `queue[2].head`.
    pub name: String,
    pub scalar: Scalar,
    /// From the start of whatever holds the variable.
    pub offset: u32,
}

impl Program {
    /// The size in bytes of one value of `ty`.
    pub fn type_size(&self, ty: Type) -> u32 {
        match ty {
            Type::Scalar(scalar) => scalar.size(),
            Type::Record(record) => self.records[record].size,
        }
    }

    /// The size in bytes of `field`, with all its elements.
    pub fn field_size(&self, field: &Field) -> u32 {
        self.type_size(field.ty) * field.length.unwrap_or(1)
    }

    /// The scalars in a value of `ty`, in order, each with its offset.
    pub fn scalars(&self, ty: Type) -> Vec<(u32, Scalar)> {
        match ty {
            Type::Scalar(scalar) => vec![(0, scalar)],
            Type::Record(record) => {
                let mut all = Vec::new();
                for field in &self.records[record].fields {
                    let element = self.scalars(field.ty);
                    for index in 0..field.length.unwrap_or(1) {
                        let start = field.offset + index * self.type_size(field.ty);
                        all.extend(element.iter().map(|&(offset, ty)| (start + offset, ty)));
                    }
                }
                all
            }
        }
    }

    /// The scalar that covers byte `offset`, which must lie in `field`.
    pub fn cell_at(&self, field: &Field, offset: u32) -> Cell {
        let (mut field, mut start, mut name) = (field, 0, String::new());
        loop {
            name += &field.name;
            start += field.offset;
            if field.length.is_some() {
                let index = (offset - start) / self.type_size(field.ty);
                start += index * self.type_size(field.ty);
                let _ = write!(name, "[{index}]");
            }
            match field.ty {
                Type::Scalar(scalar) => return Cell { name, scalar, offset: start },
                Type::Record(record) => {
                    let fields = &self.records[record].fields;
                    field = &fields[fields.partition_point(|f| f.offset <= offset - start) - 1];
                    name.push('.');
                }
            }
        }
    }
}
