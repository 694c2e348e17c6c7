//! A tool's schema in a form that providers take. They refuse `anyOf`, `oneOf` and `allOf` at its root.

use serde_json::{Map, Value, json};

const COMBINATORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];
/// References may form a circle, or double at each level.
const MAX_BRANCHES: usize = 256;

/// One object with the properties of all the root's branches. It takes all that `schema` does, and perhaps more, so the
/// tool still has the last word. Any other schema is given back as it is.
pub fn plain_schema(schema: Value) -> Value {
    if COMBINATORS.iter().all(|name| schema.get(name).is_none()) {
        return schema;
    }
    let Shape { properties, required } = Shape::of(&schema, &schema, &mut { MAX_BRANCHES });
    let Value::Object(mut plain) = schema else { return schema };

    plain.retain(|name, _| !COMBINATORS.contains(&name.as_str()) && name != "$ref");
    plain.insert("type".to_owned(), "object".into());
    plain.insert("properties".to_owned(), properties.into());
    plain.insert("required".to_owned(), required.into());
    plain.into()
}

#[derive(Default)]
struct Shape {
    properties: Map<String, Value>,
    required: Vec<Value>,
}

impl Shape {
    fn of(schema: &Value, root: &Value, branches_left: &mut usize) -> Shape {
        let Some(left) = branches_left.checked_sub(1) else { return Shape::default() };
        *branches_left = left;

        let list = |name: &str| schema[name].as_array().into_iter().flatten();
        let properties = schema["properties"].as_object().cloned().unwrap_or_default();
        let mut shape = Shape { properties, required: list("required").cloned().collect() };

        let referred = schema["$ref"].as_str().and_then(|path| root.pointer(path.strip_prefix('#')?));
        for part in referred.into_iter().chain(list("allOf")) {
            shape = shape.and(Shape::of(part, root, branches_left));
        }
        for name in ["anyOf", "oneOf"] {
            let choices = list(name).map(|branch| Shape::of(branch, root, branches_left));
            shape = shape.and(choices.reduce(Shape::or).unwrap_or_default());
        }
        shape
    }

    fn and(mut self, mut other: Shape) -> Shape {
        other.required.retain(|name| !self.required.contains(name));
        self.required.append(&mut other.required);
        self.with_properties(other.properties, "allOf")
    }

    fn or(mut self, other: Shape) -> Shape {
        self.required.retain(|name| other.required.contains(name));
        self.with_properties(other.properties, "anyOf")
    }

    fn with_properties(mut self, properties: Map<String, Value>, combinator: &str) -> Shape {
        for (name, schema) in properties {
            let own = self.properties.entry(name).or_insert_with(|| schema.clone());
            if *own != schema {
                match own.as_object_mut().filter(|own| own.len() == 1).and_then(|own| own.get_mut(combinator))
                {
                    Some(Value::Array(branches)) => branches.push(schema),
                    _ => *own = json!({combinator: [own.take(), schema]}),
                }
            }
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn branches_become_one_object_that_requires_only_what_all_of_them_do() {
        let action = |name: &str, more: &str| {
            let properties = json!({"action": {"const": name}, more: {"type": "string"}});
            json!({"properties": properties, "required": ["action", more]})
        };
        let definitions = json!({"move": action("move", "to"), "loop": {"$ref": "#/$defs/loop"}});
        let schema = json!({
            "$defs": definitions,
            "oneOf": [action("add", "text"), action("drop", "id"), {"$ref": "#/$defs/move"}],
            "allOf": [{"properties": {"list": {"type": "integer"}}, "required": ["list"]}],
        });

        let text = json!({"type": "string"});
        let actions = json!({"anyOf": [{"const": "add"}, {"const": "drop"}, {"const": "move"}]});
        let properties =
            json!({"list": {"type": "integer"}, "action": actions, "text": text, "id": text, "to": text});
        let plain = json!({"$defs": definitions, "type": "object", "properties": properties, "required": ["list", "action"]});
        assert_eq!(plain_schema(schema), plain);
        assert_eq!(plain_schema(plain.clone()), plain);

        let circular = json!({"$defs": definitions, "anyOf": [{"$ref": "#/$defs/loop"}, {"$ref": "#"}]});
        assert_eq!(plain_schema(circular)["properties"], json!({}));
    }
}
