//! Checks every ordering of a recorded run. It does not know file formats, or how results are
//! drawn.
