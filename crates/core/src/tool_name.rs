//! The names that every provider takes for a tool.

/// The length of the longest.
pub const MAX_BYTES: usize = 64;

/// Whether a name may have this character.
pub fn is_plain(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

/// Whether `name` is such a name.
pub fn is_valid(name: &str) -> bool {
    (1..=MAX_BYTES).contains(&name.len()) && name.chars().all(is_plain)
}

/// The first `max_bytes` characters of `name`, with `_` for each that is not plain.
pub fn plain(name: &str, max_bytes: usize) -> String {
    name.chars().take(max_bytes).map(|character| if is_plain(character) { character } else { '_' }).collect()
}
