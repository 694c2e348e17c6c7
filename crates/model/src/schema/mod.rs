//! A tenant's JSON Schemas, for what a model writes: an answer, or a tool's arguments.
//!
//! A schema is a small program that runs in a process which all tenants share. So it can refer only to itself, and a
//! check that would take long is refused before it starts.

mod cost;
mod strict;

use jsonschema::{PatternOptions, Validator};
use serde_json::Value;
use turnlog_core::cut;
use turnlog_core::json::parse_small;

pub(crate) use self::strict::{for_anthropic, is_strict};

const MAX_BACKTRACKS: usize = 10_000;
const LISTED_PROBLEMS: usize = 5;
const PROBLEM_BYTES: usize = 400;

/// A valid schema.
#[derive(Debug)]
pub struct Schema {
    json: Value,
    validator: Validator,
}

impl Schema {
    /// Reads a schema, or says what is wrong with it. Nothing is fetched.
    pub fn parse(text: &str) -> Result<Schema, String> {
        let json: Value = serde_json::from_str(text).map_err(|error| format!("it is not JSON: {error}"))?;
        if !json.is_object() {
            return Err("it is not a JSON object".to_owned());
        }
        check_references(&json, &json)?;
        if !cost::is_affordable(&json, &Value::Null) {
            return Err("its references go round in a circle, or multiply".to_owned());
        }

        let patterns = PatternOptions::fancy_regex().backtrack_limit(MAX_BACKTRACKS);
        let options = jsonschema::options().with_pattern_options(patterns).should_validate_formats(true);
        let validator = options.build(&json).map_err(|error| describe(&error))?;
        Ok(Schema { json, validator })
    }

    /// The schema itself.
    pub fn json(&self) -> &Value {
        &self.json
    }

    /// Checks JSON text, or tells its writer what is wrong with it.
    pub fn check(&self, text: &str) -> Result<(), String> {
        serde_json::from_str::<serde::de::IgnoredAny>(text)
            .map_err(|error| format!("it is not JSON: {error}"))?;
        let value = parse_small(text).filter(|value| cost::is_affordable(&self.json, value));
        let value = value.ok_or("it is too large or too deeply nested to be checked")?;

        let problems = self.validator.iter_errors(&value).take(LISTED_PROBLEMS);
        let problems: Vec<String> = problems.map(|error| describe(&error)).collect();
        if problems.is_empty() { Ok(()) } else { Err(problems.join("; ")) }
    }
}

fn describe(error: &jsonschema::ValidationError) -> String {
    let problem = cut(&error.to_string(), PROBLEM_BYTES);
    match error.instance_path().as_str() {
        "" => problem,
        path => format!("at {}, {problem}", cut(path, PROBLEM_BYTES)),
    }
}

/// Only a JSON Pointer from the root is followed by [`cost`], so no other kind of reference is taken.
fn check_references(value: &Value, root: &Value) -> Result<(), String> {
    if let Some(reference) = value["$ref"].as_str().filter(|reference| target(root, reference).is_none()) {
        return Err(format!(
            "its $ref {reference:?} is not a pointer into the schema itself, such as \"#/$defs/name\"; none is fetched"
        ));
    }
    let is_inner = !std::ptr::eq(value, root);
    let unsupported = ["$dynamicRef", "$recursiveRef"].into_iter().chain(is_inner.then_some("$id"));
    if let Some(keyword) = unsupported.into_iter().find(|keyword| value[keyword].is_string()) {
        return Err(format!(
            "it has a {keyword}, which is not supported; refer to \"#/$defs/name\" with $ref"
        ));
    }
    children(value).try_for_each(|child| check_references(child, root))
}

fn target<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(reference.strip_prefix('#').filter(|pointer| !pointer.contains('%'))?)
}

/// The elements of a list, or the values of an object.
fn children(value: &Value) -> impl Iterator<Item = &Value> {
    value
        .as_array()
        .into_iter()
        .flatten()
        .chain(value.as_object().into_iter().flat_map(|fields| fields.values()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parse(schema: &Value) -> Result<Schema, String> {
        Schema::parse(&schema.to_string())
    }

    #[test]
    fn a_schema_that_is_wrong_or_reaches_beyond_itself_is_refused_with_the_cause() {
        for (schema, cause) in [
            (json!({"type": "strin"}), "at /type"),
            (json!({"pattern": "("}), "("),
            (json!({"items": {"$ref": "http://127.0.0.1:1/a.json"}}), "none is fetched"),
            (json!({"$ref": "file:///etc/hostname"}), "none is fetched"),
            (json!({"$ref": "#/$defs/missing"}), "not a pointer"),
            (json!({"allOf": [{"$ref": "#"}]}), "circle"),
            (json!([]), "not a JSON object"),
        ] {
            let error = parse(&schema).unwrap_err();
            assert!(error.contains(cause), "{schema}: {error}");
        }
    }

    #[test]
    fn a_mismatch_names_its_place_and_a_tree_can_refer_to_itself() {
        let tree =
            parse(&json!({"properties": {"$ref": {"type": "integer"}, "below": {"items": {"$ref": "#"}}}}))
                .unwrap();

        assert_eq!(tree.check(r#"{"below": [{"$ref": 1, "below": []}]}"#), Ok(()));
        assert_eq!(
            tree.check(r#"{"below": [{"$ref": "a"}]}"#).unwrap_err(),
            r#"at /below/0/$ref, "a" is not of type "integer""#
        );
        assert!(tree.check("Sure!").unwrap_err().starts_with("it is not JSON"));
    }

    #[test]
    fn a_check_that_doubles_at_each_level_is_refused_before_it_starts() {
        let branch = json!({"items": {"$ref": "#"}});
        let doubling = parse(&json!({"allOf": [branch, branch]})).unwrap();
        let nested = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);

        assert_eq!(doubling.check(&nested(8)), Ok(()));
        assert!(doubling.check(&nested(60)).unwrap_err().contains("too deeply nested"));
    }
}
