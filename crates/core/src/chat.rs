//! A user's messages as a chat's page knows them.

use turnlog_proto::v1::{ClientMessage, Part};

/// How the id begins of a message that no page has named. Its seq follows.
const DERIVED_PREFIX: &str = "turnlog~";

/// One message of a page, with its content.
#[derive(Clone, Debug)]
pub struct Said {
    /// What the page knows it as.
    pub client: ClientMessage,
    /// Its content, a part for each of the client's types.
    pub parts: Vec<Part>,
}

/// The messages that the input or the item at `seq` was made of. One that came from no page gets an id.
pub fn split(seq: u64, clients: &[ClientMessage], parts: Vec<Part>) -> Vec<Said> {
    let part_count: usize = clients.iter().map(|client| client.part_types.len()).sum();
    if clients.is_empty() || part_count != parts.len() {
        let (id, part_types) = (format!("{DERIVED_PREFIX}{seq}"), vec![String::new(); parts.len()]);
        return vec![Said { client: ClientMessage { id, part_types, ..ClientMessage::default() }, parts }];
    }

    let mut parts = parts.into_iter();
    let said = |client: &ClientMessage| Said {
        parts: parts.by_ref().take(client.part_types.len()).collect(),
        client: client.clone(),
    };
    clients.iter().map(said).collect()
}

/// The seq in an id that [`split`] gave.
pub fn derived_seq(id: &str) -> Option<u64> {
    id.strip_prefix(DERIVED_PREFIX)?.parse().ok()
}
