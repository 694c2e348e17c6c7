//! The A2UI operations that a data item stands for.

use serde_json::{Value, json};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::item_updated::Change;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Event, ItemKind, ItemStarted, Part};

use crate::value::{merged, parse};

const VERSION: &str = "v0.9";
/// The name under which ksadk's clients know the basic catalog.
const DEFAULT_CATALOG: &str = "https://a2ui.org/specification/v0_9/basic_catalog.json";

/// A data item that follows the protocol `a2ui`. Each part is a list of operations, or describes a surface.
pub(crate) struct Surface {
    pub id: String,
    /// Its surface outlives it.
    pub is_batch: bool,
    is_created: bool,
    /// The ready operations that it has given, which a snapshot repeats.
    given: Vec<Value>,
}

impl Surface {
    pub fn of(event: &Event, started: &ItemStarted) -> Option<Surface> {
        let source = event.source.as_ref().filter(|source| source.protocol == "a2ui")?;
        let metadata = parse(&source.metadata);

        (started.kind() == ItemKind::Data).then(|| Surface {
            id: metadata["surface_id"].as_str().unwrap_or_default().to_owned(),
            is_batch: metadata["operation_batch"] == true,
            is_created: false,
            given: Vec::new(),
        })
    }

    /// The operations that an event makes, given the parts that it left the item with.
    pub fn operations(&mut self, body: &Body, parts: &[Part]) -> Vec<Value> {
        let (changed, is_append) = match body {
            Body::ItemUpdated(updated) => match &updated.change {
                Some(Change::Append(part)) => (std::slice::from_ref(part), true),
                Some(Change::Replace(part)) => (std::slice::from_ref(part), false),
                None => return Vec::new(),
            },
            Body::ItemCompleted(_) if !self.is_batch => {
                return self.is_created.then(|| deletion(&self.id)).into_iter().collect();
            }
            Body::ItemFailed(_) => return Vec::new(),
            _ => (parts, false),
        };

        let mut operations: Vec<Value> = data(changed).flat_map(|data| self.described(&data)).collect();
        if is_append {
            let added: Vec<Value> = data(changed).flat_map(ready).collect();
            self.given.extend_from_slice(&added);
            operations.extend(added);
        } else {
            let all: Vec<Value> = data(parts).flat_map(ready).collect();
            let known = all.iter().zip(&self.given).take_while(|(now, before)| now == before).count();
            operations.extend_from_slice(&all[known..]);
            self.given = all;
        }

        self.is_created |= !operations.is_empty() && !self.id.is_empty();
        operations
    }

    /// The operations for `{surface_id, catalog_id, components, data_model}`, which may be under `surface`.
    fn described(&mut self, data: &Value) -> Vec<Value> {
        if let Some(id) = field(data, &["surface_id", "surfaceId"]).and_then(Value::as_str) {
            id.clone_into(&mut self.id);
        }
        if !data.is_object() || ready_list(data).is_some() || self.id.is_empty() {
            return Vec::new();
        }
        let surface = data.get("surface").filter(|surface| surface.is_object()).unwrap_or(data);
        let mut operations = Vec::new();

        if !std::mem::replace(&mut self.is_created, true) {
            let catalog =
                [surface, data].into_iter().find_map(|from| field(from, &["catalog_id", "catalogId"]));
            operations.push(creation(&self.id, catalog.and_then(Value::as_str)));
        }
        let mut components = Vec::new();
        elements(&surface["components"]).for_each(|component| drop(flatten(component, &mut components)));
        if !components.is_empty() {
            operations.push(operation("updateComponents", &self.id, json!({ "components": components })));
        }
        if let Some(model) = field(surface, &["data_model", "dataModel"]) {
            operations.push(operation("updateDataModel", &self.id, json!({ "path": "/", "value": model })));
        }
        operations
    }
}

pub(crate) fn creation(surface_id: &str, catalog: Option<&str>) -> Value {
    operation("createSurface", surface_id, json!({ "catalogId": catalog.unwrap_or(DEFAULT_CATALOG) }))
}

pub(crate) fn deletion(surface_id: &str) -> Value {
    operation("deleteSurface", surface_id, json!({}))
}

/// What an operation does, and to which surface.
pub(crate) fn target(operation: &Value) -> Option<(&'static str, &str)> {
    let verbs = ["createSurface", "updateComponents", "updateDataModel", "deleteSurface"];
    verbs.into_iter().find_map(|verb| Some((verb, operation[verb]["surfaceId"].as_str()?)))
}

fn operation(verb: &str, surface_id: &str, fields: Value) -> Value {
    json!({ "version": VERSION, verb: merged(json!({ "surfaceId": surface_id }), fields) })
}

/// The values of the parts that hold JSON.
pub(crate) fn data(parts: &[Part]) -> impl Iterator<Item = Value> {
    let holds_json = |part: &&Part| matches!(part.content, Some(Content::Data(_) | Content::Json(_)));
    parts.iter().filter(holds_json).map(|part| parse(part.payload()))
}

fn ready_list(data: &Value) -> Option<&Vec<Value>> {
    field(data, &["operations", "a2ui_operations"]).unwrap_or(data).as_array()
}

fn ready(data: Value) -> Vec<Value> {
    let operations = ready_list(&data).into_iter().flatten().filter(|operation| target(operation).is_some());
    operations.map(|operation| merged(json!({ "version": VERSION }), operation.clone())).collect()
}

/// Adds a component to a flat list, after its children, and gives its id.
fn flatten(component: &Value, flat: &mut Vec<Value>) -> Option<Value> {
    if component.is_string() {
        return Some(component.clone());
    }
    let id = field(component, &["id", "component_id"])?;
    let mut entry = json!({ "id": id, "component": field(component, &["component", "type"])? });

    // One that is already in A2UI's own shape has its properties beside its id.
    let is_flat = component.get("component").is_some() && component.get("props").is_none();
    entry = merged(entry, if is_flat { component.clone() } else { component["props"].clone() });

    let children: Vec<Value> =
        elements(&component["children"]).filter_map(|child| flatten(child, flat)).collect();
    if !children.is_empty() && (is_flat || field(&entry, &["children", "child"]).is_none()) {
        entry["children"] = children.into();
    }
    flat.push(entry);
    Some(id.clone())
}

fn field<'a>(object: &'a Value, spellings: &[&str]) -> Option<&'a Value> {
    spellings.iter().find_map(|name| object.get(name).filter(|value| !value.is_null()))
}

fn elements(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
