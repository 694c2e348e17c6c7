//! Paging through sessions, runs, events and messages, and fetching one of each.

use futures::TryStreamExt;
use turnlog_client::v1::*;

use crate::harness::events::Producer;
use crate::harness::{eventually, history, log, reason, start};

#[tokio::test]
async fn small_pages_give_each_row_once_in_either_direction() {
    let (_cluster, tenant) = start().await;
    let client = &tenant.client;
    let run_ids = ["z", "a", "m", "b", "y"];
    for run_id in run_ids {
        client.append("s", Producer::new(run_id).turn("q", run_id)).await.unwrap();
    }
    let (session_id, page_size) = ("s".to_owned(), 2);

    let request =
        ListEventsRequest { session_id: session_id.clone(), page_size, after_seq: 3, ..Default::default() };
    assert_eq!(
        client.list_events(request).try_collect::<Vec<_>>().await.unwrap(),
        log(client, "s").await[3..]
    );

    for newest_first in [false, true] {
        let request =
            ListRunsRequest { session_id: session_id.clone(), page_size, newest_first, ..Default::default() };
        let mut runs: Vec<_> =
            client.list_runs(request).map_ok(|run| run.run_id).try_collect().await.unwrap();
        let request = ListMessagesRequest {
            session_id: session_id.clone(),
            page_size,
            newest_first,
            ..Default::default()
        };
        let mut messages: Vec<_> = client.list_messages(request).try_collect().await.unwrap();

        if newest_first {
            runs.reverse();
            messages.reverse();
        }
        assert_eq!(runs, run_ids);
        assert_eq!((messages.len(), messages), (10, history(client, "s").await));
    }
}

#[tokio::test]
async fn sessions_are_listed_newest_first() {
    let (_cluster, tenant) = start().await;
    for session_id in ["b", "e", "a", "d", "c"] {
        tenant.client.append(session_id, vec![Producer::new("r").start()]).await.unwrap();
    }

    let listed = eventually("all sessions to be listed", async || {
        let sessions =
            tenant.client.list_sessions(ListSessionsRequest { page_size: 2, ..Default::default() });
        let ids: Vec<_> = sessions.map_ok(|session| session.session_id).try_collect().await.unwrap();
        Some(ids).filter(|ids| ids.len() == 5)
    });
    assert_eq!(listed.await, ["c", "d", "a", "e", "b"]);
}

#[tokio::test]
async fn what_is_not_there_or_not_a_cursor_says_so() {
    let (_cluster, tenant) = start().await;
    let mut sessions = tenant.client.sessions();
    tenant.client.append("s", Producer::new("r").turn("q", "a")).await.unwrap();
    let session_id = || "s".to_owned();

    let event = |seq| GetEventRequest { session_id: session_id(), seq };
    assert_eq!(sessions.get_event(event(5)).await.unwrap().into_inner().event.unwrap().event_id, "e5");
    assert_eq!(reason(sessions.get_event(event(8)).await), "not_found");

    let message = |seq| GetMessageRequest { session_id: session_id(), seq, ..Default::default() };
    assert_eq!(
        sessions.get_message(message(4)).await.unwrap().into_inner().message.unwrap().item_id,
        "answer"
    );
    assert_eq!(reason(sessions.get_message(message(3)).await), "not_found");
    assert_eq!(
        reason(sessions.get_run(GetRunRequest { session_id: session_id(), run_id: "x".into() }).await),
        "not_found"
    );

    let events = ListEventsRequest { session_id: session_id(), page_size: 1, ..Default::default() };
    assert_eq!(
        reason(sessions.list_events(ListEventsRequest { after_seq: 8, ..events.clone() }).await),
        "cursor_past_head"
    );
    let subscribe = SubscribeRequest { session_id: session_id(), after_seq: u64::MAX, ..Default::default() };
    assert_eq!(reason(sessions.subscribe(subscribe).await), "cursor_past_head");

    let of_events = sessions.list_events(events).await.unwrap().into_inner().next_page_token;
    tenant.client.append("t", Producer::new("r").turn("q", "a")).await.unwrap();
    let elsewhere =
        ListEventsRequest { session_id: "t".into(), page_token: of_events.clone(), ..Default::default() };
    assert_eq!(reason(sessions.list_events(elsewhere).await), "invalid_cursor");

    for page_token in [of_events, "nonsense".into()] {
        let request = ListRunsRequest { session_id: session_id(), page_token, ..Default::default() };
        assert_eq!(reason(sessions.list_runs(request).await), "invalid_cursor");
    }
}
