//! Where on the disk a module lies: by its path in a package, as in WESL, or by its `#define_import_path`.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use turaco_core::limits;

use crate::read_file;
use crate::shader::text::Files;

const MANIFESTS: [&str; 3] = ["wesl.toml", "Cargo.toml", "package.json"];
/// Where a package may keep its modules.
const ROOTS: [&str; 3] = ["src", "shaders", ""];
const EXTENSIONS: [&str; 2] = ["wesl", "wgsl"];

/// For each folder that has been walked, the files that declare each import path.
#[derive(Default)]
pub(super) struct Search(FxHashMap<PathBuf, FxHashMap<String, Vec<PathBuf>>>);

/// The path after `#define_import_path`.
pub(super) fn declared_path(text: &str) -> Option<&str> {
    text.lines().find_map(|line| line.trim_start().strip_prefix("#define_import_path")?.split_whitespace().next())
}

impl Search {
    /// Nothing if there is no such module, or if two files of one folder claim to be it.
    pub fn find(&mut self, files: &Files, from: usize, module: &[Rc<str>]) -> Option<PathBuf> {
        let (own, (first, rest)) = (files.path(from), module.split_first()?);
        let folders: Vec<PathBuf> = files.folders.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
        if let Some(name) = first.strip_prefix('"').and_then(|name| name.strip_suffix('"')) {
            let above = own.into_iter().flat_map(|own| own.ancestors().skip(1));
            return folders
                .iter()
                .map(PathBuf::as_path)
                .chain(above)
                .map(|folder| folder.join(name))
                .find(|path| path.is_file());
        }
        let package =
            own.and_then(|own| own.ancestors().find(|folder| MANIFESTS.iter().any(|name| folder.join(name).is_file())));
        let home = files.path(0).and_then(Path::parent).map(Path::to_owned);
        if &**first == "super" {
            let levels = module.iter().take_while(|name| &***name == "super").count();
            return file_in(own?.ancestors().nth(levels)?, &module[levels..]);
        }
        if &**first == "package" {
            let roots = package.into_iter().flat_map(|package| ROOTS.map(|root| package.join(root)));
            return file_in(
                &roots.chain(folders).chain(home).find(|root| own.is_some_and(|own| own.starts_with(root)))?,
                rest,
            );
        }
        let named = packages_named(first, &folders, package);
        let roots = || named.iter().flat_map(|package| ROOTS.map(|root| package.join(root)));
        let by_place = roots().find_map(|root| file_in(&root, rest));
        let by_place = by_place.or_else(|| folders.iter().chain(&home).find_map(|folder| file_in(folder, module)));
        let wanted = module.join("::");
        let is_meant =
            |path: &PathBuf| read_file(path).is_ok_and(|it| declared_path(&it.text).is_none_or(|own| own == wanted));
        by_place.filter(is_meant).or_else(|| {
            let mut places = named.iter().chain(&folders).chain(&home).map(PathBuf::as_path).chain(package);
            let claims = places.find_map(|folder| self.declared_in(folder).get(&wanted).cloned())?;
            <[PathBuf; 1]>::try_from(claims).ok().map(|[only]| only)
        })
    }

    fn declared_in(&mut self, folder: &Path) -> &FxHashMap<String, Vec<PathBuf>> {
        self.0.entry(folder.to_owned()).or_insert_with(|| {
            let (mut declared, mut pending) = (FxHashMap::<_, Vec<_>>::default(), vec![folder.to_owned()]);
            for _ in 0..limits::SHADER_SEARCH {
                let Some(path) = pending.pop() else { break };
                if EXTENSIONS.iter().any(|known| path.extension().is_some_and(|own| own == *known)) && path.is_file() {
                    let claim = read_file(&path).ok().and_then(|file| declared_path(&file.text).map(str::to_owned));
                    claim.into_iter().for_each(|claim| declared.entry(claim).or_default().push(path.clone()));
                } else if !path.is_symlink() {
                    let is_skipped =
                        |path: &PathBuf| name_of(path).starts_with('.') || path.join("CACHEDIR.TAG").exists();
                    pending.extend(entries(&path).filter(|path| !is_skipped(path)));
                }
            }
            declared
        })
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn file_in(root: &Path, module: &[Rc<str>]) -> Option<PathBuf> {
    let stem = module.iter().fold(root.to_owned(), |path, name| path.join(&**name));
    let stem = if module.is_empty() { stem.join("package") } else { stem };
    EXTENSIONS.iter().map(|extension| stem.with_added_extension(extension)).find(|path| path.is_file())
}

/// A folder's name as its package and its version, as in `bevy_pbr-0.18.1`.
fn split_version(folder: &Path) -> (&str, &str) {
    let name = name_of(folder);
    let dash = name.match_indices('-').find(|(at, _)| name[at + 1..].starts_with(|first: char| first.is_ascii_digit()));
    name.split_at(dash.map_or(name.len(), |(at, _)| at))
}

/// The folders of a package: those that the user names or that lie in them, then the importer's own and its neighbours.
/// Of several versions side by side, only the importer's is taken.
fn packages_named(name: &str, folders: &[PathBuf], own: Option<&Path>) -> Vec<PathBuf> {
    let is_named = |folder: &Path| split_version(folder).0 == name;
    let within = |parent: &Path| {
        let mut found: Vec<_> = entries(parent).filter(|folder| is_named(folder) && folder.is_dir()).collect();
        if found.len() > 1 {
            found.retain(|folder| split_version(folder).1 == own.map_or("", |own| split_version(own).1));
        }
        found
    };
    let at_or_in = |folder: &Path| if is_named(folder) { vec![folder.to_owned()] } else { within(folder) };
    let beside = own.map(|own| if is_named(own) { own } else { own.parent().unwrap_or(own) });
    let installed = own.map(|own| own.join("node_modules"));
    folders.iter().map(PathBuf::as_path).chain(beside).chain(installed.as_deref()).flat_map(at_or_in).collect()
}
