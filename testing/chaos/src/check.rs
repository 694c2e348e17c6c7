//! Holding the ledger against the logs, a promise at a time.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use futures::TryStreamExt;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{Event, ListEventsRequest, VerifyResponse};

use crate::feed::{Arrivals, Readers, implied};
use crate::ledger::{Account, Ledger};
use crate::stage::Stage;
use crate::stores;

pub struct Verdict {
    pub promise: &'static str,
    /// How much was looked at.
    pub evidence: String,
    pub breaches: Vec<String>,
}

/// What the clients know of a session, and its log.
pub type Session<'a> = (&'a Account, Vec<Event>);

pub async fn all(stage: &Stage, ledger: &Ledger, readers: Readers) -> Result<Vec<Verdict>> {
    let client = stage.clients()?.remove(0);
    let (mut sessions, mut surprises) = (Vec::new(), ledger.surprises.clone());

    for account in &ledger.sessions {
        let session_id = account.session_id.clone();
        let request = ListEventsRequest { session_id, page_size: 1_000, ..Default::default() };
        let log = client.list_events(request).try_collect().await.unwrap_or_else(|error| {
            surprises.push(format!("{}: its log cannot be read: {error}", account.session_id));
            Vec::new()
        });
        sessions.push((account, log));
    }

    let mut verdicts = of_logs(&sessions);
    verdicts.push(tools_ran_once(&ledger.tool_runs));
    verdicts.extend(of_feed(&sessions, readers).await);
    verdicts.push(stores::files_are_whole(&client, &sessions).await);
    verdicts.extend(stores::bucket_is_exact(stage).await?);
    verdicts.push(stores::budgets_held(stage, &client, &sessions).await?);
    verdicts.push(logs_replay(stage, &sessions).await?);
    verdicts.push(Verdict {
        promise: "no client saw an error but an outage",
        evidence: format!("{} sessions", sessions.len()),
        breaches: surprises,
    });
    Ok(verdicts)
}

fn of_logs(sessions: &[Session]) -> Vec<Verdict> {
    let verdict =
        |promise, unit: &str, count: fn(&Session) -> usize, check: fn(&Session) -> Option<String>| {
            let named = |session: &Session| Some(format!("{}: {}", session.0.session_id, check(session)?));
            let breaches = sessions.iter().filter_map(named).collect();
            Verdict::on(sessions.iter().map(count).sum(), unit, promise, breaches)
        };

    vec![
        verdict(
            "each acknowledged event is stored once, in order",
            "events",
            |(account, _)| account.acknowledged.len(),
            stored_once_in_order,
        ),
        verdict(
            "each viewer saw exactly the log",
            "events",
            |(account, _)| account.seen.len(),
            seen_as_stored,
        ),
        verdict(
            "no fenced write landed",
            "late writes",
            |(account, _)| account.fenced_ids.len(),
            none_fenced,
        ),
        verdict(
            "every run ended",
            "runs",
            |(_, log)| log.iter().filter(|event| event.ends_run()).count(),
            all_ended,
        ),
        verdict(
            "the agent answered every message",
            "messages",
            |(account, _)| account.run_ids.len(),
            all_answered,
        ),
    ]
}

impl Verdict {
    /// A promise that was never put to the test has not been shown to hold.
    pub fn on(count: usize, unit: &str, promise: &'static str, mut breaches: Vec<String>) -> Verdict {
        breaches.extend((count == 0).then(|| format!("there were no {unit} to check")));
        Verdict { promise, evidence: format!("{count} {unit}"), breaches }
    }
}

fn stored_once_in_order((account, log): &Session) -> Option<String> {
    let mut ids = BTreeSet::new();
    for (seq, event) in (1..).zip(log) {
        if event.seq != seq {
            return Some(format!("seq {seq} is missing"));
        }
        if !ids.insert((&event.run_id, &event.event_id)) {
            return Some(format!("{} of {} is stored again at seq {seq}", event.event_id, event.run_id));
        }
    }

    let mut last_seq = 0;
    for sent in &account.acknowledged {
        let stored = log.get((sent.seq as usize).wrapping_sub(1));
        let stored = stored.map(|stored| Event { commit_time: None, ..stored.clone() });
        if stored.as_ref() != Some(sent) || sent.seq <= std::mem::replace(&mut last_seq, sent.seq) {
            return Some(format!(
                "{} of {} is not in its place, seq {}",
                sent.event_id, sent.run_id, sent.seq
            ));
        }
    }
    None
}

fn seen_as_stored((account, log): &Session) -> Option<String> {
    let place =
        (0..log.len().max(account.seen.len())).find(|place| log.get(*place) != account.seen.get(*place))?;
    Some(format!("the viewer's events differ from seq {} on", place + 1))
}

fn none_fenced((account, log): &Session) -> Option<String> {
    let landed = log.iter().find(|event| account.fenced_ids.contains(&event.event_id))?;
    Some(format!("{} is stored at seq {}", landed.event_id, landed.seq))
}

fn all_ended((_, log): &Session) -> Option<String> {
    let has_ended = |start: &Event| log.iter().any(|event| event.run_id == start.run_id && event.ends_run());
    let open = log.iter().find(|event| event.starts_run() && !has_ended(event))?;
    Some(format!("run {} is open", open.run_id))
}

fn all_answered((account, log): &Session) -> Option<String> {
    account.run_ids.iter().find_map(|run_id| {
        match log
            .iter()
            .find(|event| event.run_id == *run_id && event.ends_run())
            .and_then(|end| end.body.as_ref())
        {
            Some(Body::RunCompleted(_)) => None,
            ending => Some(format!("run {run_id} ended with {ending:?}")),
        }
    })
}

async fn of_feed(sessions: &[Session<'_>], readers: Readers) -> [Verdict; 2] {
    let expected: Vec<_> =
        sessions.iter().map(|(account, log)| (account.session_id.as_str(), implied(log))).collect();
    let counts: BTreeMap<_, _> =
        expected.iter().map(|(session_id, changes)| (*session_id, changes.len())).collect();
    let Arrivals { mut streamed, mut posted, .. } = readers.finish(&counts).await;

    let (mut misread, mut unposted) = (Vec::new(), Vec::new());
    for (session_id, changes) in expected {
        let (read, received) =
            (streamed.remove(session_id).unwrap_or_default(), posted.remove(session_id).unwrap_or_default());
        misread.extend(
            (read != changes).then(|| format!("{session_id}: the feed gave {read:?} for {changes:?}")),
        );
        unposted.extend(
            changes
                .iter()
                .find(|change| !received.contains(change))
                .map(|change| format!("{session_id}: {change:?} never came")),
        );
    }

    let count = counts.values().sum();
    [
        Verdict::on(count, "changes", "the feed gave exactly what the logs imply", misread),
        Verdict::on(count, "changes", "the webhook got every change", unposted),
    ]
}

fn tools_ran_once(tool_runs: &[String]) -> Verdict {
    let mut counts = BTreeMap::new();
    tool_runs.iter().for_each(|message| *counts.entry(message).or_insert(0) += 1);

    let repeated = counts.into_iter().filter(|(_, count)| *count > 1);
    let breaches = repeated.map(|(message, count)| format!("it ran {count} times for {message}")).collect();
    Verdict::on(tool_runs.len(), "calls", "no tool ran twice", breaches)
}

async fn logs_replay(stage: &Stage, sessions: &[Session<'_>]) -> Result<Verdict> {
    // Read models are compared only as far as they have come.
    let lagging = stage.lagging_sessions().await?.into_iter();
    let mut breaches: Vec<_> = lagging.map(|id| format!("{id}: its read models did not catch up")).collect();

    let output = stage.verify().await?;
    let verified: VerifyResponse = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let event_count = sessions.iter().map(|(_, log)| log.len() as u64).sum();
    if verified.event_count < event_count {
        breaches.push(format!("only {} of {event_count} events were replayed", verified.event_count));
    }

    if !output.status.success() {
        breaches.push(format!("`turnlog admin verify` ended with {}", output.status));
        breaches.extend(
            String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).lines().map(str::to_owned),
        );
    }
    let promise = "every log replays and matches its read models";
    Ok(Verdict::on(verified.session_count as usize, "sessions", promise, breaches))
}

#[cfg(test)]
mod tests {
    use turnlog_client::v1::{RunCompleted, RunStarted};

    use super::*;

    /// The promises that are broken once `harm` has been done to a sound session.
    fn broken(harm: impl Fn(&mut Account, &mut Vec<Event>)) -> Vec<&'static str> {
        let mut log = vec![
            Event { seq: 1, ..Event::new("a", "r", Body::RunStarted(RunStarted::default())) },
            Event { seq: 2, ..Event::new("b", "r", Body::RunCompleted(RunCompleted::default())) },
        ];
        let (fenced_ids, run_ids) = (vec!["late".into()], vec!["r".into()]);
        let mut account = Account {
            acknowledged: log.clone(),
            seen: log.clone(),
            fenced_ids,
            run_ids,
            ..Account::default()
        };
        harm(&mut account, &mut log);

        let verdicts = of_logs(&[(&account, log)]).into_iter();
        verdicts.filter(|verdict| !verdict.breaches.is_empty()).map(|verdict| verdict.promise).collect()
    }

    #[test]
    fn each_kind_of_harm_breaks_its_promise() {
        let stored = "each acknowledged event is stored once, in order";
        assert!(broken(|_, _| {}).is_empty());

        assert_eq!(broken(|account, _| account.acknowledged.reverse()), [stored]);
        assert_eq!(broken(|account, _| account.acknowledged[1].seq = 3), [stored]);
        assert!(broken(|_, log| log.push(Event { seq: 3, ..log[1].clone() })).contains(&stored));
        assert_eq!(broken(|account, _| account.seen.truncate(1)), ["each viewer saw exactly the log"]);
        assert_eq!(broken(|account, _| account.fenced_ids.push("b".into())), ["no fenced write landed"]);
        assert_eq!(broken(|account, _| account.fenced_ids.clear()), ["no fenced write landed"]);
        assert!(broken(|_, log| log[0].run_id = "other".into()).contains(&"every run ended"));

        let failed = broken(|_, log| log[1].body = Some(Body::RunFailed(Box::default())));
        assert!(failed.contains(&"the agent answered every message"));
    }

    #[test]
    fn a_tool_that_ran_twice_is_found() {
        assert_eq!(tools_ran_once(&["a", "b", "a"].map(str::to_owned)).breaches, ["it ran 2 times for a"]);
    }
}
