//! Placeholders such as `{{context.name}}`, in an agent's prompt and headers.

/// The values of a message's context.
pub const CONTEXT: &str = "context";
/// The tenant's secrets.
pub const SECRETS: &str = "secrets";
/// The secrets of the session's end user.
pub const USER_SECRETS: &str = "user_secrets";

/// A stretch of a template.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    /// Text that stands as it is.
    Text(&'a str),
    /// A group, such as [`CONTEXT`], and a name in it.
    Placeholder(&'static str, &'a str),
}

/// Takes a template apart. Only the placeholders of `groups` count, and any other braces are text.
pub fn pieces<'a>(template: &'a str, groups: &[&'static str]) -> Vec<Piece<'a>> {
    let (mut pieces, mut text_start) = (Vec::new(), 0);

    for (end, _) in template.match_indices("}}") {
        let Some((before, inner)) = template[text_start..end].rsplit_once("{{") else { continue };
        let name_in =
            |group: &&'static str| Some((*group, inner.trim().strip_prefix(group)?.strip_prefix('.')?));

        if let Some((group, name)) = groups.iter().find_map(name_in) {
            pieces.extend([Piece::Text(before), Piece::Placeholder(group, name)]);
        } else {
            pieces.push(Piece::Text(&template[text_start..end + 2]));
        }
        text_start = end + 2;
    }
    pieces.push(Piece::Text(&template[text_start..]));
    pieces
}

/// The names of a template's placeholders in one group.
pub fn names<'a>(template: &'a str, group: &'static str) -> impl Iterator<Item = &'a str> {
    pieces(template, &[group]).into_iter().filter_map(|piece| match piece {
        Piece::Placeholder(_, name) => Some(name),
        Piece::Text(_) => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_placeholders_of_a_named_group_are_taken_out() {
        let template = r#"{"a": {"b": {{ context.é }}}} {{secrets.key}} {{contextual}} {{context.x}}{{"#;
        let written = |piece| match piece {
            Piece::Text(text) => text.to_owned(),
            Piece::Placeholder(_, name) => format!("<{name}>"),
        };

        let filled: String = pieces(template, &[CONTEXT]).into_iter().map(written).collect();
        assert_eq!(filled, r#"{"a": {"b": <é>}} {{secrets.key}} {{contextual}} <x>{{"#);
    }
}
