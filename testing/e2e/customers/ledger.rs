//! Usage outlives content, and counts once.

use futures::TryStreamExt;
use turnlog_client::v1::TenantUsage;

use super::shop::{RESPONSE_TOKENS, Shop};
use crate::data::{fork, operate, retain, until_none};

/// The tokens that the operator is told of.
pub async fn billed(shop: &Shop) -> u64 {
    let operator = shop.stage.cluster.client(shop.stage.cluster.admin_key()).unwrap();
    let sums: Vec<TenantUsage> = operator.list_tenant_usage(Default::default()).try_collect().await.unwrap();
    sums.iter().map(|sum| sum.usage.unwrap().total_tokens()).sum()
}

#[tokio::test]
async fn no_deletion_retention_or_rebuild_lowers_what_was_spent_and_no_copy_raises_it() {
    let shop = Shop::open().await;
    let (client, cluster, ada) = (&shop.stage.client, &shop.stage.cluster, shop.customer("ada").await);
    ada.say("a", "1", "Hi").await;
    ada.say("b", "1", "Hi").await;
    fork(client, "a", "copy").await.unwrap();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.jsonl");
    std::fs::write(&file, shop.command(&["export", "a", "--format", "events"]).await.success()).unwrap();

    ada.client.delete_session("a").await.unwrap();
    until_none(cluster, "erasures").await;
    assert_eq!(billed(&shop).await, 2 * RESPONSE_TOKENS);

    shop.command(&["import", file.to_str().unwrap(), "--session", "again"]).await.success();
    operate(cluster, &["admin", "rebuild"]).await.success();
    assert_eq!(billed(&shop).await, 2 * RESPONSE_TOKENS);

    retain(client, 1).await;
    until_none(cluster, "log").await;
    assert_eq!(billed(&shop).await, 2 * RESPONSE_TOKENS);
    let table = shop.command(&["usage", "--by", "session", "--end-user", "ada"]).await.success();
    assert!(table.lines().last().unwrap().ends_with("220"), "{table}");
}
