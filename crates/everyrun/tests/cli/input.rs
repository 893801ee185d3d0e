use std::io::Write;

use crate::Folder;

#[test]
fn files_as_users_save_them_give_the_same_counts() {
    let folder = Folder::new();
    let text = folder.read("peterson.pml");
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(text.as_bytes()).unwrap();
    let files = [
        ("windows.pml", format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")).into_bytes()),
        ("latin", [b"/* caf\xe9 */", text.as_bytes()].concat()),
        ("model.pml.gz", gzip.finish().unwrap()),
        ("model.pml.xz", liblzma::encode_all(text.as_bytes(), 1).unwrap()),
        ("model.pml.zst", zstd::encode_all(text.as_bytes(), 1).unwrap()),
    ];
    for (name, bytes) in files {
        folder.write(name, bytes);
        assert_eq!(
            folder.json(&format!("check {name} --count"), 0)["stats"]["states"],
            38,
            "{name}"
        );
    }
}

#[test]
fn errors_have_their_place_in_text_and_in_json() {
    let folder = Folder::with_model("#include \"part.h\"\ninit { set(1) }");
    std::fs::create_dir(folder.path("lib")).unwrap();
    folder.write("lib/part.h", "inline set(v) {\n  missing = v\n}");
    let error = &folder.json("check model.pml -I lib", 2)["error"];
    assert_eq!(
        (&error["file"], &error["line"], &error["column"]),
        (&"lib/part.h".into(), &2.into(), &3.into())
    );
    let finished = folder.run("check model.pml -I lib");
    assert!(
        finished.stdout.is_empty() && finished.stderr.contains("model.pml:2:8"),
        "{}",
        finished.stderr
    );
}

#[test]
fn bad_usage_and_unreadable_files_are_exit_2() {
    let folder = Folder::new();
    folder.write("broken.pml.gz", "not gzip");
    folder.write("huge.pml.zst", zstd::encode_all(&vec![b' '; 40 << 20][..], 1).unwrap());
    for (line, message) in [
        ("absent.pml", "cannot read absent.pml"),
        ("broken.pml.gz", "cannot read broken.pml.gz"),
        ("huge.pml.zst", "over the limit"),
        ("peterson.pml --threads 0", "--threads"),
        ("peterson.pml --memory 4", "unit"),
        ("peterson.pml --witness peterson.pml", "it is an input"),
    ] {
        let document = folder.json(&format!("check {line}"), 2);
        assert!(document["error"]["message"].as_str().unwrap().contains(message), "{document}");
    }
}
