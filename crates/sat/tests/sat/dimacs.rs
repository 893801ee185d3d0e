//! The reader.

use everyrun_sat::Dimacs;

/// The clauses and then the warnings, or the error.
fn read(text: &str) -> String {
    match Dimacs::read(text.as_bytes(), "f") {
        Ok(Dimacs { cnf, warnings, .. }) => {
            let warnings: String = warnings.iter().map(|it| format!("; {it}")).collect();
            format!("{:?}{warnings}", cnf.clauses().collect::<Vec<_>>())
        }
        Err(error) => error.to_string(),
    }
}

#[test]
fn the_usual_quirks_change_nothing() {
    for text in [
        "p cnf 3 2\n1 -2 0\n3 0\n",
        "c first\np cnf 3 2 c aside\nc\n1 -2 0 c more 4 0\n  comment\n3 0\nc last",
        "p cnf 3 2\n1\n\n-2\nc within\n0 3\n0",
        "\u{feff}p\tcnf  3\t2 \r\n\t+1 -02 0\r\n3 0\r\n\x1a",
        "p cnf 3 2\n 1 -2 0\n3 0\n%\n0\n\n",
        "p cnf 99999999999999999999999 2\n1 -2 0 3 0",
    ] {
        assert_eq!(read(text), "[[1, -2], [3]]", "{text:?}");
    }
    assert_eq!(read("p cnf 0 0"), "[]");
    assert_eq!(read("p cnf 1 2\n0\n1 1 -1 0"), "[[], [1, 1, -1]]");
}

#[test]
fn what_is_odd_or_wrong_is_reported_with_its_place() {
    for (text, expected) in [
        (
            "p cnf 2 1\n1 0 2 0",
            "[[1], [2]]; f:1:9: the header's count of clauses is 1, and the file has 2",
        ),
        ("p cnf 1 1\n1 2 3 0", "[[1, 2, 3]]; f:2:3: variable 2 is beyond the header's count of 1"),
        ("p cnf 2 1\n1 2\n", "[[1, 2]]; f:2:4: the last clause does not end with 0"),
        ("1 0", "[[1]]; f has no header to show that it is whole"),
        (
            "p cnf 2 9000000000\n1 0",
            "f:1:9: the header's count of clauses is 9000000000, and the file has 1: it may be cut short",
        ),
        ("p cnf 22 1\n1 2", "f:2:4: the last clause does not end with 0"),
        ("p cnf 2 2\n1 2\n", "f:2:4: the last clause does not end with 0"),
        ("", "f:1:1: there is no header and no clause"),
        ("c old\rp cnf 0 0\r", "f:1:1: the lines end in a bare carriage return"),
        ("p cnf 2", "f:1:8: the header is incomplete"),
        ("p wcnf 2 1 9", "f:1:3: only the format `cnf` is supported"),
        ("p cnf -2 1", "f:1:7: expected a count"),
        ("p cnf 2 1 0", "f:1:11: the header has more than two counts"),
        ("p cnf 1 1\np cnf 1 1", "f:2:1: a file has one header, before its clauses"),
        ("p cnf 2 1\n1 2.5 0", "f:2:3: expected a literal"),
        ("p cnf 2 1\n1 - 0", "f:2:3: expected a literal"),
        ("p cnf 2 1\n1 -0", "f:2:3: expected a literal"),
        ("p cnf 2 1\n-2147483648 0", "f:2:1: a variable's number is at most 2147483647"),
        ("p cnf 2 1\n1 0\n%\n2 0", "f:4:1: there is more after the `%` that ends the formula"),
    ] {
        assert_eq!(read(text), expected, "{text:?}");
    }
}

#[test]
fn sparse_variables_are_renumbered_and_come_back_by_name() {
    let read = |text: &str| Dimacs::read(text.as_bytes(), "f").unwrap();
    let sparse = read("p cnf 2147483647 2\n-2147483647 70 0 -70 0");
    assert_eq!(sparse.cnf.clauses().collect::<Vec<_>>(), [&[-2, 1][..], &[-1]]);
    assert_eq!(sparse.names.literals(&[false, true]), [-70, 2147483647]);
    assert_eq!(read("p cnf 5 1\n4 0").names.literals(&[true]), [-1, -2, -3, 4, -5]);
}
