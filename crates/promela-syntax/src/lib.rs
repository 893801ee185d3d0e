//! Promela text to a syntax tree.
