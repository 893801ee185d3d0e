//! Whole lines from a source, as soon as it has any.

use std::io::{self, ErrorKind, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

/// Of a line.
const MOST_BYTES: usize = 16 << 20;
/// Small enough for the steps that are made of it to stay in the cache.
const READ_BYTES: usize = 16 << 10;

pub struct Chunks<R> {
    source: DecodeReaderBytes<R, Vec<u8>>,
    buffer: Vec<u8>,
    /// The start of the buffer, which was handed out last.
    given: usize,
    /// Whether that ended in a CR, so that an LF next ends no line.
    is_after_cr: bool,
    /// Whether the source had less than was asked for, so that it has been caught up with.
    pub is_drained: bool,
}

impl<R: Read> Chunks<R> {
    pub fn new(source: R) -> Self {
        let source =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
        Self { source, buffer: Vec::new(), given: 0, is_after_cr: false, is_drained: false }
    }

    /// Whether part of a line is waiting for the rest.
    pub fn has_fragment(&self) -> bool {
        !self.buffer[self.given..].trim_ascii().is_empty()
    }

    /// Waits for more, and gives the lines that it completes. Gives `None` at the end.
    pub fn next(&mut self) -> io::Result<Option<&[u8]>> {
        self.buffer.drain(..std::mem::take(&mut self.given));
        let start = self.buffer.len();
        if start > MOST_BYTES {
            return Err(io::Error::other(format!(
                "the line is over the limit of {} MiB",
                MOST_BYTES >> 20
            )));
        }
        self.buffer.resize(start + READ_BYTES, 0);
        let count = loop {
            match self.source.read(&mut self.buffer[start..]) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                read => break read?,
            }
        };
        self.buffer.truncate(start + count);
        let end =
            memchr::memrchr2(b'\n', b'\r', &self.buffer[start..]).map_or(0, |it| start + it + 1);
        (self.given, self.is_drained) =
            (if count == 0 { start } else { end }, count < READ_BYTES / 2);
        let chunk = &self.buffer[..self.given];
        let is_split = self.is_after_cr && chunk.starts_with(b"\n");
        self.is_after_cr = chunk.ends_with(b"\r");
        Ok((start + count > 0).then(|| &chunk[is_split.into()..]))
    }
}

/// Each line without its ending, which is LF, CRLF or CR. One that is not UTF-8 is an error.
pub fn lines(chunk: &[u8]) -> impl Iterator<Item = Result<&str, &[u8]>> {
    let (text, mut start) = (str::from_utf8(chunk).ok(), 0);
    let ends = memchr::memchr2_iter(b'\n', b'\r', chunk);
    let ends =
        ends.chain(chunk.last().filter(|it| !matches!(it, b'\n' | b'\r')).map(|_| chunk.len()));
    ends.filter_map(move |end| {
        let range = std::mem::replace(&mut start, end + 1)..end;
        if range.is_empty() && chunk[..=end].ends_with(b"\r\n") {
            return None;
        }
        let bytes = &chunk[range.clone()];
        Some(text.map_or_else(|| str::from_utf8(bytes).map_err(|_| bytes), |it| Ok(&it[range])))
    })
}
