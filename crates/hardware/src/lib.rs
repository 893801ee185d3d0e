//! AIGER and BTOR2 designs, their signals and their witnesses.
