//! The place that a model was read from. Its external data is read only later, and must still be the same then.

use std::{
    io,
    path::{self, Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use rustc_hash::FxHashMap;

use super::Model;

/// A file's length, and when it was last changed.
type Stamp = (u64, Option<SystemTime>);

/// A model shares this with all that are made from it.
#[derive(Debug)]
pub(crate) struct Home {
    /// It is absolute, so that it means the same file after the working directory has changed.
    pub path: PathBuf,
    /// The data files that were there, by their locations.
    stamps: FxHashMap<String, Stamp>,
}

fn stamp(model: &Path, location: &str) -> Option<Stamp> {
    model.with_file_name(location).metadata().ok().map(|file| (file.len(), file.modified().ok()))
}

/// A data file is gone or has changed since the model was read.
#[derive(Debug, thiserror::Error)]
#[error("the external data in `{0}` has changed or is gone since the model was read: read the model again")]
pub struct DataChanged(String);

impl Model {
    /// The file that it came from, beside which its external data lies.
    pub fn path(&self) -> Option<&Path> {
        self.home.as_deref().map(|home| &*home.path)
    }

    /// Says which file it came from.
    pub fn set_path(&mut self, path: &Path) -> io::Result<()> {
        let path = path::absolute(path)?;
        let stamped = |location: &String| Some((location.clone(), stamp(&path, location)?));
        let stamps = self.data_files().filter_map(|(data, _)| stamped(&data.location)).collect();
        self.home = Some(Arc::new(Home { path, stamps }));
        Ok(())
    }

    /// Fails if the weights that it would now read are not those that were there when it was read.
    pub fn check_data(&self) -> Result<(), DataChanged> {
        let Some(home) = &self.home else { return Ok(()) };
        let has_changed = |location: &&String| {
            home.stamps.get(*location).is_some_and(|&was| stamp(&home.path, location) != Some(was))
        };
        let mut locations = self.data_files().map(|(data, _)| &data.location);
        locations.find(has_changed).map_or(Ok(()), |location| Err(DataChanged(location.clone())))
    }
}
