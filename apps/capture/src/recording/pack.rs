//! From the lines of a folder to records that stand alone.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::value::{RawValue, to_raw_value};
use turnlog_core::limits;

use super::Layout;

/// A line of `actions.jsonl` as the `recording` source wants it.
pub struct Packed {
    pub record: Vec<u8>,
    /// Why the action goes without its screenshot.
    pub problem: Option<anyhow::Error>,
}

impl Layout {
    /// Gives a line its number and its screenshot. A broken one is left as it is, for the source to describe.
    pub fn pack(&self, number: u64, line: &[u8]) -> Result<Packed> {
        let text = String::from_utf8_lossy(line);
        let fields = serde_json::from_str(text.trim_start_matches('\u{feff}'));
        let Ok::<BTreeMap<String, Box<RawValue>>, _>(mut fields) = fields else {
            return Ok(Packed { record: line.to_vec(), problem: None });
        };
        fields.insert("number".to_owned(), to_raw_value(&number)?);

        let name = fields.get("screenshot").and_then(|name| serde_json::from_str::<String>(name.get()).ok());
        let mut problem = None;
        if let Some(name) = name.filter(|name| !name.is_empty()) {
            match self.read_screenshot(Path::new(&name)) {
                Ok(png) => drop(fields.insert("screenshot_base64".to_owned(), to_raw_value(&png)?)),
                Err(error) => problem = Some(error.context(format!("the screenshot {name} was left out"))),
            }
        }

        let mut record = serde_json::to_vec(&fields)?;
        record.push(b'\n');
        Ok(Packed { record, problem })
    }

    /// Some recorders give a bare name, or the path from where they ran. Only files in the folder are read.
    fn read_screenshot(&self, name: &Path) -> Result<String> {
        let folder = self.folder.canonicalize()?;
        let places = [folder.join(name), self.screenshots_path().join(name.file_name().unwrap_or_default())];
        let mut paths = places.iter().filter_map(|path| path.canonicalize().ok());
        let path =
            paths.find(|path| path.starts_with(&folder)).context("it is not in the recording's folder")?;

        let metadata = fs::metadata(&path)?;
        ensure!(metadata.is_file(), "it is not a file");
        limits::PART_BYTES.check("its size", usize::try_from(metadata.len())?)?;
        Ok(BASE64_STANDARD.encode(fs::read(path)?))
    }
}
