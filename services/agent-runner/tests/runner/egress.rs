//! The client's own resolver, which holds even if a name's records change after its URL was admitted.

use turnlog_egress::Rule;
use turnlog_scripted_model::{Reply, ScriptedModel};

#[tokio::test]
async fn a_name_is_judged_again_when_the_connection_is_made() {
    let model = ScriptedModel::replying([Reply::new()]).await.unwrap();
    let url = model.base_url().replace("127.0.0.1", "localhost") + "/chat/completions";
    let post = async |allowed: &str| {
        allowed.parse::<Rule>().unwrap().client().build().unwrap().post(&url).body("{}").send().await
    };

    let refusal = format!("{:#}", anyhow::Error::from(post("").await.unwrap_err()));
    assert!(refusal.contains("localhost leads to a loopback address"), "{refusal}");
    assert!(model.requests().is_empty());

    assert_eq!(post("127.0.0.1").await.unwrap().status(), 200);
}
