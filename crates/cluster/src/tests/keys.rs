use super::KEY;
use crate::Key;

const TEXT: &str =
    "everyrun-key 1 0707070707070707070707070707070707070707070707070707070707070707";

#[test]
fn the_format_is_stable_and_survives_editors() {
    assert_eq!(KEY.to_text(), TEXT);
    assert_eq!(Key::from_text(&format!("\u{feff}{TEXT} \t\r\n\r\n")).unwrap().seed, KEY.seed);
}

#[test]
fn other_text_is_refused_without_being_shown() {
    for (text, why) in [
        ("", "not an everyrun key"),
        ("ssh-ed25519 0707", "not an everyrun key"),
        (&TEXT[..TEXT.len() - 2], "damaged"),
        (&format!("{TEXT}\n{TEXT}"), "damaged"),
        (&TEXT.replace(" 1 ", " 2 "), "a format that this version of everyrun does not know"),
    ] {
        let message = Key::from_text(text).unwrap_err().message;
        assert!(message.contains(why) && !message.contains("07"), "{message}");
    }
}

#[test]
fn a_key_file_is_new_and_never_overwritten() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("key");
    assert!(Key::load(&path).unwrap_err().message.starts_with("cannot read"));
    let key = Key::create(&path).unwrap();
    assert!(Key::create(&path).unwrap_err().message.ends_with("already exists"));
    assert_eq!(Key::load(&path).unwrap().seed, key.seed);
    assert_ne!(key.seed, Key::generate().seed);
}

#[cfg(unix)]
#[test]
fn a_key_file_that_others_can_read_is_refused_with_the_fix() {
    use std::os::unix::fs::PermissionsExt;

    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("key");
    Key::create(&path).unwrap();
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o640)).unwrap();
    assert!(Key::load(&path).unwrap_err().help.unwrap().contains("chmod 600"));
}
