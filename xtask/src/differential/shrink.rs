//! Cuts a program down by deleting lines, using its indentation to find whole statements.

use anyhow::Result;

/// Deletes lines from `text` for as long as what remains `is_interesting`.
pub fn shrink(text: &str, mut is_interesting: impl FnMut(&str) -> Result<bool>) -> Result<String> {
    let mut lines: Vec<_> = text.lines().collect();
    loop {
        let length = lines.len();
        // Going backwards removes the uses of a name before its declaration.
        for first in (0..length).rev() {
            for candidate in deletions(&lines, first) {
                if is_interesting(&render(&candidate))? {
                    lines = candidate;
                    break;
                }
            }
        }
        if lines.len() == length {
            return Ok(render(&lines));
        }
    }
}

fn render(lines: &[&str]) -> String {
    lines.join("\n") + "\n"
}

/// The program without the statement at line `first`, and with only the inside of that statement.
fn deletions<'a>(lines: &[&'a str], first: usize) -> Vec<Vec<&'a str>> {
    let (before, rest) = (&lines[..first], &lines[first..]);
    let length = statement_length(rest);
    let mut candidates = vec![[before, &rest[length..]].concat()];
    if length > 2 && rest[0].ends_with('{') {
        let inside = rest[1..length - 1].iter().map(|line| line.strip_prefix("  ").unwrap_or(line));
        candidates.push([before, &inside.collect::<Vec<_>>(), &rest[length..]].concat());
    }
    candidates
}

/// How many of `lines` belong to the statement or option that starts on the first.
fn statement_length(lines: &[&str]) -> usize {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let is_option = lines[0].trim_start().starts_with("::");
    let continues = |line: &&&str| {
        let word = line.trim_start();
        let is_part = ["::", "}", "fi", "od"].iter().any(|start| word.starts_with(start));
        indent(line) > indent(lines[0]) || indent(line) == indent(lines[0]) && is_part && !is_option
    };
    1 + lines[1..].iter().take_while(continues).count()
}

#[cfg(test)]
mod tests {
    #[test]
    fn keeps_only_what_matters() {
        let text = "init {\n  if\n  :: a;\n     b\n  fi;\n  atomic {\n    c;\n    bug\n  }\n}\n";
        let is_interesting = |text: &str| {
            let count = |word| text.matches(word).count();
            let is_balanced = count("{") == count("}") && count("if\n") == count("fi;");
            Ok(is_balanced && text.starts_with("init") && text.contains("bug"))
        };
        assert_eq!(super::shrink(text, is_interesting).unwrap(), "init {\n  bug\n}\n");
    }
}
