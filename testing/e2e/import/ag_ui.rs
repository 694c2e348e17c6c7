//! AG-UI, which is often captured a request at a time.

use turnlog_client::v1::{Decision, RunStatus};

use super::recording;
use crate::cli::user::User;
use crate::harness::{cluster, history, log};

#[tokio::test]
async fn an_interrupt_is_resolved_by_the_next_capture_and_by_no_other() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    let import = async |input: &str| user.import(&["--session", "s"], input).await.success();
    let pending_counts =
        async || user.runs("s").await.iter().map(|run| run.pending_interactions.len()).collect::<Vec<_>>();

    let both = std::fs::read_to_string(recording("ag-ui/interrupt.sse")).unwrap();
    let (asking, answering) = both.split_at(both.rfind(r#"data: {"type":"RUN_STARTED""#).unwrap());
    import(asking).await;
    import(answering).await;
    let resolution = history(&user.client, "s").await.into_iter().find_map(|message| message.resolution);
    assert_eq!(resolution.unwrap().decision(), Decision::Approved);

    // A later run asks under the same id.
    import(&asking.replace("run-1", "run-3")).await;
    let stored = log(&user.client, "s").await;
    import(answering).await;
    assert_eq!((log(&user.client, "s").await, pending_counts().await), (stored, vec![0, 0, 1]));

    import(&both).await;
    assert_eq!(user.runs("s").await[0].status(), RunStatus::Completed);
}
