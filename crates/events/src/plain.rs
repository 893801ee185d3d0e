//! A short cut through the JSON that nearly every log is made of: strings without escapes, small
//! whole numbers, truth values, and arrays and objects of them. It accepts only valid JSON and reports no errors. Whatever
//! it declines goes to `serde_json`, which has the last word.

use serde::Deserialize;
use serde_json::value::RawValue;

pub(crate) struct Cursor<'a> {
    json: &'a str,
    at: usize,
}

/// Calls `member` with each key of an object, to take the value from the cursor.
#[inline]
pub(crate) fn members<'a>(
    json: &'a str,
    mut member: impl FnMut(&'a str, &mut Cursor<'a>) -> Option<()>,
) -> Option<()> {
    let mut cursor = Cursor { json, at: 0 };
    cursor.expect(b'{')?;
    loop {
        cursor.expect(b'"')?;
        let key = cursor.rest_of_string()?;
        cursor.expect(b':')?;
        cursor.skip_spaces();
        member(key, &mut cursor)?;
        if cursor.expect(b',').is_none() {
            cursor.expect(b'}')?;
            return (cursor.at == json.len()).then_some(());
        }
    }
}

/// Calls `visit` with each element of an array.
#[inline]
pub(crate) fn elements<'a>(json: &'a str, visit: impl FnMut(&'a str)) -> Option<()> {
    let mut cursor = Cursor { json, at: 0 };
    cursor.array(visit, Cursor::value).filter(|()| cursor.at == json.len())
}

impl<'a> Cursor<'a> {
    #[inline]
    fn peek(&self) -> Option<u8> {
        self.json.as_bytes().get(self.at).copied()
    }

    #[inline]
    fn expect(&mut self, byte: u8) -> Option<()> {
        while self.peek()? != byte {
            (self.peek()? == b' ').then(|| self.at += 1)?;
        }
        self.at += 1;
        Some(())
    }

    #[inline]
    fn rest_of_string(&mut self) -> Option<&'a str> {
        let rest = self.json.as_bytes().get(self.at..)?;
        let length = rest.iter().position(|&it| it == b'"' || it == b'\\' || it < b' ')?;
        let text = self.json.get(self.at..self.at + length).filter(|_| rest[length] == b'"')?;
        self.at += length + 1;
        Some(text)
    }

    /// A whole number. A fraction after it is declined by [`members`].
    #[inline]
    pub fn count(&mut self) -> Option<u64> {
        let (start, mut value) = (self.at, 0u64);
        while let Some(digit @ b'0'..=b'9') = self.peek() {
            value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
            self.at += 1;
        }
        match self.at - start {
            1 => Some(value),
            2..=19 if self.json.as_bytes()[start] != b'0' => Some(value),
            _ => None,
        }
    }

    #[inline]
    fn skip_spaces(&mut self) {
        while self.peek() == Some(b' ') {
            self.at += 1;
        }
    }

    #[inline]
    fn array(
        &mut self,
        mut visit: impl FnMut(&'a str),
        element: impl Fn(&mut Self) -> Option<&'a str>,
    ) -> Option<()> {
        self.expect(b'[')?;
        loop {
            self.skip_spaces();
            visit(element(self)?);
            if self.expect(b',').is_none() {
                return self.expect(b']');
            }
        }
    }

    #[inline]
    fn scalar(&mut self) -> Option<&'a str> {
        let start = self.at;
        let mut word =
            |word: &str| self.json[start..].starts_with(word).then(|| self.at += word.len());
        match self.json.as_bytes().get(start)? {
            b't' => word("true")?,
            b'f' => word("false")?,
            b'"' => _ = self.expect(b'"').and_then(|()| self.rest_of_string())?,
            _ => _ = self.count().filter(|_| matches!(self.peek(), Some(b',' | b'}' | b']')))?,
        }
        self.json.get(start..self.at)
    }

    /// Any value, as it is written.
    #[inline]
    pub fn value(&mut self) -> Option<&'a str> {
        let start = self.at;
        let plain = match self.peek()? {
            b'[' => self.array(|_| {}, Self::scalar).and_then(|()| self.json.get(start..self.at)),
            _ => self.scalar(),
        };
        if plain.is_some() {
            return plain;
        }
        let mut reader = serde_json::Deserializer::from_str(&self.json[start..]);
        let value = <&RawValue>::deserialize(&mut reader).ok()?.get();
        self.at = value.as_ptr().addr() - self.json.as_ptr().addr() + value.len();
        Some(value)
    }

    /// From an opening brace to the next closing one, unchecked: the caller must parse it.
    #[inline]
    pub fn braces(&mut self) -> Option<&'a str> {
        let rest = self.json.get(self.at..).filter(|it| it.starts_with('{'))?;
        let length = memchr::memchr(b'}', rest.as_bytes())? + 1;
        self.at += length;
        rest.get(..length)
    }
}

/// Equality, without the call to `memcmp` that costs more than comparing a short name.
#[inline]
pub(crate) fn same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a == b)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn whatever_is_accepted_is_read_as_serde_json_reads_it() {
        let samples = [
            r#"{"a":"é", "b" : 10,"c":[1,{"d":"}"}],"e":"x\"y","f":-1.5e3,"g":null}"#,
            r#"{"a":0, "b":18446744073709551615,"c":907}"#,
            r#"{"a":[0, "b",true],"c":false,"d":[ 19 ,[]]}"#,
        ];
        let alphabet: Vec<char> = "{}[]\",:\\ \t019.e-é".chars().collect();
        let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), [0, 0]);
        for round in 0..40_000 {
            let mut chars: Vec<char> = samples[round % 3].chars().collect();
            for _ in 0..random.usize(..4) {
                let (at, new) = (random.usize(..chars.len()), random.choice(alphabet.iter()));
                chars.splice(at..at + random.usize(..2), new.copied().filter(|_| random.bool()));
            }
            let json: String = chars.into_iter().collect();
            let (mut values, mut counts) = (BTreeMap::new(), BTreeMap::new());
            if members(&json, |key, it| it.value().map(|it| _ = values.insert(key, it))).is_some() {
                let expected: BTreeMap<&str, &RawValue> = serde_json::from_str(&json).unwrap();
                assert_eq!(values, expected.iter().map(|it| (*it.0, it.1.get())).collect());
                accepted[0] += 1;
            }
            if members(&json, |key, it| it.count().map(|it| _ = counts.insert(key, it))).is_some() {
                assert_eq!(counts, serde_json::from_str(&json).unwrap());
                accepted[1] += 1;
            }
        }
        assert!(accepted.iter().all(|&it| it > 100), "{accepted:?}");
    }
}
