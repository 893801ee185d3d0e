//! The models that the benchmarks run on.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::model::Model;
use crate::workspace;

/// Models in `xtask/models`, at sizes that give a few million states.
const SCALED: &[(&str, &[&str])] = &[
    ("filter.pml", &["N=4"]),
    ("window.pml", &["WINDOW=3", "LINK=4"]),
    ("bank.pml", &["CLIENTS=3", "COINS=4"]),
    ("fork-join.pml", &["LEAVES=6"]),
];

/// Where a corpus is looked for, from the root of the workspace.
pub const DEFAULT_CORPUS: &str = "../shared/corpus/promela";

/// One of the models in `xtask/models`.
pub fn scaled(file: &str, defines: &[&str]) -> Model {
    let path = workspace::root().join("xtask/models").join(file);
    Model { path, defines: defines.iter().map(|&define| define.to_owned()).collect() }
}

/// The large models of the corpus, if there is one, and then our own.
pub fn large(corpus: Option<&Path>) -> Result<Vec<Model>> {
    let default = workspace::root().join(DEFAULT_CORPUS);
    let mut models = match corpus.or(default.is_dir().then_some(&default)) {
        Some(corpus) => large_in(corpus)
            .with_context(|| format!("cannot read {}/expected.tsv", corpus.display()))?,
        None => Vec::new(),
    };
    models.extend(SCALED.iter().map(|(file, defines)| scaled(file, defines)));
    Ok(models)
}

fn large_in(corpus: &Path) -> Result<Vec<Model>> {
    let corpus = corpus.canonicalize()?;
    let table = fs::read_to_string(corpus.join("expected.tsv"))?;
    let mut rows = table.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let header = rows.next().unwrap_or_default();
    let column = |name| header.iter().position(|&h| h == name).context(format!("no {name} column"));
    let (file, size) = (column("file")?, column("size")?);
    let large = rows.filter(|row| row.get(size) == Some(&"large"));
    large.map(|row| Ok(Model::new(corpus.join(row.get(file).context("short row")?)))).collect()
}

/// The Promela models in `examples`.
pub fn small() -> Result<Vec<Model>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(workspace::root().join("examples"))? {
        paths.push(entry?.path());
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "pml"));
    paths.sort();
    Ok(paths.into_iter().map(Model::new).collect())
}
