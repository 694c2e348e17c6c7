//! The `a2ui` format: the A2UI v0.9 operations of a session's surfaces.

use std::collections::BTreeMap;

use serde_json::Value;
use turnlog_proto::v1::Event;
use turnlog_proto::v1::event::Body;

use crate::format::{Format, JSON_LINES, Writer};
use crate::hindsight::{Hindsight, Whole};
use crate::items::Items;
use crate::surface::{creation, deletion, target};
use crate::view::View;

pub(crate) static FORMAT: Format = Format {
    name: "a2ui",
    version: 1,
    summary: "A2UI v0.9 operations",
    media_type: JSON_LINES,
    live: true,
    stateless: false,
    inline_artifacts: false,
    promises: &[
        "version",
        "createSurface.surfaceId",
        "updateComponents.surfaceId",
        "updateDataModel.surfaceId",
        "deleteSurface.surfaceId",
    ],
    writer: Writer::View(|_| Hindsight::over(A2ui::default(), Whole::WhereDiscarded)),
};

#[derive(Default)]
struct A2ui {
    items: Items,
    /// Whether each surface that has been named exists.
    surfaces: BTreeMap<String, bool>,
}

impl A2ui {
    /// A renderer refuses to create a surface that exists, and to change one that does not.
    fn send(&mut self, operation: &Value, frames: &mut Vec<String>) {
        let Some((verb, surface_id)) = target(operation) else { return };
        let existed = self.surfaces.insert(surface_id.to_owned(), verb != "deleteSurface") == Some(true);

        match (verb, existed) {
            ("deleteSurface", false) => return,
            ("createSurface", true) => frames.push(deletion(surface_id).to_string()),
            ("updateComponents" | "updateDataModel", false) => {
                frames.push(creation(surface_id, None).to_string())
            }
            _ => {}
        }
        frames.push(operation.to_string());
    }
}

impl View for A2ui {
    fn push(&mut self, event: &Event, frames: &mut Vec<String>) {
        let mut operations = Vec::new();
        if matches!(&event.body, Some(Body::RunCanceled(canceled)) if canceled.discard) {
            operations.extend(self.items.surfaces(&event.run_id).map(|surface| deletion(&surface.id)));
        }
        operations.extend(self.items.apply(event).into_iter().flat_map(|item| item.operations));

        operations.iter().for_each(|operation| self.send(operation, frames));
    }

    fn is_holding(&self) -> bool {
        false
    }

    fn depends_on_ended_runs(&self) -> bool {
        !self.surfaces.is_empty()
    }
}
