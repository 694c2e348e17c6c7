//! Logs from a seed: anything that the rules allow, in any order, with the content that breaks requests.
//!
//! A sub-agent's words hold `INNER`, and errors hold `FAULT`, so that a test can tell where they end up.

use std::env;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;
use turnlog_proto::v1::artifact::Location;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::item_updated::Change;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::tool_result::Output;
use turnlog_proto::v1::*;

use super::{Log, parts};

const EVENTS: u64 = 70;
const LONG_ID: &str = "call_0123456789012345678901234567890123456789012345678901234567890123456789";
const ARGUMENTS: [&str; 8] = [
    "{}",
    r#"{"zz":1, "a":2.0}"#,
    r#"{"path":"a"}"#,
    "",
    r#"{"cut":"of"#,
    "[1]",
    "null",
    r#"{"a":"\ud83d"}"#,
];

/// Runs `check` on `count` logs, or on the one whose seed is in `TURNLOG_SEED`, or on `TURNLOG_CASES` of them.
pub fn for_generated_logs(count: u64, mut check: impl FnMut(&Log)) {
    let setting = |name| env::var(name).ok().map(|value| value.parse::<u64>().unwrap());
    let seeds =
        setting("TURNLOG_SEED").map_or(0..setting("TURNLOG_CASES").unwrap_or(count), |seed| seed..seed + 1);

    for seed in seeds {
        // Output shows only on a failure, whose seed is then the last one.
        println!("TURNLOG_SEED={seed}");
        check(&generate(seed));
    }
}

fn generate(seed: u64) -> Log {
    let random = StdRng::seed_from_u64(seed);
    let mut walk =
        Walk { random, log: Log::default(), places: Vec::new(), open: Vec::new(), calls: Vec::new() };

    while walk.log.head_seq() < EVENTS {
        walk.step();
    }
    if walk.one_in(8) {
        walk.attempt(Body::SessionEnded(SessionEnded::default()));
    }
    walk.log
}

/// A run and a scope.
type Place = (String, String);

struct Walk {
    random: StdRng,
    log: Log,
    /// The scopes of the runs that have not ended.
    places: Vec<Place>,
    open: Vec<(Place, String, ItemKind)>,
    calls: Vec<String>,
}

impl Walk {
    fn step(&mut self) {
        if self.places.is_empty() || self.one_in(40) {
            return self.start_run();
        }
        let place = self.random.random_range(0..self.places.len());
        (self.log.run_id, self.log.scope_id) = self.places[place].clone();

        match self.random.random_range(0..100) {
            0..12 => self.words(),
            12..24 => self.reasoning(),
            24..38 => self.call(),
            38..50 => self.result(),
            50..54 => self.other_item(),
            54..72 => self.continue_item(),
            72..79 => self.end_run(),
            79..84 => self.compact(),
            84..88 => self.sub_agent(),
            _ => self.control(),
        }
    }

    fn start_run(&mut self) {
        self.log.start_run();
        self.places.push(self.place());

        if self.one_in(6) {
            let words = self.text();
            self.item(ItemKind::Message, Role::System, vec![words], None);
        }
        if !self.one_in(6) {
            let mut content = vec![self.text()];
            content.extend(self.file());
            self.item(ItemKind::Message, Role::User, content, None);
        }
    }

    fn words(&mut self) {
        let role =
            self.pick(&[Role::Unspecified, Role::Assistant, Role::Assistant, Role::User, Role::System]);
        let native =
            parts::data("openai-responses", json!({ "id": self.name("msg"), "phase": "commentary" }));
        let data = self.pick(&[None, None, native, parts::chat_extra("reasoning_content")]);
        let words = self.text();
        self.item(ItemKind::Message, role, vec![words], data);
    }

    fn reasoning(&mut self) {
        let thought = self.text();
        let redacted =
            Part { provider_data: parts::data("anthropic", json!({ "redacted": "x" })), ..parts::text("") };
        let unsigned =
            Part { provider_data: parts::data("anthropic", json!({ "signature": "" })), ..thought.clone() };
        let part = self.pick(&[parts::signed(thought.payload()), thought, redacted, unsigned]);

        let (fresh, repeated) = (parts::encrypted(&self.name("rs")), parts::encrypted("rs_0"));
        let data = self.pick(&[None, fresh, repeated, parts::chat_extra("reasoning_content")]);
        self.item(ItemKind::Reasoning, Role::Unspecified, vec![part], data);
    }

    fn call(&mut self) {
        let fresh = self.name("call");
        let call_id =
            self.pick(&[&*fresh, &fresh, &fresh, "call_0", "", "functions.read:0", LONG_ID]).to_owned();
        let name = self.pick(&["read", "read", "shell", "mcp.server/工具", "", LONG_ID]);
        let mut content = vec![parts::call(&call_id, name, self.pick(&ARGUMENTS))];
        if self.one_in(4) {
            content.push(self.outcome(&call_id));
        }

        let kind =
            self.pick(&[ItemKind::ToolCall, ItemKind::ToolCall, ItemKind::ToolCall, ItemKind::Message]);
        if kind == ItemKind::Message {
            content.insert(0, self.text());
        }
        let prefix = self.pick(&["fc", "fc", "ctc"]);
        let native = parts::data("openai-responses", json!({ "id": self.name(prefix) }));
        let data = self.pick(&[None, native, parts::chat_extra("extra_content")]);
        self.item(kind, Role::Unspecified, content, data);

        if self.one_in(3) {
            self.attempt(Body::ToolStarting(ToolStarting {
                call_id: call_id.clone(),
                ..ToolStarting::default()
            }));
        }
        self.calls.push(call_id);
    }

    fn result(&mut self) {
        let call_id = match self.random.random_range(0..8) {
            0 => self.calls.first().cloned(),
            1 => self.calls.last().cloned(),
            _ => self.calls.pop(),
        };
        let mut content = vec![self.outcome(call_id.as_deref().unwrap_or("unknown"))];
        content.extend(self.file());
        self.item(ItemKind::ToolResult, Role::Unspecified, content, None);
    }

    fn other_item(&mut self) {
        let kind = self.pick(&[ItemKind::Artifact, ItemKind::Status, ItemKind::Data, ItemKind::Action]);
        let part = self.file().unwrap_or(Part::new("data", Content::Data("[1]".into())));
        self.item(kind, Role::Unspecified, vec![part], None);
    }

    /// Starts an item, and most often completes it at once.
    fn item(&mut self, kind: ItemKind, role: Role, content: Vec<Part>, data: Option<ProviderData>) {
        self.log.open(kind, role, content);
        if self.one_in(4) {
            self.open.push((self.place(), self.log.item_id.clone(), kind));
        } else {
            self.log.close_with(data);
        }
    }

    fn continue_item(&mut self) {
        if self.open.is_empty() {
            return;
        }
        let index = self.random.random_range(0..self.open.len());
        let (place, item_id, kind) = self.open[index].clone();
        (self.log.run_id, self.log.scope_id) = place;

        let part = if kind == ItemKind::ToolCall { parts::call("", "", r#"f"}"#) } else { self.text() };
        let update =
            |change| ItemUpdated { item_id: item_id.clone(), change: Some(change), ..Default::default() };
        let body = match self.random.random_range(0..10) {
            0..5 => Body::ItemUpdated(update(Change::Append(part))),
            5 => Body::ItemUpdated(update(Change::Replace(part))),
            6 => Body::ItemSnapshotReplaced(ItemSnapshotReplaced { item_id, parts: vec![part], kind: 0 }),
            7 => Body::ItemFailed(ItemFailed { item_id, error: parts::error("FAULT of an item"), kind: 0 }),
            _ => {
                let snapshot = self.one_in(2).then(|| Snapshot { parts: vec![part] });
                Body::ItemCompleted(ItemCompleted {
                    item_id,
                    snapshot,
                    truncated: self.one_in(4),
                    ..Default::default()
                })
            }
        };

        let closes = matches!(body, Body::ItemFailed(_) | Body::ItemCompleted(_));
        if self.attempt(body) && closes {
            self.open.remove(index);
        }
    }

    fn end_run(&mut self) {
        let failed = RunFailed { error: parts::error("FAULT of a run"), offending_event: None };
        let body = match self.random.random_range(0..6) {
            0 => Body::RunFailed(Box::new(failed)),
            1 => Body::RunCanceled(RunCanceled { reason: String::new(), discard: true }),
            2 => Body::RunCanceled(RunCanceled::default()),
            _ => Body::RunCompleted(RunCompleted::default()),
        };

        self.log.scope("");
        if self.attempt(body) {
            self.places.retain(|(run_id, _)| *run_id != self.log.run_id);
            self.open.retain(|((run_id, _), ..)| *run_id != self.log.run_id);
        }
    }

    fn compact(&mut self) {
        if self.one_in(3) {
            self.log.add(Body::CompactionStarted(CompactionStarted { trigger: "auto".into() }));
        } else {
            let anywhere = self.random.random_range(0..self.log.head_seq() + 3);
            let (summary, covers_seq) = (self.text(), self.pick(&[0, anywhere, anywhere]));
            self.log.compact(summary.payload(), covers_seq);
        }
    }

    fn sub_agent(&mut self) {
        if self.log.scope_id.is_empty() || self.one_in(4) {
            let (name, call_id) = (self.name("scope"), self.calls.last().cloned().unwrap_or_default());
            self.log.enter(&name, &call_id);
            return self.places.push(self.place());
        }

        let error = self.pick(&[None, None, parts::error("FAULT of a sub-agent")]);
        if self.attempt(Body::ScopeEnded(ScopeEnded { error })) {
            let ended = self.place();
            self.places.retain(|place| *place != ended);
        }
    }

    fn control(&mut self) {
        let interaction_id = self.pick(&["i1", "i2"]).to_owned();
        let kind = self
            .pick(&[InteractionKind::Approval, InteractionKind::Question, InteractionKind::ClientTool])
            .into();
        let usage = Some(Usage { input_tokens: 3, output_tokens: 1, ..Usage::default() });

        let body = match self.random.random_range(0..16) {
            0..3 => Body::ModelRequested(ModelRequested::default()),
            3 => {
                self.log.end_input();
                return;
            }
            4 | 5 => {
                Body::ErrorNoted(ErrorNoted { error: parts::error(self.pick(&["FAULT", "FAULT of a run"])) })
            }
            6 => Body::RunInterrupted(RunInterrupted::default()),
            7 | 8 => Body::RunProgress(RunProgress::default()),
            9 | 10 => Body::InteractionRequested(InteractionRequested {
                interaction_id,
                kind,
                call_id: self.calls.last().cloned().unwrap_or_default(),
                ..Default::default()
            }),
            11 | 12 => {
                let decisions =
                    [Decision::Approved, Decision::Rejected, Decision::Answered, Decision::Canceled];
                let decision = self.pick(&decisions).into();
                Body::InteractionResolved(InteractionResolved {
                    interaction_id,
                    decision,
                    ..Default::default()
                })
            }
            13 => Body::ContextCleared(ContextCleared {}),
            14 => Body::InputQueued(InputQueued { input_id: self.name("input"), ..Default::default() }),
            _ => Body::UsageReported(UsageReported { usage, ..Default::default() }),
        };
        self.attempt(body);
    }

    fn outcome(&mut self, call_id: &str) -> Part {
        let text = Some(Output::Text(self.text().payload().to_owned()));
        let output = self.pick(&[text.clone(), text, Some(Output::Json("null".into())), None]);
        parts::outcome(call_id, output, self.one_in(4))
    }

    /// Words that are found nowhere else in the log, or a blank.
    fn text(&mut self) -> Part {
        let word = self.name(if self.log.scope_id.is_empty() { "word" } else { "INNER" });
        let ending = self.pick(&["", "", " ", "\n", " 😀\0", "\n```"]);
        let blank = self.pick(&["", " \n"]);
        parts::text(&if self.one_in(8) { blank.to_owned() } else { format!("{word}.{ending}") })
    }

    fn file(&mut self) -> Option<Part> {
        let files = [
            parts::image(),
            parts::file("a.jpg", "image/jpeg", Location::Content(parts::PNG.into())),
            parts::file("b.png", "image/png", Location::BlobId("0".repeat(64))),
            parts::file("c.svg", "image/svg+xml", Location::Uri("file:///c.svg".into())),
        ];
        self.one_in(4).then(|| self.pick(&files))
    }

    fn attempt(&mut self, body: Body) -> bool {
        self.log.try_append(self.log.event(body)).is_ok()
    }

    fn place(&self) -> Place {
        (self.log.run_id.clone(), self.log.scope_id.clone())
    }

    fn name(&self, prefix: &str) -> String {
        format!("{prefix}_{}", self.log.head_seq())
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.random.random_ratio(1, count)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.random_range(0..choices.len())].clone()
    }
}
