//! The expansion of inlines.

use crate::{accepted, check_bodies};

#[test]
fn arguments_are_substituted_as_tokens() {
    let prelude = "inline double(x) { y = x * 2 }
                   inline send(c, v) { c!v }
                   inline jump(L, f) { L: s.f++; goto L }
                   inline never_called() { not ) parsed }";
    check_bodies(
        prelude,
        &[
            ("double(a + b)", "Inline{y = Add(a, Multiply(b, 2))}"),
            (
                "double((a\n-b)) double(a\n-b)",
                "Inline{y = Multiply(Subtract(a, b), 2)}; Inline{y = Subtract(a, Multiply(b, 2))}",
            ),
            ("send(q[1], !b)", "Inline{q[1]!Not(b)}"),
            ("send(v, c)", "Inline{v!c}"),
            ("jump(A, g)", "Inline{A: s.g = Add(s.g, 1); goto A}"),
        ],
    );
}

#[test]
fn calls_nest_and_return() {
    let prelude = "inline outer(a) { t = inner(a + 1); return t }
                   inline inner(b) { if :: return b :: return 0 fi; done }";
    check_bodies(
        prelude,
        &[("r[0] = outer(2)", "Inline{Inline{if t = Add(2, 1) :: t = 0 fi; done}; r[0] = t}")],
    );
}

#[test]
fn a_parameter_captures_the_last_name_of_an_argument_as_in_spin() {
    let prelude = "inline f(a, b) { x = a }";
    check_bodies(
        prelude,
        &[
            ("f(1 + b, 3)", "Inline{x = Add(1, 3)}"),
            ("f(b + 1, 3)", "Inline{x = Add(b, 1)}"),
            ("f(1 + a, 3)", "Inline{x = Add(1, a)}"),
        ],
    );
    let warnings = |call: &str| accepted(&format!("{prelude} init {{ {call} }}")).warnings.len();
    assert_eq!((warnings("f(1 + b, 3)"), warnings("f(1 + b, b)")), (1, 0));
}
