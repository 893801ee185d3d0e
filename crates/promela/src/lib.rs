//! The meaning of Promela, compiled or interpreted.
