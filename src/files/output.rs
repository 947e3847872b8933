//! One file that the guard has granted.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::place::{is_same_file, resolve};
use super::streams::print;
use crate::error::Error;

pub(crate) struct Output {
    path: PathBuf,
    makes_its_folder: bool,
}

impl Output {
    pub(super) fn new(path: &Path) -> Output {
        Output { path: path.to_path_buf(), makes_its_folder: false }
    }

    pub(super) fn making_its_folder(self) -> Output {
        Output { makes_its_folder: true, ..self }
    }

    /// Writes `bytes` so that a failure leaves an existing file as it was.
    pub(crate) fn write(&self, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
        if self.path == Path::new("-") {
            return print(bytes);
        }
        self.write_file(bytes.as_ref()).map_err(Error::io(&self.path))
    }

    fn write_file(&self, bytes: &[u8]) -> std::io::Result<()> {
        if let Some(folder) = self.path.parent().filter(|_| self.makes_its_folder) {
            std::fs::create_dir_all(folder)?;
        }
        // Renaming would replace a link, a pipe or a device instead of writing to it.
        let real = resolve(&self.path);
        let names_a_folder = self.path.as_os_str().as_encoded_bytes().ends_with(b"/");
        let is_special = self.path.exists() && !is_same_file(&self.path, &real);
        if is_special || names_a_folder || real.is_symlink() {
            return std::fs::write(&self.path, bytes);
        }
        let mut file = atomic_write_file::AtomicWriteFile::open(real)?;
        file.write_all(bytes)?;
        file.commit()
    }
}
