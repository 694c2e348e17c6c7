//! Codex's standard output, in which nothing names a turn.

use turnlog_client::v1::Run;
use turnlog_client::v1::RunStatus::{Canceled, Failed};

use super::recording;
use crate::cli::user::User;
use crate::harness::{cluster, history, log, text};

#[tokio::test]
async fn turns_that_begin_alike_do_not_collide_and_their_usage_counts_once() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;

    // The second turn differs in its answer, and the third only in the thread's running total.
    let first = std::fs::read_to_string(recording("codex/command.jsonl")).unwrap();
    let second = first.replace("High tide", "Low tide").replace(":240", ":480");
    let third = first.replace(":240", ":720");
    let all = format!("{first}{second}{third}");

    for (session_id, inputs) in [("apart", vec![&first, &second, &third]), ("together", vec![&all])] {
        for input in inputs {
            user.import(&["--session", session_id], input).await.success();
        }
        let stored = log(&user.client, session_id).await;
        for input in [&third, &all, &second] {
            user.import(&["--session", session_id], input).await.success();
        }
        assert_eq!(log(&user.client, session_id).await, stored);

        let texts: Vec<String> = history(&user.client, session_id).await.iter().map(text).collect();
        let answers: Vec<_> =
            texts.iter().filter_map(|text| text.strip_suffix(" tide is at 06:12.")).collect();
        assert_eq!((answers, texts.len()), (vec!["High", "Low", "High"], 12));

        let usage = user.client.get_session(session_id).await.unwrap().usage.unwrap();
        assert_eq!(usage.input_tokens + usage.cache_read_tokens, 720);
    }
}

#[tokio::test]
async fn turns_that_never_differ_are_each_a_run_when_they_come_in_one_input() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    let failed = std::fs::read_to_string(recording("codex/error-400.jsonl")).unwrap();
    let aborted: String = failed.split_inclusive('\n').take(3).collect();

    let all = format!("{failed}{aborted}{failed}{failed}");
    for input in [&failed, &all, &all] {
        user.import(&["--session", "s"], input).await.success();
    }
    let outcomes: Vec<_> = user.runs("s").await.iter().map(Run::status).collect();
    assert_eq!(outcomes, [Failed, Canceled, Failed, Failed]);
}
