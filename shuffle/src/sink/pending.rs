//! An output file that is not yet complete.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

/// A file that is written beside the path that it is to get, with the permissions of an ordinary one: a shuffle
/// service may be another user. Where the system allows, it has no name until it is whole, so not even a killed process
/// leaves it behind. Dropping it removes the file.
///
/// ```
/// use std::io::Write;
///
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("result");
/// let (mut file, pending) = farro_shuffle::PendingFile::beside(&path)?;
/// file.write_all(b"whole")?;
/// assert!(!path.exists());
/// pending.persist(&path)?;
/// assert_eq!(std::fs::read(&path)?, b"whole");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct PendingFile {
    file: File,
    directory: PathBuf,
    name: Option<TempPath>,
}

impl PendingFile {
    /// An empty file in the directory of `path`, and a handle to write it through.
    pub fn beside(path: &Path) -> io::Result<(File, Self)> {
        let directory = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let (file, name) = match unnamed::create(directory) {
            Ok(file) => (file, None),
            Err(_) => {
                let (file, name) = hidden(directory, |path| File::create_new(path))?.into_parts();
                (file, Some(name))
            }
        };
        Ok((file.try_clone()?, Self { file, directory: directory.to_owned(), name }))
    }

    /// Gives the whole file this name at once, in place of any other that has it. It is not synced.
    pub fn persist(self, path: &Path) -> io::Result<()> {
        Ok(self.named()?.persist(path)?)
    }

    /// Gives the whole file a hidden name, for a caller that renames it by rules of its own.
    pub fn named(self) -> io::Result<TempPath> {
        match self.name {
            Some(name) => Ok(name),
            None => Ok(hidden(&self.directory, |path| unnamed::link(&self.file, path))?.into_temp_path()),
        }
    }
}

fn hidden<T>(directory: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".farro-").suffix(".tmp").make_in(directory, make)
}

#[cfg(all(target_os = "linux", not(miri)))]
mod unnamed {
    use std::io::Seek;
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::*;

    pub fn create(directory: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        Ok(rustix::fs::open(directory, flags, Mode::from_raw_mode(0o666))?.into())
    }

    pub fn link(mut file: &File, path: &Path) -> io::Result<()> {
        let source = format!("/proc/self/fd/{}", file.as_raw_fd());
        if rustix::fs::linkat(CWD, source, CWD, path, AtFlags::SYMLINK_FOLLOW).is_ok() {
            return Ok(());
        }
        // A sandbox may lack `/proc`, or forbid links.
        let mut copy = File::create_new(path)?;
        let copied = file.metadata().and_then(|original| {
            copy.set_permissions(original.permissions())?;
            file.rewind()?;
            io::copy(&mut file, &mut copy)
        });
        copied.map(drop).inspect_err(|_| drop(std::fs::remove_file(path)))
    }
}

#[cfg(not(all(target_os = "linux", not(miri))))]
mod unnamed {
    use super::*;

    pub fn create(_: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
