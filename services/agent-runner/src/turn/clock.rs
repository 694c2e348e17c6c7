//! How long a run has been at work. Its tools count wherever they run, and waiting for a person does not.

use std::time::Duration;

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Decision, InteractionKind};

#[derive(Default)]
pub struct Clock {
    /// When the run started, moved on by the time that it has waited for people.
    start_us: i64,
    waiting_since_us: Option<i64>,
    /// How many things its sub-agents wait for.
    sub_agent_waits: usize,
}

impl Clock {
    pub fn elapsed(&self, now_us: i64) -> Duration {
        // One sub-agent may go on while another waits.
        let now_us = self.waiting_since_us.filter(|_| self.sub_agent_waits > 0).unwrap_or(now_us);
        Duration::from_micros(now_us.saturating_sub(self.start_us).try_into().unwrap_or(0))
    }

    pub(super) fn apply(&mut self, body: &Body, now_us: i64) {
        match body {
            Body::RunStarted(_) => self.start_us = now_us,
            Body::InteractionRequested(_) => self.waiting_since_us = Some(now_us),
            // Until a client claims a call, it may be asking its user.
            Body::ToolStarting(_) => self.end_wait(now_us),
            // A client that gives a result with no claim is taken to have been at work all along.
            Body::InteractionResolved(answer)
                if (answer.kind(), answer.decision())
                    == (InteractionKind::ClientTool, Decision::Answered) =>
            {
                self.waiting_since_us = None;
            }
            Body::InteractionResolved(_) => self.end_wait(now_us),
            _ => {}
        }
    }

    pub(super) fn apply_of_sub_agent(&mut self, body: &Body, now_us: i64) {
        match body {
            Body::InteractionRequested(_) => {
                self.sub_agent_waits += 1;
                self.waiting_since_us.get_or_insert(now_us);
            }
            Body::InteractionResolved(_) => {
                self.sub_agent_waits = self.sub_agent_waits.saturating_sub(1);
                self.end_wait(now_us);
            }
            _ => {}
        }
    }

    fn end_wait(&mut self, now_us: i64) {
        if self.sub_agent_waits > 0 {
            return;
        }
        self.start_us += now_us - self.waiting_since_us.take().unwrap_or(now_us);
    }
}

#[cfg(test)]
mod tests {
    use turnlog_proto::v1::{InteractionRequested, InteractionResolved, ToolStarting};

    use super::*;

    #[test]
    fn a_clients_tool_counts_and_a_person_does_not() {
        for (kind, is_claimed, decision, counted_us) in [
            (InteractionKind::ClientTool, true, Decision::Answered, 40),
            (InteractionKind::ClientTool, true, Decision::Rejected, 40),
            (InteractionKind::ClientTool, false, Decision::Answered, 100),
            (InteractionKind::ClientTool, false, Decision::Rejected, 10),
            (InteractionKind::Question, false, Decision::Answered, 10),
            (InteractionKind::Approval, false, Decision::Approved, 10),
        ] {
            let mut clock = Clock::default();
            clock.apply(&Body::InteractionRequested(InteractionRequested::default()), 10);
            if is_claimed {
                clock.apply(&Body::ToolStarting(ToolStarting::default()), 70);
            }
            let answer =
                InteractionResolved { kind: kind.into(), decision: decision.into(), ..Default::default() };
            clock.apply(&Body::InteractionResolved(answer), 100);

            assert_eq!(clock.elapsed(100), Duration::from_micros(counted_us), "{kind:?}, {decision:?}");
        }
    }
}
