//! Writing a file so that a failure leaves the old one as it was.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Whether the path is `-`, which stands for standard input or output.
pub fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether the path leads to a pipe, a device or an open descriptor, which can only be written in place.
pub fn is_stream(path: &Path) -> bool {
    let descriptors = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
    is_standard(path)
        || descriptors.iter().any(|descriptor| path.starts_with(descriptor))
        || fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// Lets `write` fill a temporary file, and moves it into place only once all of it is on disk.
///
/// A file that is replaced keeps its permissions, and a symbolic link is written through. A stream is written directly.
pub fn write_atomically<T>(path: &Path, write: impl FnOnce(&mut (dyn Write + Send)) -> Result<T>) -> Result<T> {
    if is_standard(path) {
        return write_buffered(path, io::stdout(), write);
    }
    if is_stream(path) {
        return write_buffered(path, OpenOptions::new().append(true).open(path).map_err(Error::file(path))?, write);
    }
    let replacement = Replacement::of(path)?;
    let value = write_buffered(path, replacement.file(), write)?;
    replacement.commit().map_err(Error::file(path))?;
    Ok(value)
}

/// [`write_atomically`], for content that is already in memory.
pub fn write_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    write_atomically(path, |file| file.write_all(bytes).map_err(Error::file(path)))
}

/// Fails as [`write_atomically`] would, so that no costly work is done for a file that cannot be written.
pub fn check_writable(path: &Path) -> Result<()> {
    if is_stream(path) { Ok(()) } else { Replacement::of(path).map(drop) }
}

/// Whether writing to one path would replace the file at the other, by whatever names they reach it.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let place = |path: &Path| {
        let target = follow_links(path).ok()?;
        let name = target.file_name()?;
        target.canonicalize().or_else(|_| folder_of(&target).canonicalize().map(|folder| folder.join(name))).ok()
    };
    !is_stream(a) && !is_stream(b) && place(a).is_some_and(|a| Some(a) == place(b))
}

fn write_buffered<T>(
    path: &Path,
    sink: impl Write + Send,
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result<T>,
) -> Result<T> {
    let mut writer = BufWriter::new(sink);
    let value = write(&mut writer)?;
    writer.flush().map_err(Error::file(path))?;
    Ok(value)
}

/// A temporary file beside the one that it will replace. It is deleted if dropped.
pub struct Replacement {
    temporary: NamedTempFile,
    target: PathBuf,
}

impl Replacement {
    /// Starts a file that will take the place of `path`.
    pub fn of(path: &Path) -> Result<Self> {
        Self::create(path).map_err(Error::file(path))
    }

    fn create(path: &Path) -> io::Result<Self> {
        let target = follow_links(path)?;
        if target.is_dir() || target.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(io::Error::new(ErrorKind::IsADirectory, "this is a folder; name a file in it"));
        }
        let folder = folder_of(&target);
        if !folder.is_dir() {
            return Err(io::Error::new(ErrorKind::NotFound, format!("there is no folder {}", folder.display())));
        }
        // Renaming would get round a file's protection, so ask for the right to write it.
        let permissions = match OpenOptions::new().write(true).open(&target) {
            Ok(old) => Some(old.metadata()?.permissions()),
            Err(error) if error.kind() == ErrorKind::NotFound && target.file_name().is_some() => None,
            Err(error) => return Err(error),
        };
        // Opened like any new file, so that the user's umask decides who may read it.
        let open = |name: &Path| OpenOptions::new().read(true).append(true).create_new(true).open(name);
        let temporary = tempfile::Builder::new().prefix(".turaco-").suffix(".tmp").make_in(folder, open)?;
        if let Some(permissions) = permissions {
            temporary.as_file().set_permissions(permissions)?;
        }
        Ok(Self { temporary, target })
    }

    /// Where to write.
    pub fn file(&self) -> &File {
        self.temporary.as_file()
    }

    /// Puts what was written in its place.
    pub fn commit(self) -> io::Result<File> {
        self.file().sync_all()?;
        self.temporary.persist(&self.target).map_err(|failure| failure.error)
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Unlike `canonicalize`, this follows a link to a file that does not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path = folder_of(&path).join(target);
    }
    Err(io::Error::other("the symbolic links form a loop"))
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn put(path: &Path, text: &str) -> Result<()> {
        write_atomically(path, |out| out.write_all(text.as_bytes()).map_err(Error::file(path)))
    }

    fn mode(path: &Path) -> u32 {
        path.metadata().unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn a_failure_leaves_the_old_file_and_no_litter() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        put(&path, "old").unwrap();
        let failed = write_atomically(&path, |out| {
            out.write_all(&[0; 100_000]).unwrap();
            Err::<(), _>(Error::Interrupted)
        });
        assert!(failed.is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn permissions_are_those_of_a_plain_write() {
        let folder = tempfile::tempdir().unwrap();
        let (ours, plain) = (folder.path().join("ours"), folder.path().join("plain"));
        put(&ours, "a").unwrap();
        fs::write(&plain, "a").unwrap();
        assert_eq!(mode(&ours), mode(&plain));
        fs::set_permissions(&ours, fs::Permissions::from_mode(0o640)).unwrap();
        put(&ours, "b").unwrap();
        assert_eq!(mode(&ours), 0o640);
    }

    #[test]
    fn links_are_written_through() {
        let folder = tempfile::tempdir().unwrap();
        let (link, real) = (folder.path().join("link"), folder.path().join("real"));
        symlink("real", &link).unwrap();
        assert!(is_same_file(&link, &real));
        put(&link, "text").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&real).unwrap(), "text");
    }

    #[test]
    fn a_target_that_cannot_be_written_is_named_with_the_cause() {
        let folder = tempfile::tempdir().unwrap();
        let refusal = |path: &Path| check_writable(path).unwrap_err().to_string();
        assert!(refusal(folder.path()).contains("is a folder"));
        assert!(refusal(&folder.path().join("absent/out")).contains("there is no folder"));
        symlink("loop", folder.path().join("loop")).unwrap();
        assert!(refusal(&folder.path().join("loop")).contains("form a loop"));
    }
}
