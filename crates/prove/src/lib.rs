//! Bounded model checking, k-induction and IC3.
