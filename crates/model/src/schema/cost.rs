//! An upper bound on the work of checking a value against a schema.

use serde_json::Value;

use super::{children, target};

/// A few tenths of a second.
const MAX_STEPS: usize = 1_000_000;
/// The validator recurses as deep.
const MAX_DEPTH: usize = 128;
const PATTERN_STEPS: usize = 100;
const BYTES_PER_STEP: usize = 64;

pub(super) fn is_affordable(schema: &Value, value: &Value) -> bool {
    Walk { root: schema, steps_left: MAX_STEPS }.visit(schema, value, 0).is_some()
}

struct Walk<'a> {
    root: &'a Value,
    steps_left: usize,
}

impl Walk<'_> {
    /// Takes every branch, where the validator takes some.
    fn visit(&mut self, schema: &Value, value: &Value, depth: usize) -> Option<()> {
        self.spend(1).filter(|()| depth < MAX_DEPTH)?;
        let depth = depth + 1;

        for (keyword, inner) in schema.as_object().into_iter().flatten() {
            self.spend(1)?;
            match keyword.as_str() {
                "$ref" => self.visit(target(self.root, inner.as_str()?)?, value, depth)?,
                "not" | "if" | "then" | "else" => self.visit(inner, value, depth)?,
                "allOf" | "anyOf" | "oneOf" | "dependentSchemas" | "dependencies" => {
                    children(inner).try_for_each(|branch| self.visit(branch, value, depth))?
                }
                "properties" => {
                    inner.as_object().into_iter().flatten().try_for_each(|(name, property)| {
                        match value.get(name) {
                            Some(field) => self.visit(property, field, depth),
                            None => self.spend(1),
                        }
                    })?
                }
                "prefixItems" | "items" if inner.is_array() => children(inner)
                    .zip(children(value))
                    .try_for_each(|(place, element)| self.visit(place, element, depth))?,
                "patternProperties" => children(inner).try_for_each(|each| {
                    self.spend(PATTERN_STEPS * children(value).count())?;
                    self.visit_children(each, value, depth)
                })?,
                "items"
                | "contains"
                | "additionalItems"
                | "additionalProperties"
                | "propertyNames"
                | "unevaluatedItems"
                | "unevaluatedProperties" => self.visit_children(inner, value, depth)?,
                "pattern" => self.spend(value.as_str().map_or(0, |text| PATTERN_STEPS + text.len()))?,
                "enum" | "required" => self.spend(inner.as_array().map_or(0, Vec::len) / 8)?,
                "uniqueItems" => self.spend(value.as_array().map_or(0, Vec::len))?,
                _ => self.spend(value.as_str().map_or(0, str::len) / BYTES_PER_STEP)?,
            }
        }
        Some(())
    }

    fn visit_children(&mut self, schema: &Value, value: &Value, depth: usize) -> Option<()> {
        children(value).try_for_each(|child| self.visit(schema, child, depth))
    }

    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps_left.checked_sub(steps).map(|left| self.steps_left = left)
    }
}
