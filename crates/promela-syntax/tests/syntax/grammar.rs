//! What well-formed text means.

use crate::{accepted, check_bodies, parse, print};

#[test]
fn items() {
    for (text, expected) in [
        ("", ""),
        ("byte a, b[2] = 1 pid p;;", "Byte a; Byte b[2] = 1; Byte p"),
        ("hidden int h show bit s local bool l", "hidden Int h; Bit s; Bool l"),
        ("unsigned a : 3 = 1, b : 32", "Unsigned(3) a = 1; Unsigned(32) b"),
        ("short a[3] = { 1, -2, 'a' }", "Short a[3] = {1,Negate(2),97}"),
        ("int a = 1\n-2", "Int a = Subtract(1, 2)"),
        ("mtype { a b,, c, } mtype:m = { d }; mtype:m x", "mtype a,b,c; mtype:m d; Mtype:m x"),
        ("chan c[2] = [0] of { mtype:m, T, chan }", "Chan c[2] = 0 of Mtype:m,T,Chan"),
        ("typedef T { bit a\n int b, c; } T\nt", "typedef T {Bit a; Int b; Int c}; T t"),
        ("proctype P(byte a, b; T c, int d) { skip }", "P(Byte a; Byte b; T c; Int d) {1}"),
        (
            "active [2] D_proctype P() priority 3 provided (x) { skip }",
            "active 2 deterministic P() priority 3 provided x {1}",
        ),
        ("init priority 2 { skip }", "active 1 init() priority 2 {1}"),
        (
            "never n { a } never { b } trace { c } notrace { d }",
            "Never n {a}; Never {b}; Trace {c}; Notrace {d}",
        ),
        (r"ltl p { []<>(a <-> b) /\ c \/ d }", r"ltl p {[ ] < > ( a < -> b ) / \ c \ / d}"),
        ("init { ltl { a } b }", "ltl {a}; active 1 init() {b}"),
    ] {
        assert_eq!(print::items(&accepted(text).items), expected, "{text}");
    }
}

#[test]
fn expressions() {
    check_bodies(
        "",
        &[
            ("a || b && c | d ^ e & f", "Or(a, And(b, BitOr(c, BitXor(d, BitAnd(e, f)))))"),
            ("a == b < c << d + e * f", "Equal(a, Less(b, ShiftLeft(c, Add(d, Multiply(e, f)))))"),
            ("a - b - c; (a + b) % c", "Subtract(Subtract(a, b), c); Remainder(Add(a, b), c)"),
            ("!!a != -~b", "NotEqual(Not(Not(a)), Negate(Complement(b)))"),
            ("x = (a -> b[1] : c.d[2].e)", "x = (a -> b[1] : c.d[2].e)"),
            (
                r"010; 0x1f; 4294967295; '\n'; '\0'; '\''; true; false",
                "10; 31; -1; 10; 48; 39; 1; 0",
            ),
            (
                "len(c); nfull(c[0]); pc_value(1); timeout",
                "Len(c); NotFull(c[0]); PcValue(1); Timeout",
            ),
            ("p = run P(1, a) priority 2 + 1", "p = Add(run P(1,a) priority 2, 1)"),
        ],
    );
}

#[test]
fn statements() {
    check_bodies(
        "",
        &[
            ("a[i]++; b--", "a[i] = Add(a[i], 1); b = Subtract(b, 1)"),
            ("byte a, b = 1; xr c, d; xs e", "Byte a; Byte b = 1; xr c,d; xs e"),
            ("assert(a) || b; set_priority(1, 2)", "assert Or(a, b); set 1 2"),
            (r#"printf("a\t\"%d\n", x); printm(m)"#, r#"print "a\t\"%d\n" [x]; print "%e" [m]"#),
            ("do :: a -> break :: else goto L od", "do a; break :: else; goto L od"),
            ("L: a unless M: { b }", "(L: a unless M: Plain{b})"),
            ("if :: A: B: :: C: ; a fi; D:", "if A: B: 1 :: C: 1; a fi; D: 1"),
            ("for (i : 1..n-1)\n{ a }", "for i 1..Subtract(n, 1) {a}"),
            ("byte in; for (in in in) { a }", "Byte in; for in in in {a}"),
        ],
    );
}

#[test]
fn channels() {
    check_bodies(
        "",
        &[
            ("c!a,1; c!a(b,2); c!!a; c! !a", "c!a,1; c!a,b,2; c!!a; c!Not(a)"),
            ("c?a,1,-2,eval(x),_,true", "c?a,=1,=Negate(2),=x,_,=1"),
            ("c?a(b(c),d); c?(a,b); c??a", "c?a,b,c,d; c?a,b; c??a"),
            ("c?<a,1>; c??<a>", "c?<a,=1>; c??<a>"),
            ("c?[a(1)] && d??[b]", "And(c?[a,=1], d??[b])"),
        ],
    );
}

#[test]
fn separators() {
    check_bodies(
        "#define SUM(a, b) a + b",
        &[
            ("a\nb;; -> c --> d;", "a; b; c; d"),
            ("x = a\n-b", "x = a; Negate(b)"),
            ("x = a -\nb\n+ c", "x = Add(Subtract(a, b), c)"),
            ("x = (a\n-b)", "x = Subtract(a, b)"),
            ("c\n!a", "c; Not(a)"),
            ("c!a\n(b); c?a\n(b)", "c!a; b; c?a; b"),
            ("atomic { a } b; d_step { c }", "Atomic{a}; b; DStep{c}"),
            ("if :: a = 1fi do :: b od c", "if a = 1 fi; do b od; c"),
            ("{ a }\nunless { b }", "(Plain{a} unless Plain{b})"),
            // Each of these reaches SPIN as two lines.
            ("x = a /*\n*/ -b", "x = a; Negate(b)"),
            ("x = a \\\n -b", "x = a; Negate(b)"),
            ("x = SUM(a,\nb) -c", "x = Add(a, b); Negate(c)"),
            // And this as one.
            ("x = SUM(a\n-b, c)", "x = Add(Subtract(a, b), c)"),
        ],
    );
}

#[test]
fn select_is_literal_where_spin_rewrites_it() {
    check_bodies(
        "#define N 3\ninline pick() { select (i : 1 .. 2) }",
        &[
            ("select (i : 0 .. 32)", "choose i 0..32"),
            ("select (i:1..N)", "choose i 1..3"),
            ("select (i : 0 .. 33)", "count i 0..33"),
            ("select (my_i : 0 .. 1)", "count my_i 0..1"),
            ("select (a[0] : 0 .. 1)", "count a[0] 0..1"),
            ("select (i : 0 .. (1))", "count i 0..1"),
            ("select (i : false .. true)", "count i 0..1"),
            ("select (i : 0 ..\n1)", "count i 0..1"),
            ("pick()", "Inline{count i 1..2}"),
        ],
    );
}

#[test]
fn remote_references_and_other_colons() {
    check_bodies(
        "proctype P() { skip }",
        &[
            ("P@L; P[1]@L; P:x; P[1]:x[2]", "P@L; P[1]@L; P's x; P[1]'s x[2]"),
            ("(a -> P:x : b); (a -> b:c); L:x", "(a -> P's x : b); (a -> b : c); L: x"),
            ("a == Later:x; Later[1]:x", "Equal(a, Later's x); Later[1]'s x"),
        ],
    );
    let syntax = accepted("never { P:x } init { P:x } proctype P() { skip }");
    assert_eq!(print::items(&syntax.items[..2]), "Never {P's x}; active 1 init() {P: x}");
}

#[test]
fn encodings_and_line_endings_change_nothing() {
    let texts: [&[u8]; 4] = [
        b"#define A \\\n 1\ninit { a = A\nb }\n",
        b"\xef\xbb\xbf#define A \\\r\n 1\r\ninit { a = A\r\nb }\r\n",
        b"#define A \\ \r 1\rinit { a = A\rb }",
        b"#define A 1 // \xe9\ninit { a = A /* \xe9*/\nb } // \xff",
    ];
    for text in texts {
        assert_eq!(print::statements(print::last_body(&parse(text).unwrap())), "a = 1; b");
    }
}
