//! PDFs, and files that the model does not get.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use turnlog_client::v1::MessageKind;
use turnlog_scripted_model::Reply;

use super::stage::{Chat, PROVIDERS, Stage, say};
use crate::harness::text;

const PDF: &[u8] = b"%PDF-1.7\n\xff\xfe an invoice";

async fn send(chat: &Chat, name: &str, media_type: &str, content: &[u8]) {
    let file = json!({"name": name, "mediaType": media_type, "content": BASE64_STANDARD.encode(content)});
    let parts = json!([{"text": "Read this"}, {"artifact": file}]);
    chat.completion_of(&chat.send_with("", json!({"parts": parts})).await).await;
}

async fn notices(chat: &Chat) -> Vec<String> {
    chat.history().await.iter().filter(|entry| entry.kind() == MessageKind::Status).map(text).collect()
}

#[tokio::test]
async fn a_pdf_goes_to_each_provider_in_its_own_terms() {
    let stage = Stage::start().await;
    let data = BASE64_STANDARD.encode(PDF);
    let url = format!("data:application/pdf;base64,{data}");
    let source = json!({"type": "base64", "media_type": "application/pdf", "data": data});
    let blocks: [(&str, &str, Value); 3] = [
        ("file", "file", json!({"filename": "a.pdf", "file_data": url})),
        ("input_file", "file_data", json!(url)),
        ("document", "source", source),
    ];

    for (provider, (kind, field, value)) in PROVIDERS.into_iter().zip(blocks) {
        let chat = stage.chat(json!({"provider": provider}), [say("Read.")]).await;
        send(&chat, "a.pdf", "application/pdf", PDF).await;

        let request = chat.last_request().await;
        let block = request.history()[0]["content"].as_array().unwrap().last().unwrap();
        assert_eq!((&block["type"], &block[field]), (&json!(kind), &value), "{provider}");
        assert_eq!(notices(&chat).await, [""; 0]);
    }
}

#[tokio::test]
async fn a_file_that_the_model_did_not_get_is_marked_once_in_history() {
    let stage = Stage::start().await;
    let refusal = Reply::http_error(400, "Unknown part type: file");
    let chat = stage.chat(json!({}), [say("No."), refusal, say("Nor that."), say("Welcome.")]).await;

    send(&chat, "a.zip", "application/zip", b"PK\x03\x04\xff").await;
    send(&chat, "b.pdf", "application/pdf", PDF).await;
    chat.good_turn("Thanks").await;

    assert_eq!(
        notices(&chat).await,
        ["a.zip", "b.pdf"].map(|name| format!("The model was not shown the file {name}."))
    );
    let body = chat.last_request().await.body;
    assert!(body.contains("b.pdf") && !body.contains("base64"), "{body}");
}
