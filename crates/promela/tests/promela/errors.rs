//! Models that parse and mean nothing.

use crate::try_load;

#[test]
fn each_mistake_is_reported_at_its_place() {
    let cases = [
        ("byte count; init { cuont++ }", "1:20: `cuont` is not declared"),
        ("byte a[2]; init { a = 1 }", "1:19: `a` is an array"),
        ("byte a; init { a!1 }", "1:16: `a` is not a channel"),
        ("init { goto nowhere }", "1:13: `init` has no label `nowhere`"),
        ("init { break }", "1:8: `break` is not inside a loop"),
        ("proctype P(byte a) { skip } init { run P() }", "1:36: `P` takes 1"),
        ("proctype P() { skip }", "1:10: no process runs"),
        (
            "active [200] proctype P() { skip } active [99] proctype Q() { skip }",
            "1:57: the model starts with more than 255",
        ),
        ("int a[1000000]; init { skip }", "1:5: this takes the variables to 4000005 bytes"),
        ("init { a: goto b; b: goto a }", "these jumps go round"),
    ];
    for (text, expected) in cases {
        let found = try_load(text).err().expect(text)[0].to_string();
        assert!(found.contains(expected), "{text}: {found}");
    }
}

#[test]
fn several_mistakes_are_reported_at_once_with_a_suggestion() {
    let errors = try_load("byte count;\ninit {\n cuont++;\n run Q()\n}").err().unwrap();
    let lines: Vec<_> = errors.iter().map(|error| error.place.as_ref().unwrap().line).collect();
    assert_eq!(lines, [3, 4]);
    assert_eq!(errors[0].help.as_deref(), Some("did you mean `count`?"));
}
