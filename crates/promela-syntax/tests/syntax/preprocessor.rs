//! Macros, conditionals and included files.

use std::fs;

use everyrun_promela_syntax::Options;

use crate::{accepted, print};

/// Checks the tokens that each text becomes after its directives. An `ltl` block shows them.
#[track_caller]
fn check(cases: &[(&str, &str, &str)]) {
    for (directives, text, expected) in cases {
        let syntax = accepted(&format!("{directives}\nltl {{ {text}\n}}"));
        assert_eq!(print::items(&syntax.items), format!("ltl {{{expected}}}"), "{directives}");
    }
}

#[test]
fn macros() {
    check(&[
        ("#define N 3", "1..N N..N", "1 .. 3 3 .. 3"),
        ("#define A (x)\n#define F(x) [x]", "A F F\n((a, b))", "( x ) F [ ( a , b ) ]"),
        ("#define F() a\n#define G(x) <x>", "F() G()", "a < >"),
        ("#define A 1\n#undef A", "A", "A"),
        ("#define LO\\\nNG 1 /* a\nb */ 2 // c", "LONG", "1 2"),
        ("#define A 1", r#""A // b" 'A'"#, r#""A // b" 'A'"#),
        ("#define L __LINE__", "L __FILE__ __COUNTER__ __COUNTER__", r#"2 "m.pml" 0 1"#),
        ("#\n# 7 \"other\"\n#line 9\n#pragma unknown", "__LINE__", "5"),
    ]);
}

#[test]
fn rescanning() {
    check(&[
        ("#define A B + A\n#define B A", "A B", "A + A B + A"),
        ("#define F(x) x + F(x)", "F(F(1))", "1 + F ( 1 ) + F ( 1 + F ( 1 ) )"),
        ("#define F(x) x * G\n#define G(x) F(x)", "F(2)(9)", "2 * 9 * G"),
        ("#define ID(x) x\n#define A ID(A) b", "A ID(ID)(1)", "A b ID ( 1 )"),
        ("#define PAIR 1, 2\n#define G(a, b) b\n#define F(x) G(x)", "F(PAIR)", "2"),
        ("#define F(x) x", "F(\n#if 0\na\n#else\nb\n#endif\n)", "b"),
    ]);
}

#[test]
fn stringizing_and_pasting() {
    let paste = "#define N 1\n#define J(a, b) a ## b\n#define K(a, b) J(a, b)";
    check(&[
        (paste, "J(x, N) K(x, N) J(1, 2) J(-, >)", "xN x1 12 ->"),
        (paste, "J(, N) J(N,) J(,) J(a b, c d)", "1 1 a bc d"),
        ("#define J(a, b, c) x a ## b ## c", "J(,,3) J(1,,3)", "x 3 x 13"),
        ("#define N 1\n#define S(x) #x", "S( N  +\n\"a\" ) S()", r#""N + \"a\"" """#),
    ]);
}

#[test]
fn variadic_macros() {
    check(&[
        ("#define F(a, ...) a: __VA_ARGS__", "F(1) F(1, 2, 3)", "1 : 1 : 2 , 3"),
        ("#define F(a, rest...) (a, ## rest)", "F(1) F(1, 2)", "( 1 ) ( 1 , 2 )"),
        ("#define F(...) 0 __VA_OPT__((+)) __VA_ARGS__", "F() F(1)", "0 0 ( + ) 1"),
    ]);
}

#[test]
fn conditions() {
    for condition in [
        "1 + 2 * 3 == 7 && (1 << 4 | 1) == 0x11 && 010 == 8 && 7 % 4 == 3",
        "defined A && defined(A) && !defined B && !B && A == 2 && HAS_A",
        "-1 < 0 && -1 > 0u && -8 >> 1 == -4 && ~0 == -1 && 1 << 40 > 1L",
        "1 || 1 / 0",
        "0 ? 1 / 0 : 'a' == 97 && '\\0' == 0",
    ] {
        let directives = "#define A 2\n#define HAS_A defined(A)";
        let text = |not| format!("\n#if {not}({condition})\nyes\n#else\nno\n#endif");
        check(&[(directives, &text(""), "yes"), (directives, &text("!"), "no")]);
    }
}

#[test]
fn groups() {
    check(&[
        ("", "\n#if 0\na\n#elif 1\nb\n#elif 1 / 0\nc\n#else\nd\n#endif", "b"),
        ("#define A", "\n#ifdef A\na\n#endif\n  #  ifndef A\nb\n#endif A", "a"),
        ("", "\n#if 0\n#if (\n#else\n#error\n#what\n#endif\ndon't /* \"\n#endif\na", "a"),
        ("", "\n#if 0\n/*\n#endif\n*/\n#endif\na", "a"),
    ]);
}

#[test]
fn warnings() {
    let syntax = accepted("#warning mind this\n#define A 1\n#define A 1\n#define A 2");
    let warnings: Vec<_> = syntax.warnings.iter().map(ToString::to_string).collect();
    assert_eq!(
        warnings,
        [
            "m.pml:1:1: #warning mind this",
            "m.pml:4:9: the macro `A` is redefined, and this definition wins",
        ]
    );
}

#[test]
fn includes_and_options() {
    let root = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("sub/a.h", "#include \"b.h\"\n#include \"../sub/b.h\"\n#include <c.h>"),
        ("sub/b.h", "#pragma once\nint beside = A"),
        ("lib/b.h", "int shadowed"),
        ("lib/c.h", "int found = F(B)"),
        ("bad.h", "\nint 1"),
        ("loop.h", "#include \"loop.h\""),
    ] {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let options = Options {
        defines: ["A", "B=2", "F(x)=x==3"].map(String::from).into(),
        include_dirs: vec![root.path().join("lib")],
        included: None,
    };
    let parse = |text: &str| {
        everyrun_promela_syntax::parse(&root.path().join("m.pml"), text.as_bytes(), &options)
    };

    let syntax = parse("#define FILE \"sub/a.h\"\n#include FILE").unwrap();
    assert_eq!(print::items(&syntax.items), "Int beside = 1; Int found = Equal(2, 3)");
    for (name, expected) in [
        ("bad.h", "bad.h:2:5: expected the name of a variable"),
        ("loop.h", "loop.h:1:10: `loop.h` includes itself"),
        ("sub", "m.pml:1:10: cannot find the file `sub`"),
    ] {
        let errors = parse(&format!("#include \"{name}\"")).err().unwrap();
        assert!(matches!(&errors[..], [only] if only.to_string().contains(expected)), "{errors:?}");
    }
}
