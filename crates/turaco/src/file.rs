//! Writing a file so that a failure leaves the old one as it was.

use std::io::{BufWriter, Write};
use std::path::Path;

use crate::{Error, Result};

/// Lets `write` fill a temporary file, and moves it into place only once all of it is on disk.
pub fn write_atomically<T>(path: &Path, write: impl FnOnce(&mut (dyn Write + Send)) -> Result<T>) -> Result<T> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut writer = BufWriter::new(tempfile::NamedTempFile::new_in(folder).map_err(Error::file(path))?);
    let value = write(&mut writer)?;
    let file = writer.into_inner().map_err(|error| Error::file(path)(error.into_error()))?;
    file.as_file().sync_all().map_err(Error::file(path))?;
    file.persist(path).map_err(|error| Error::file(path)(error.error))?;
    Ok(value)
}
