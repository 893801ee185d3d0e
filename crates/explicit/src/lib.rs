//! Explicit-state search on all cores.
