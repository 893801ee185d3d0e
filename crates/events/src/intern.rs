//! Numbers for texts that repeat.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Column;

/// Fills a column, storing a text again only if it has left a small cache. Texts that never repeat
/// therefore cost no growing table.
#[derive(Default)]
pub(crate) struct Texts {
    pub column: Column,
    /// By hash: a text's number.
    cache: Vec<u32>,
}

impl Texts {
    const MOST_CACHED: usize = 1 << 14;

    pub fn code(&mut self, text: &str) -> u32 {
        let wanted = (self.column.texts().len() * 8).clamp(256, Self::MOST_CACHED);
        if self.cache.len() < wanted {
            self.cache = vec![Column::ABSENT; wanted.next_power_of_two()];
        }
        let at = FxBuildHasher.hash_one(text) as usize & (self.cache.len() - 1);
        if self.cache[at] == Column::ABSENT || self.column.text(self.cache[at]) != text {
            self.cache[at] = self.column.add(text);
        }
        self.cache[at]
    }

    pub fn push(&mut self, text: Option<&str>) {
        let code = text.map_or(Column::ABSENT, |text| self.code(text));
        self.column.codes.push(code);
    }
}

/// Gives each name exactly one number.
#[derive(Default)]
pub(crate) struct Names {
    pub list: Vec<Box<str>>,
    numbers: FxHashMap<Box<str>, u32>,
}

impl Names {
    #[inline]
    pub fn find(&self, name: &str) -> Option<u32> {
        self.numbers.get(name).copied()
    }

    #[inline]
    pub fn number(&mut self, name: &str) -> u32 {
        self.find(name).unwrap_or_else(|| {
            let number = self.list.len() as u32;
            self.numbers.insert(name.into(), number);
            self.list.push(name.into());
            number
        })
    }
}
