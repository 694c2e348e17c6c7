//! Reading the data that a provider wants back.

use serde_json::{Map, Value};
use turnlog_core::json;
use turnlog_proto::v1::ProviderData;

/// The fields in `data`, if `provider` made them. This is the only way in which provider data is read.
pub(super) fn fields_for(provider: &str, data: Option<&ProviderData>) -> Option<Map<String, Value>> {
    let data = data.filter(|data| data.provider == provider)?;
    serde_json::from_str(&json::mend_surrogates(&data.json)).ok()
}

/// A field that is a string with something in it.
pub(super) fn text_field<'a>(fields: &'a Map<String, Value>, name: &str) -> Option<&'a str> {
    fields.get(name)?.as_str().filter(|text| !text.is_empty())
}
