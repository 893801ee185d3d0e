//! Seeded random Promela programs, for tests.
