//! Standard output and standard error.

use std::io::{self, ErrorKind, Write};

use everyrun_core::Diagnostic;

/// Prints styled text as a result. Returns whether anyone still reads it.
pub fn print(text: &str) -> Result<bool, Diagnostic> {
    write(anstream::stdout(), text)
}

/// Prints a result exactly as it is. Returns whether anyone still reads it.
pub fn print_raw(text: &str) -> Result<bool, Diagnostic> {
    write(io::stdout(), text)
}

/// Prints styled text that is not a result.
pub fn notify(text: &str) {
    _ = write(anstream::stderr(), text);
}

fn write(mut stream: impl Write, text: &str) -> Result<bool, Diagnostic> {
    match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(Diagnostic::new(format!("cannot write the result: {error}"))),
    }
}
