//! Reads on a thread of its own, so that parsing overlaps judging, and waiting for input stops no
//! deadline.

use std::io::Read;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use everyrun_core::Diagnostic;
use everyrun_streams::{Batch, Reader};

/// How far reading may get ahead, in batches.
const LEAD: usize = 4;

/// A batch, and whether more may follow it.
type Delivery = (Batch, Result<bool, Diagnostic>);

pub struct Feed {
    filled: Receiver<Delivery>,
    spent: Sender<Batch>,
}

impl Feed {
    pub fn start(mut reader: Reader<impl Read + Send + 'static>) -> Self {
        let ((deliver, filled), (spent, blanks)) = (mpsc::channel(), mpsc::channel());
        (0..LEAD).for_each(|_| _ = spent.send(Batch::default()));
        std::thread::spawn(move || {
            for mut batch in blanks {
                let more = reader.read(&mut batch);
                let is_last = more != Ok(true);
                if deliver.send((batch, more)).is_err() || is_last {
                    break;
                }
            }
        });
        Self { filled, spent }
    }

    /// `None` if nothing comes in time.
    pub fn next(&self, patience: Duration) -> Option<Delivery> {
        match self.filled.recv_timeout(patience) {
            Ok(delivery) => Some(delivery),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => panic!("the reader failed"),
        }
    }

    pub fn give_back(&self, batch: Batch) {
        _ = self.spent.send(batch);
    }
}
