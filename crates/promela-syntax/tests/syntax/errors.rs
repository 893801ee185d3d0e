//! Each mistake gives one error, at the mistake, with help.

use crate::refused;

#[track_caller]
fn check(text: &str, expected: &[&str]) {
    let errors = refused(text);
    assert!(errors.iter().all(|error| error.help.is_some()), "{errors:#?}");
    let found: Vec<_> =
        errors.iter().map(|error| error.to_string().replace("m.pml:", "")).collect();
    assert_eq!(found, expected, "{text}");
}

#[track_caller]
fn check_each(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        check(text, &[expected]);
    }
}

#[test]
fn directives() {
    check_each(&[
        ("a /* b", "1:3: this comment is never closed"),
        ("#if 1", "1:1: this conditional is never closed"),
        ("#endif", "1:1: `#endif` without `#if`"),
        ("#if 1\n#else\n#elif 1\n#endif", "3:1: `#elif` after `#else`"),
        ("#if 1 +\n#endif", "1:7: expected a value, found the end of the line"),
        ("#if 1 / N\n#endif", "1:7: division by zero"),
        ("#error N isn't set", "1:1: #error N isn't set"),
        ("#defin A", "1:1: unknown directive `#defin`"),
        ("#define 1", "1:9: expected the name of a macro"),
        ("#define F(a, a)", "1:14: two parameters are named `a`"),
        ("#define F(a) a ##", "1:16: a macro cannot start or end with `##`"),
        ("#define F(a) a ## +\nF(x)", "2:1: `x` and `+` do not join into one token"),
        ("#define F(a) a\nF(1, 2)", "2:1: the macro `F` takes 1 argument, not 2"),
        ("#define F(a) a\nF(1", "2:1: the call of the macro `F` is never closed"),
        ("#include \"absent.h\"\nABSENT(1)", "1:10: cannot find the file `absent.h`"),
    ]);
}

#[test]
fn declarations() {
    check_each(&[
        ("byte init;", "1:6: expected the name of a variable, found `init`"),
        ("byte a[2][2];", "1:10: an array has only one dimension"),
        ("unsigned a : 33", "1:14: this is not a possible width"),
        ("byte a : 3", "1:8: only `unsigned` takes a width"),
        ("int a = 4294967296", "1:9: this number does not fit in 32 bits"),
        ("chan c = [1] { byte }", "1:14: expected `of`, found `{`"),
        ("mtype = { a, len }", "1:14: expected the name of a constant, found `len`"),
        ("proctype P(a) { skip }", "1:12: expected a type and a name, found `a`"),
        ("proctype P(byte a = 1) { skip }", "1:17: a parameter cannot have an initializer"),
        ("init { L: byte a }", "1:8: a declaration cannot have a label"),
        ("ltl p { }", "1:1: this `ltl` block has no formula"),
        ("ltl p { [](a }", "1:14: expected `)`, found `}`"),
    ]);
}

#[test]
fn statements() {
    check_each(&[
        ("init { a = 1 b = 2 }", "1:14: expected the end of the statement, found `b`"),
        ("init { a += 1 }", "1:11: expected an expression, found `=`"),
        ("init { a = (1\n b = 2 }", "1:13: expected `)` after `1`"),
        ("init { if :: fi }", "1:11: expected a statement after this"),
        ("init { if (a) { b } else { c } }", "1:11: expected `::`, found `(`"),
        ("init { for (i = 0; i < 2; i++) { a } }", "1:15: expected `:`, found `=`"),
        ("init { do :: if :: a od }", "1:22: expected `fi`, found `od`"),
        ("init { a\nproctype P() { b }", "1:6: this `{` is never closed"),
        ("init { a } b; c }", "1:12: expected a declaration or a `proctype`, found `b`"),
        ("init { select (i : 2 .. 1) }", "1:20: this range is empty"),
        ("init { a = \u{201c} }", "1:12: expected an expression, found the character U+201C"),
        (
            "init { printf(\"a);\n b }",
            "1:15: expected a string, found a quote that is never closed",
        ),
        ("init { c_code { int *p; } a b c }", "1:8: embedded C (`c_code`) is not supported"),
        ("c_decl { x }", "1:1: embedded C (`c_decl`) is not supported"),
    ]);
}

#[test]
fn inlines() {
    check_each(&[
        ("init { f(1) }", "1:8: `f` is not an inline or a macro"),
        ("inline f(a) { a } init { f() }", "1:26: the inline `f` takes 1 argument, not 0"),
        ("inline f() { g() } inline g() { f() } init { f() }", "1:33: the inline `f` calls itself"),
        ("inline f() { return 1 } init { f() }", "1:14: there is nothing to return a value to"),
        (
            "inline f() { a } init { 1 + f() }",
            "1:29: an inline cannot be called within an expression",
        ),
        (
            "inline f(byte a) { a } init { f(1) }",
            "1:10: expected the name of a parameter, found `byte`",
        ),
        ("inline f() { a\ninit { f() }", "1:12: this `{` is never closed"),
        ("inline f() { a } inline f() { b }", "1:25: the inline `f` is defined twice"),
    ]);
}

#[test]
fn several_are_reported_at_once() {
    let text = "byte a = ;\nbyte 1\ninit {\n  a = * 2\n  if\n  :: (a +\n ) -> b = ]\n  :: ok\n  fi\n}\n\
                never { do :: a fi }\nproctype P() { goto }";
    check(
        text,
        &[
            "1:10: expected an expression, found `;`",
            "2:6: expected the name of a variable, found `1`",
            "4:7: expected an expression, found `*`",
            "7:2: expected an expression, found `)`",
            "7:11: expected an expression, found `]`",
            "11:17: expected `od`, found `fi`",
            "12:21: expected a label, found `}`",
        ],
    );
}
