//! The parts of JSON Schema that providers can hold a model to. The runner checks the whole schema afterwards.

use serde_json::{Map, Value};

use super::children;

/// What both OpenAI's strict mode and Anthropic take as it is.
const PLAIN_KEYWORDS: [&str; 7] = ["type", "enum", "const", "required", "description", "title", "$ref"];
/// What OpenAI's strict mode takes besides.
const OPENAI_KEYWORDS: [&str; 9] = [
    "$schema",
    "additionalProperties",
    "pattern",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minItems",
    "maxItems",
];
const SHAPES: [&str; 5] = ["type", "enum", "const", "anyOf", "$ref"];

/// Whether OpenAI's strict mode takes a schema: each object is closed, and requires all of its properties.
pub fn is_strict(schema: &Value) -> bool {
    let is_taken = |(keyword, inner): (&String, &Value)| match keyword.as_str() {
        "properties" | "$defs" | "anyOf" => children(inner).all(is_strict),
        "items" => is_strict(inner),
        other => PLAIN_KEYWORDS.contains(&other) || OPENAI_KEYWORDS.contains(&other),
    };
    let is_closed = || {
        schema["additionalProperties"] == false
            && children(&schema["required"]).count() == children(&schema["properties"]).count()
    };
    has_shape(schema)
        && schema.as_object().into_iter().flatten().all(is_taken)
        && (!is_object(schema) || is_closed())
}

/// The schema with its objects closed, and without the keywords that Anthropic refuses. There is none if that would
/// forbid an answer which the schema is meant for, as with a map.
pub fn for_anthropic(schema: &Value) -> Option<Value> {
    let mut plain = Map::new();

    for (keyword, inner) in schema.as_object()? {
        let (keyword, inner) = match keyword.as_str() {
            "properties" | "$defs" | "definitions" => {
                let each = inner
                    .as_object()?
                    .iter()
                    .map(|(name, schema)| Some((name.clone(), for_anthropic(schema)?)));
                (keyword.as_str(), each.collect::<Option<Map<_, _>>>()?.into())
            }
            "anyOf" | "oneOf" => ("anyOf", children(inner).map(for_anthropic).collect::<Option<Value>>()?),
            "items" => ("items", for_anthropic(inner)?),
            "allOf" | "patternProperties" | "prefixItems" => return None,
            "additionalProperties" if inner.is_object() => return None,
            other if PLAIN_KEYWORDS.contains(&other) => (other, inner.clone()),
            _ => continue,
        };
        plain.insert(keyword.to_owned(), inner);
    }

    if is_object(schema) {
        plain.get("properties")?;
        plain.insert("additionalProperties".to_owned(), false.into());
    }
    Some(Value::from(plain)).filter(has_shape)
}

fn has_shape(schema: &Value) -> bool {
    SHAPES.iter().any(|keyword| schema.get(keyword).is_some())
}

fn is_object(schema: &Value) -> bool {
    schema["type"] == "object" || children(&schema["type"]).any(|kind| kind == "object")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_provider_is_given_only_what_it_takes() {
        let object =
            |count: Value| json!({"type": "object", "properties": {"count": count}, "required": ["count"]});
        let open = object(json!({"type": "integer", "minimum": 1}));
        let mut closed = object(json!({"type": "integer"}));
        closed["additionalProperties"] = false.into();

        assert_eq!([is_strict(&open), is_strict(&closed)], [false, true]);
        assert_eq!(for_anthropic(&open), Some(closed));
        assert_eq!(for_anthropic(&object(json!({"type": "object"}))), None);
        assert_eq!(for_anthropic(&object(json!({}))), None);
    }
}
