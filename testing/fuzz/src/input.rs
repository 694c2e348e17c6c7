//! What the targets do to their inputs, and where their seeds come from.

use std::fs;
use std::path::Path;
use std::slice::Chunks;

/// The input in small pieces. Their size follows from its length, so any recording is a seed as it stands.
pub fn pieces(input: &[u8]) -> Chunks<'_, u8> {
    input.chunks(piece_size(input))
}

/// The same for text, which is cut between characters.
pub fn deltas(text: &str) -> Vec<String> {
    let characters: Vec<char> = text.chars().collect();
    characters.chunks(piece_size(text.as_bytes())).map(String::from_iter).collect()
}

fn piece_size(input: &[u8]) -> usize {
    // Long inputs in tiny pieces would take most of the time.
    1 + input.len() % 7 + input.len() / 200
}

/// Seeds that are written out.
pub fn texts(texts: &[&str]) -> Vec<Vec<u8>> {
    texts.iter().map(|text| text.as_bytes().to_vec()).collect()
}

/// The files in these folders of `testing/recordings` whose names have one of the endings.
pub fn recordings(folders: &[&str], endings: &[&str]) -> Vec<Vec<u8>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../recordings");
    let entries = folders.iter().flat_map(|folder| fs::read_dir(root.join(folder)).unwrap());

    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| endings.iter().any(|ending| path.to_string_lossy().ends_with(ending)));
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}
