//! The manual is true: its transcripts run, and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use crate::sandbox::Sandbox;

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub fn files(path: &Path, extension: &str) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path(), extension)).collect(),
        Err(_) => path.extension().filter(|found| *found == extension).map(|_| path.to_owned()).into_iter().collect(),
    }
}

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let paths = ["README.md", "CHANGELOG.md", "docs"].into_iter().flat_map(|name| files(&root().join(name), "md"));
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
}

/// The commands after `$ ` in a page's `console` blocks, with their continued lines and here-documents.
fn commands(page: &str) -> Vec<String> {
    let mut commands = Vec::new();
    for block in page.split("```console\n").skip(1) {
        assert!(block.starts_with("$ "), "a console block must start with a command:\n{block}");
        let mut lines = block.lines().take_while(|line| *line != "```");
        while let Some(line) = lines.next() {
            let Some(mut command) = line.strip_prefix("$ ").map(str::to_owned) else { continue };
            let last = command.split_once("<<'").map(|(_, rest)| format!("\n{}", rest.split('\'').next().unwrap()));
            while command.ends_with('\\') || last.as_ref().is_some_and(|last| !command.ends_with(last)) {
                command = format!("{command}\n{}", lines.next().expect("the command should end within its block"));
            }
            commands.push(command);
        }
    }
    commands
}

/// The output shown is not compared, since trained numbers and timings differ between machines.
#[test]
fn every_command_in_a_transcript_succeeds() {
    let (mut ran, mut failures) = (0, Vec::new());
    for (path, page) in pages() {
        let sandbox = Sandbox::new();
        sandbox.ok(&format!("rm -f ./* && mkdir target && cp -R '{}/examples' .", root().display()));
        for command in commands(&page) {
            let outcome = sandbox.write(".command", format!("{command}\n")).run("bash -e -o pipefail .command");
            ran += 1;
            if outcome.code != Some(0) {
                failures.push(format!("{}\n$ {command}\n{}{}", path.display(), outcome.stdout, outcome.stderr));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(ran > 10, "only {ran} commands were found");
}

#[test]
fn every_link_to_a_file_leads_to_one() {
    let mut broken = Vec::new();
    for (path, page) in pages() {
        let prose = page.split('`').step_by(2).collect::<String>();
        for target in prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            if !target.contains("://") && !path.parent().unwrap().join(target).exists() {
                broken.push(format!("{}: {target}", path.file_name().unwrap().display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
