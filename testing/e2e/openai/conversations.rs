//! Conversations: sessions whose items come back as they went in.

use futures::TryStreamExt;
use serde_json::{Value, json};
use turnlog_client::v1::SearchMessagesRequest;

use super::{Api, agent, each, id, last_sent, session_of, start};
use crate::data::{assert_sound, until_none};
use crate::harness::events::Producer;
use crate::runner::stage::{merged, say};

/// All items, read two at a time.
async fn items(api: &Api, conversation: &str, order: &str) -> Vec<Value> {
    let (mut items, mut after) = (Vec::new(), String::new());
    loop {
        let page =
            api.get(&format!("/conversations/{conversation}/items?limit=2&order={order}{after}")).await;
        items.extend(page["data"].as_array().unwrap().clone());
        if page["has_more"] == false {
            return items;
        }
        after = format!("&after={}", page["last_id"].as_str().unwrap());
    }
}

#[tokio::test]
async fn items_of_every_kind_come_back_whole_in_either_order_and_can_be_searched() {
    let (stage, api) = start().await;
    let citation = json!({"type": "url_citation", "url": "https://example.com", "title": "T", "start_index": 0, "end_index": 1});
    let image = json!({"type": "input_image", "image_url": "data:image/png;base64,AAEC", "detail": "low"});
    let file =
        json!({"type": "input_file", "file_data": "data:application/pdf;base64,AAEC", "filename": "a.pdf"});
    let given = [
        json!({"type": "message", "role": "developer", "content": [{"type": "input_text", "text": "Be brief."}]}),
        json!({"type": "message", "role": "user", "content": [image, {"type": "input_text", "text": "x".repeat(2 << 20)}, file]}),
        json!({"type": "reasoning", "id": "rs_a1", "summary": [], "encrypted_content": "gAAA"}),
        json!({"type": "web_search_call", "id": "ws_a1", "status": "completed", "action": {"type": "search", "query": "q"}}),
        json!({"type": "function_call", "id": "fc_a1", "call_id": "c", "name": "look", "arguments": "{ }", "namespace": "n"}),
        json!({"type": "function_call_output", "call_id": "c", "output": [{"type": "input_text", "text": "seen"}, image]}),
        json!({"type": "message", "role": "assistant", "phase": "final_answer", "content": [
            {"type": "output_text", "text": "A heron.", "annotations": [citation], "logprobs": []},
            {"type": "refusal", "refusal": "No more."},
        ]}),
    ];

    let conversation =
        api.call("POST /conversations", json!({"items": given[..2], "metadata": {"topic": "birds"}})).await;
    let added = api
        .call(&format!("POST /conversations/{}/items", id(&conversation)), json!({"items": given[2..]}))
        .await;
    let mut listed = items(&api, id(&conversation), "asc").await;
    assert_eq!((listed.len(), &added["data"]), (given.len(), &json!(listed[2..])));

    for (item, given) in listed.iter().zip(given) {
        let status = if item["type"] == "reasoning" { json!({}) } else { json!({"status": "completed"}) };
        assert!(*item == merged(merged(json!({"id": item["id"]}), status), given), "{item:.2000}");
        assert!(api.get(&format!("/conversations/{}/items/{}", id(&conversation), id(item))).await == *item);
    }
    listed.reverse();
    assert!(items(&api, id(&conversation), "desc").await == listed);

    let request = SearchMessagesRequest {
        query: "heron".into(),
        session_id: id(&conversation).into(),
        ..Default::default()
    };
    assert_eq!(stage.client.search(request).try_collect::<Vec<_>>().await.unwrap().len(), 1);
    assert_sound(&stage.cluster).await;
}

#[tokio::test]
async fn any_session_is_one_whose_deleted_items_leave_the_list_and_the_model_and_whose_deletion_erases_it() {
    let (stage, api) = start().await;
    let chat = agent(&stage, json!({}), ["Grey.", "Tall.", "Aside."].map(say)).await;
    stage.client.append("birds", Producer::new("r").turn("Which bird?", "A heron.")).await.unwrap();

    let response =
        api.respond(json!({"conversation": {"id": "birds"}, "input": "Colour?", "user": "ada"})).await;
    let before = items(&api, "birds", "asc").await;
    assert_eq!(before[3], response["output"][0]);
    for item in &before[2..] {
        let path = format!("/conversations/birds/items/{}", id(item));
        api.call(&format!("DELETE {path}"), Value::Null).await;
        assert_eq!(api.try_call(&format!("GET {path}"), Value::Null).await.0, 404);
    }

    let response = api.respond(json!({"conversation": "birds", "input": "Size?"})).await;
    assert_eq!(last_sent(&chat), ["user: Which bird?", "assistant: A heron.", "user: Size?"]);
    assert_ne!(session_of(&api.after(&response, json!("Off the record?")).await), "birds");
    assert_eq!(
        each(&json!(items(&api, "birds", "desc").await), "role"),
        ["assistant", "user", "assistant", "user"]
    );

    let (status, _) =
        api.try_call("POST /responses", json!({"model": "a", "conversation": "birds", "user": "bob"})).await;
    assert_eq!((status, stage.client.get_session("birds").await.unwrap().end_user.as_str()), (400, "ada"));
    let updated = api.call("POST /conversations/birds", json!({"metadata": {"a": "b"}})).await;
    assert!(updated["metadata"] == json!({"a": "b"}) && updated["created_at"].as_u64() > Some(0));

    api.call("DELETE /conversations/birds", Value::Null).await;
    assert_eq!(api.try_call("GET /conversations/birds", Value::Null).await.0, 404);
    until_none(&stage.cluster, "sessions WHERE session_id = 'birds' AND head_seq > 0").await;
}
