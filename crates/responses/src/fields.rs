//! Reading a request's JSON so that no field is passed over in silence.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use turnlog_core::{Fault, Reason, check_id, limits};

/// The fields of an object that have not been read yet. A null is the same as no field.
pub struct Fields {
    path: String,
    pub(crate) rest: Map<String, Value>,
}

impl Fields {
    /// A request's body, which may be empty.
    pub fn parse(json: &str) -> Result<Fields, Fault> {
        let parsed = if json.trim().is_empty() { Ok(Map::new()) } else { serde_json::from_str(json) };
        let rest = parsed
            .map_err(|error| Reason::InvalidJson.because(format!("the body is no JSON object: {error}")))?;
        Ok(Fields { path: String::new(), rest })
    }

    pub(crate) fn of(path: String, value: Value) -> Result<Fields, Fault> {
        match value {
            Value::Object(rest) => Ok(Fields { path, rest }),
            _ => Err(refusal(&path, "must be an object")),
        }
    }

    pub(crate) fn path_of(&self, name: &str) -> String {
        if self.path.is_empty() { name.to_owned() } else { format!("{}.{name}", self.path) }
    }

    /// The refusal of one of its fields.
    pub fn refusal(&self, name: &str, problem: &str) -> Fault {
        refusal(&self.path_of(name), problem)
    }

    /// Takes a field out.
    pub fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, Fault> {
        let value = self.rest.shift_remove(name).unwrap_or_default();
        serde_json::from_value(value).map_err(|error| self.refusal(name, &format!("is malformed: {error}")))
    }

    /// Takes out a field that must be there.
    pub fn need<T: DeserializeOwned>(&mut self, name: &str) -> Result<T, Fault> {
        self.take(name)?.ok_or_else(|| self.refusal(name, "is required"))
    }

    /// Takes out a field that is to name something in the log.
    pub fn take_id(&mut self, name: &str) -> Result<Option<String>, Fault> {
        let id: Option<String> = self.take(name)?;
        id.iter()
            .try_for_each(|id| check_id(&format!("`{}`", self.path_of(name)), id))
            .map_err(of_request)?;
        Ok(id)
    }

    /// Takes out `metadata`, which must be fit to be a session's labels.
    pub fn metadata(&mut self) -> Result<BTreeMap<String, String>, Fault> {
        let metadata: BTreeMap<String, String> = self.take("metadata")?.unwrap_or_default();
        limits::LABELS.check("`metadata` is too long: the number of its keys", metadata.len())?;

        for (key, value) in &metadata {
            check_id("`metadata` has a bad key: it", key).map_err(of_request)?;
            limits::CAPTION_BYTES.check("`metadata` is too long: the size of a value", value.len())?;
        }
        Ok(metadata)
    }

    /// Takes out an object, which is empty if it is absent.
    pub(crate) fn object(&mut self, name: &str) -> Result<Fields, Fault> {
        Ok(Fields { rest: self.take(name)?.unwrap_or_default(), path: self.path_of(name) })
    }

    /// Takes out a field that may have only the values which ask for what Turnlog does anyway.
    pub(crate) fn allow(&mut self, name: &str, allowed: &[Value]) -> Result<(), Fault> {
        match self.take::<Value>(name)? {
            Some(value) if !allowed.contains(&value) => {
                let allowed: Vec<String> = allowed.iter().map(Value::to_string).collect();
                Err(self.refusal(name, &format!("is supported only as {}", allowed.join(" or "))))
            }
            _ => Ok(()),
        }
    }

    /// A field's text, which stays in.
    pub(crate) fn peek(&self, name: &str) -> &str {
        self.rest.get(name).and_then(Value::as_str).unwrap_or_default()
    }

    /// Refuses any field that is left.
    pub fn finish(self) -> Result<(), Fault> {
        match self.rest.iter().find(|(_, value)| !value.is_null()) {
            Some((name, _)) => Err(self.refusal(name, "is not supported")),
            None => Ok(()),
        }
    }
}

pub(crate) fn refusal(path: &str, problem: &str) -> Fault {
    Reason::InvalidRequest.because(format!("`{path}` {problem}"))
}

fn of_request(fault: Fault) -> Fault {
    if fault.reason == Reason::InvalidEvent { Reason::InvalidRequest.because(fault.message) } else { fault }
}
