//! Keys, and what one tenant sees of another.

use futures::{StreamExt, TryStreamExt};
use turnlog_client::v1::{CancelRequest, CreateTenantRequest, PutBlobRequest};

use crate::harness::events::Producer;
use crate::harness::{connect, eventually, history, log, reason, soon, start, text};

#[tokio::test]
async fn two_tenants_with_the_same_ids_see_nothing_of_each_other() {
    let (cluster, acme) = start().await;
    let (acme, other) = (acme.client, cluster.tenant("other").await.unwrap().client);
    let follower = tokio::spawn(other.subscribe("s", 0).take(7).try_collect::<Vec<_>>());

    acme.append("s", Producer::new("r").turn("ours", "secret")).await.unwrap();
    acme.append("only ours", vec![Producer::new("r").start()]).await.unwrap();
    let blob =
        acme.ingest().put_blob(PutBlobRequest { content: "secret".into() }).await.unwrap().into_inner();
    other.append("s", Producer::new("r").turn("theirs", "public")).await.unwrap();

    assert_eq!(history(&other, "s").await.iter().map(text).collect::<Vec<_>>(), ["theirs", "public"]);
    assert_eq!(soon("the follower", follower).await.unwrap().unwrap(), log(&other, "s").await);
    assert_eq!(reason(other.get_session("only ours").await), "session_not_found");
    assert_eq!(reason(other.export("only ours", "events").try_next().await), "session_not_found");
    assert_eq!(reason(other.blob(&blob.blob_id).await), "not_found");

    let cancel = CancelRequest { session_id: "only ours".into(), ..Default::default() };
    assert_eq!(reason(other.control().cancel(cancel).await), "session_not_found");

    let listed =
        async |client: &turnlog_client::Client| client.list_sessions(Default::default()).count().await;
    eventually("acme's sessions", async || (listed(&acme).await == 2).then_some(())).await;
    assert_eq!(listed(&other).await, 1);
}

#[tokio::test]
async fn each_key_opens_only_its_own_door() {
    let (cluster, tenant) = start().await;
    let create = |name: &str| CreateTenantRequest { name: name.into() };
    let operator = cluster.client(cluster.admin_key()).unwrap();
    let (prefix, _secret) = tenant.api_key.rsplit_once('_').unwrap();

    for wrong in ["nonsense", prefix, &format!("{prefix}_{}", "0".repeat(64))] {
        let stranger = cluster.client(wrong).unwrap();
        assert_eq!(reason(stranger.get_session("s").await), "invalid_key");
        assert_eq!(reason(stranger.append("s", Vec::new()).await), "invalid_key");
    }
    assert_eq!(reason(tenant.client.admin().create_tenant(create("mine")).await), "wrong_key");
    assert_eq!(reason(operator.get_session("s").await), "wrong_key");
    assert_eq!(reason(operator.admin().create_tenant(create("acme")).await), "already_exists");

    let keyless = reqwest::get(format!("{}/v1/sessions/s/export", cluster.projector_url())).await.unwrap();
    assert_eq!(keyless.status(), 401);
}

#[tokio::test]
async fn the_database_holds_only_a_hash_of_a_key() {
    let (cluster, tenant) = start().await;
    let mut database = connect(&cluster).await;

    let query = "SELECT api_keys::text, key_sha256 = sha256($1) FROM api_keys";
    let (row, is_hash): (String, bool) =
        sqlx::query_as(query).bind(tenant.api_key.as_bytes()).fetch_one(&mut database).await.unwrap();

    assert!(is_hash && !row.contains(tenant.api_key.rsplit('_').next().unwrap()), "{row}");
}
