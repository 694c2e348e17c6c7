//! Commands from a seed: valid or not, with duplicates, conflicts and stale tokens.
//!
//! Ids come from small sets, so that commands often meet what others made.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use turnlog_proto::internal::command::Kind;
use turnlog_proto::internal::{Append, CheckDeadline, EndInput};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::item_updated::Change;
use turnlog_proto::v1::*;

use crate::bodies::*;

pub const RUNS: [&str; 4] = ["r1", "r2", "r3", "r4"];
const COMMANDS: usize = 80;

/// Runs `check` on many seeds, or on the one in `TURNLOG_SEED`. Each command comes after a pause, in ms.
pub fn for_generated_commands(mut check: impl FnMut(Vec<(i64, Kind)>)) {
    let setting = |name| std::env::var(name).ok().map(|value| value.parse::<u64>().unwrap());

    for seed in
        setting("TURNLOG_SEED").map_or(0..setting("TURNLOG_CASES").unwrap_or(300), |seed| seed..seed + 1)
    {
        // Output shows only on a failure, whose seed is then the last one.
        println!("TURNLOG_SEED={seed}");
        let mut generator = Generator { random: StdRng::seed_from_u64(seed), sent: Vec::new() };
        check((0..COMMANDS).map(|_| (generator.pause_ms(), generator.command())).collect());
    }
}

struct Generator {
    random: StdRng,
    sent: Vec<Event>,
}

impl Generator {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.random_range(0..choices.len())].clone()
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.random.random_ratio(1, count)
    }

    fn pause_ms(&mut self) -> i64 {
        if self.one_in(30) { self.pick(&[40_000, 700_000, 90_000_000]) } else { 3 }
    }

    fn command(&mut self) -> Kind {
        let (run_id, lease_token) = (self.pick(&RUNS).to_owned(), self.pick(&[0, 1, 1, 1, 2]));
        let key = self.pick(&["k1", "k2", "k3"]).to_owned();

        match self.random.random_range(0..40) {
            0 => {
                Kind::AcquireLease(AcquireLeaseRequest { run_id, idempotency_key: key, ..Default::default() })
            }
            1 => Kind::RenewLease(RenewLeaseRequest { run_id, lease_token, ..Default::default() }),
            2 => Kind::ReleaseLease(ReleaseLeaseRequest { run_id, lease_token, ..Default::default() }),
            3 => Kind::KeepAlive(KeepAliveRequest { run_id, lease_token, ..Default::default() }),
            4 if self.one_in(3) => {
                Kind::Cancel(CancelRequest { run_id, discard: self.one_in(2), ..Default::default() })
            }
            5 => {
                let (interaction_id, decision) = ("a".into(), Decision::Approved.into());
                Kind::Answer(AnswerRequest {
                    run_id,
                    interaction_id,
                    idempotency_key: key,
                    decision,
                    ..Default::default()
                })
            }
            6 => Kind::EndInput(EndInput { run_ids: vec![run_id] }),
            7 | 8 => Kind::CheckDeadline(CheckDeadline { run_id }),
            _ => {
                let events = (0..self.random.random_range(1..6)).map(|_| self.event(&run_id)).collect();
                // Most mistakes are only refused, so that runs live long enough to make others.
                let (refuse_violations, recorded) = (!self.one_in(8), self.one_in(2));
                let request =
                    AppendRequest { events, lease_token, refuse_violations, recorded, ..Default::default() };
                Kind::Append(Append { request: Some(request), dialect: String::new() })
            }
        }
    }

    fn event(&mut self, run_id: &str) -> Event {
        let place = self.random.random_range(0..self.sent.len().max(1));
        if let Some(again) = self.sent.get(place).cloned().filter(|_| self.one_in(6)) {
            return if self.one_in(4) { Event { body: Some(self.body()), ..again } } else { again };
        }

        let is_first = self.sent.iter().all(|event| event.run_id != run_id);
        let body = if is_first { start() } else { self.body() };
        let (run_id, scope_id) = match &body {
            body if body.is_of_session() => ("", ""),
            Body::ScopeStarted(_) | Body::ScopeEnded(_) => (run_id, "kid"),
            _ => (run_id, self.pick(&["", "", "", "", "", "kid"])),
        };

        // Some ids are those that the reducer derives for its own events.
        let prefix = self.pick(&["e", "e", "turnlog:"]);
        let event = Event {
            scope_id: scope_id.into(),
            ..Event::new(format!("{prefix}{}", self.sent.len() / 3), run_id, body)
        };
        self.sent.push(event.clone());
        event
    }

    fn body(&mut self) -> Body {
        let (item, part) = (self.pick(&["m", "m", "n"]), self.part());

        match self.random.random_range(0..40) {
            0..3 => start(),
            3..5 => progress(),
            5 => interrupt(),
            6 => finish(&[("m", "")][..self.pick(&[0, 1])]),
            7..9 => enter(self.pick(&["", "", "nobody"])),
            9 => leave(),
            10..17 => open(item, vec![part; self.pick(&[0, 1, 1, 1, 2])]),
            17..25 => append(item, part),
            25 => update(item, Change::Replace(part)),
            26 => replace_all(item, vec![part]),
            27..29 => close(item, self.pick(&[None, Some(vec![part])])),
            29 => fail(item, self.pick(&[ItemKind::Unspecified, ItemKind::Data])),
            30 => ask("a"),
            31 => resolve("a", self.pick(&[InteractionKind::Approval, InteractionKind::Question])),
            32 => checkpoint("k"),
            33 => resume("k", self.pick(&[ContinuationKind::GraphCheckpoint, ContinuationKind::TaskResume])),
            34 | 35 => run_tool("c", self.pick(&[0, 1])),
            36 => queue(item),
            37 => withdraw(item),
            38 if self.one_in(10) => Body::SessionEnded(SessionEnded::default()),
            _ => {
                let usage = Some(Usage { input_tokens: self.pick(&[7, u64::MAX]), ..Default::default() });
                let session_total = usage.filter(|_| self.one_in(2));
                Body::UsageReported(UsageReported { usage, session_total, ..Default::default() })
            }
        }
    }

    fn part(&mut self) -> Part {
        let odd = self.pick(&[
            data("[1]"),
            data("{}"),
            data("not JSON"),
            call("c", "{", false),
            result("c"),
            result("c"),
        ]);
        if self.one_in(3) { odd } else { text("a\0😀") }
    }
}
