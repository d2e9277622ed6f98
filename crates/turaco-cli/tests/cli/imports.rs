//! Imports run one way: between crates as the architecture guide says, and with no cycle inside a crate.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::manual::{files, root};

/// A module's path from its crate's root.
type Module = Vec<String>;

fn crates() -> impl Iterator<Item = PathBuf> {
    fs::read_dir(root().join("crates")).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn each_crate_uses_only_those_above_it_in_the_architecture_guide() {
    let guide = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let section = guide.split("\n## ").find(|section| section.starts_with("Crates")).unwrap();
    let order: Vec<&str> = section.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    for folder in crates() {
        let name = folder.file_name().unwrap().to_str().unwrap();
        let rank = order.iter().position(|listed| *listed == name).unwrap_or_else(|| panic!("the guide lacks {name}"));
        let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap();
        let tables = manifest.split("\n[").filter(|table| table.starts_with("dependencies]"));
        for used in tables.flat_map(str::lines).filter_map(|line| line.split(['.', ' ']).next()) {
            assert!(!order[rank..].contains(&used), "{name} uses {used}");
        }
    }
}

#[test]
fn each_crate_behind_the_public_api_denies_missing_docs() {
    let library = |name: &str| fs::read_to_string(root().join(format!("crates/{name}/src/lib.rs"))).unwrap();
    let api = library("turaco");
    let names: BTreeSet<&str> =
        api.lines().filter_map(|line| line.strip_prefix("pub use ")?.split(':').next()).collect();
    assert!(names.contains("turaco_core"), "{names:?}");
    for name in names {
        assert!(library(&name.replace('_', "-")).contains("\n#![deny(missing_docs)]\n"), "{name}");
    }
}

#[test]
fn no_modules_import_each_other_in_a_cycle() {
    let cycles: Vec<String> = crates().filter_map(|folder| cycle(&folder.join("src"))).collect();
    assert!(cycles.is_empty(), "{cycles:#?}");
}

#[test]
fn a_cycle_through_folders_and_nested_lists_is_found() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    fs::create_dir(folder.path().join("a")).unwrap();
    write("a/mod.rs", "");
    write("a/inner.rs", "use super::super::b::B;");
    write("b.rs", "use crate::{Error, c::{C, D}};");
    write("c.rs", "// use crate::a;");
    assert_eq!(cycle(folder.path()), None);
    write("c.rs", "fn c() { crate::a::inner::f() }");
    assert!(cycle(folder.path()).unwrap().ends_with("a, b, c"));
}

/// Sibling modules that import each other, directly or not. What is inside a folder counts as the folder's.
fn cycle(source: &Path) -> Option<String> {
    let module = |path: &Path| -> Module {
        let parts = path.strip_prefix(source).unwrap().with_extension("");
        let parts = parts.iter().map(|part| part.to_str().unwrap().to_owned());
        parts.filter(|part| !["mod", "lib", "main"].contains(&part.as_str())).collect()
    };
    let paths: BTreeMap<Module, PathBuf> = files(source, "rs").into_iter().map(|path| (module(&path), path)).collect();
    let mut edges = BTreeSet::new();
    for (from, path) in paths.iter().filter(|(_, path)| !path.ends_with("tests.rs")) {
        for to in imports(&fs::read_to_string(path).unwrap(), from) {
            let parting = from.iter().zip(&to).position(|(a, b)| a != b);
            edges.extend(parting.map(|depth| (from[..=depth].to_vec(), to[..=depth].to_vec())));
        }
    }
    // An edge of a cycle has another before it and another after it.
    loop {
        let (starts, ends): (BTreeSet<Module>, BTreeSet<Module>) = edges.iter().cloned().unzip();
        if starts == ends {
            let names: Vec<String> = starts.iter().map(|module| module.join("::")).collect();
            return (!names.is_empty()).then(|| format!("{}: {}", source.display(), names.join(", ")));
        }
        edges.retain(|(from, to)| ends.contains(from) && starts.contains(to));
    }
}

/// Each path from `crate` or `super` in a file's code, less its tests, as a path from the crate's root.
fn imports(text: &str, from: &Module) -> Vec<Module> {
    let code = text.split("\nmod tests {").next().unwrap().lines().filter(|line| !line.trim_start().starts_with("//"));
    let code = code.collect::<Vec<_>>().join(" ").replace("::", ":");
    let is_gap = |letter: char| !letter.is_alphanumeric() && letter != '_';
    let (mut found, mut path, mut lists) = (Vec::new(), None::<Module>, Vec::new());
    for piece in code.split_inclusive(is_gap) {
        let (word, gap) = piece.split_at(piece.find(is_gap).unwrap_or(piece.len()));
        match (word, &mut path) {
            ("crate", _) => path = Some(Vec::new()),
            ("super", _) => _ = path.get_or_insert_with(|| from.clone()).pop(),
            (word, Some(path)) if !word.is_empty() => path.push(word.to_owned()),
            _ => {}
        }
        match gap {
            ":" => {}
            "{" if word.is_empty() && path.is_some() => lists.extend(path.clone()),
            _ => {
                found.extend(path.take());
                if gap == "}" {
                    lists.pop();
                }
                path = lists.last().cloned();
            }
        }
    }
    found
}
