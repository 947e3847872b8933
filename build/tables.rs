//! Packs the cost tables for `src/target/catalog.rs`.

use std::error::Error;
use std::fs;
use std::path::Path;

use super::table::Table;

pub(crate) fn write(folder: &Path) -> Result<(), Box<dyn Error>> {
    fs::create_dir_all(folder)?;
    for path in glob::glob("src/target/tables/*.costs")? {
        let path = path?;
        let table = Table::load(&path).map_err(|error| error.to_string())?;
        fs::write(folder.join(path.file_stem().unwrap_or_default()), postcard::to_stdvec(&table)?)?;
    }
    Ok(())
}
