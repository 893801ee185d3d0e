//! Lets deadlines on the real clock pass while no event comes.

use std::sync::Arc;
use std::time::Duration;

use log::Level;

use crate::lock::Shared;
use crate::platform::thread;
use crate::state::State;

/// How late a deadline may be noticed. Verdicts do not depend on it.
const PERIOD: Duration = Duration::from_millis(10);

/// Starts a thread that ends when no property has deadlines, or the monitor is dropped.
pub fn start(shared: &Arc<Shared>) {
    let weak = Arc::downgrade(shared);
    let watch = move || {
        let mut is_needed = true;
        while is_needed {
            thread::sleep(PERIOD);
            let Some(shared) = weak.upgrade() else { return };
            // A reaction's panic has been printed, and `finish` fails for the violation.
            _ = shared.run(|state: &mut State| is_needed = state.tick());
        }
    };
    if let Err(error) = thread::Builder::new().name("everyrun-deadlines".to_owned()).spawn(watch) {
        let message = format!("deadlines will pass only at a step or a flush: {error}");
        shared.reactions.log(Level::Warn, message);
    }
}
