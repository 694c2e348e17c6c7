//! A2UI surfaces, in the cases that ksadk's own output does not cover.

use serde_json::{Value, json};
use turnlog_proto::v1::Part;
use turnlog_proto::v1::part::Content;

use crate::clients::live;
use crate::support::{Log, values};

fn operation(verb: &str) -> Value {
    json!({ "version": "v0.9", verb: { "surfaceId": "card" } })
}

fn list(operations: &[&str]) -> Value {
    operations.iter().map(|verb| operation(verb)).collect()
}

fn verbs(operations: &[Value]) -> Vec<&str> {
    operations
        .iter()
        .map(|operation| operation.as_object().unwrap().keys().nth(1).unwrap().as_str())
        .collect()
}

fn batch(operations: &[&str]) -> Log {
    let mut log = Log::asking("Show it.");
    log.open_surface(json!({ "surface_id": "card", "operation_batch": true }), list(operations));
    log
}

#[test]
fn a_batch_gives_each_operation_once_and_leaves_its_surface_standing() {
    let part = |operations| Part::new("", Content::Data(list(operations).to_string()));
    let mut log = batch(&["createSurface"]);
    log.append(part(&["updateComponents"]));
    log.snapshot(vec![part(&["createSurface", "updateComponents", "updateDataModel"])]).close();

    assert_eq!(verbs(&values(&log.export("a2ui"))), ["createSurface", "updateComponents", "updateDataModel"]);
}

#[test]
fn a_surface_is_never_created_twice_nor_changed_before_it_exists() {
    let log = batch(&["deleteSurface", "updateDataModel", "createSurface"]);

    assert_eq!(
        verbs(&values(&log.export("a2ui"))),
        ["createSurface", "updateDataModel", "deleteSurface", "createSurface"]
    );
}

#[test]
fn a_tree_of_components_is_flattened_with_children_first() {
    let leaf = json!({ "id": "title", "type": "Text", "props": { "text": "Seeds" } });
    let native = json!({ "id": "go", "component": "Button", "child": "title" });
    let tree = json!({ "id": "root", "type": "Column", "children": [leaf, native, "elsewhere"] });
    let mut log = Log::asking("Show it.");
    log.open_surface(json!({ "surface_id": "card" }), json!({ "components": [tree] }));

    let expected = json!([
        { "id": "title", "component": "Text", "text": "Seeds" },
        native,
        { "id": "root", "component": "Column", "children": ["title", "go", "elsewhere"] },
    ]);
    assert_eq!(values(&log.export("a2ui"))[1]["updateComponents"]["components"], expected);
}

#[test]
fn a_discarded_surface_is_deleted_live_and_absent_from_an_export() {
    let mut log = batch(&["createSurface"]);
    log.discard();

    assert_eq!(verbs(&live("a2ui", &log.events)), ["createSurface", "deleteSurface"]);
    assert_eq!(log.export("a2ui"), "");
}
