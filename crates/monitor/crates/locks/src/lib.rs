//! Predicts deadlocks from a trace of lock operations.
