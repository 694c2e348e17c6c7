//! Telling an input that holds a conversation in some form which is not read, from one that holds none.

/// The fields by which formats say who speaks.
const FIELDS: [&str; 2] = ["\"role\"", "\"type\""];
const USERS: [&str; 2] = ["\"user\"", "\"human\""];
const ASSISTANTS: [&str; 3] = ["\"assistant\"", "\"model\"", "\"gemini\""];

/// Who has been seen to speak in some JSON.
#[derive(Default)]
pub struct Speakers {
    has_user: bool,
    has_assistant: bool,
}

impl Speakers {
    pub fn note(&mut self, json: &str) {
        let after_fields = FIELDS.iter().flat_map(|field| json.split(field).skip(1));
        for value in after_fields.filter_map(|rest| rest.trim_start().strip_prefix(':')).map(str::trim_start)
        {
            self.has_user |= USERS.iter().any(|name| value.starts_with(name));
            self.has_assistant |= ASSISTANTS.iter().any(|name| value.starts_with(name));
        }
    }

    pub fn are_conversing(&self) -> bool {
        self.has_user && self.has_assistant
    }
}
