//! The operator: suspending a tenant, usage across tenants, and acting inside one.

use futures::TryStreamExt;
use serde_json::json;
use turnlog_client::v1::BusyPolicy::Queue;
use turnlog_client::v1::*;

use super::{append, mint, until_refused};
use crate::data::operate;
use crate::harness::events::Producer;
use crate::harness::{connect, eventually, reason, run, soon, start};
use crate::workers::worker::{Worker, register, send};

#[tokio::test]
async fn a_suspension_locks_a_tenant_out_cancels_its_agents_runs_and_holds_its_queue() {
    let (cluster, acme) = start().await;
    let other = cluster.tenant("other").await.unwrap().client;
    let inside = cluster.client_builder(cluster.admin_key()).tenant("acme").build().unwrap();
    let token = mint(&acme.client, json!({"sessionId": "s"}), &[TokenRight::Read, TokenRight::Cancel]).await;

    for client in [&acme.client, &other] {
        register(client, AgentLimits::default()).await;
        send(client, "s", "First.", Queue).await;
    }
    let worker = Worker::claim(&acme.client).await;
    send(&acme.client, "s", "Second.", Queue).await;
    acme.client.append("streamed", [Producer::new("r").start()]).await.unwrap();
    let mut subscription = acme.client.subscribe("streamed", 0);
    subscription.try_next().await.unwrap();

    let suspended = operate(&cluster, &["tenants", "suspend", "acme"]).await;
    assert!(suspended.stderr.contains("canceled 1 run."), "{suspended:?}");
    assert_eq!(reason(soon("the subscription", subscription.try_next()).await), "tenant_suspended");
    for key in [&acme.api_key, &token] {
        until_refused(&cluster.client(key).unwrap(), Some("tenant_suspended")).await;
    }

    let canceled = run(&inside, "s", &worker.run_id).await;
    assert_eq!((canceled.status(), &*canceled.reason), (RunStatus::Canceled, "the tenant was suspended"));
    assert_eq!(run(&inside, "streamed", "r").await.status(), RunStatus::Running);
    assert!(Worker::finds_nothing(&inside).await);
    assert_eq!(Worker::claim(&other).await.question(), "First.");

    let listed = operate(&cluster, &["tenants", "list", "--json"]).await.success();
    assert_eq!(listed.lines().map(|line| line.contains("suspendTime")).collect::<Vec<_>>(), [true, false]);

    operate(&cluster, &["tenants", "resume", "acme"]).await.success();
    until_refused(&acme.client, None).await;
    assert_eq!(Worker::claim(&acme.client).await.question(), "Second.");
    operate(&cluster, &["tenants", "suspend", "nobody"]).await.fails_with(&["not_found", "nobody"]);
}

#[tokio::test]
async fn the_operator_reads_usage_across_tenants_and_each_call_inside_one_is_audited() {
    let (cluster, acme) = start().await;
    let name = "Ünï & co/%41";
    let other = cluster.tenant(name).await.unwrap();
    let spend = |tokens| {
        let report = json!({"usage": {"inputTokens": tokens}});
        json!([{"runId": "r", "runStarted": {}}, {"runId": "r", "usageReported": report}])
    };
    append(&acme.client, "s", spend(5)).await;
    append(&other.client, "s", spend(70)).await;

    let operator = cluster.client(cluster.admin_key()).unwrap();
    eventually("the usage", async || {
        let sums = operator.list_tenant_usage(ListTenantUsageRequest { page_size: 1, ..Default::default() });
        let sums: Vec<_> =
            sums.map_ok(|sum| (sum.tenant, sum.usage.unwrap().input_tokens)).try_collect().await.unwrap();
        (sums == [("acme".to_owned(), 5), (name.to_owned(), 70)]).then_some(())
    })
    .await;
    let total = async |arguments| {
        let table = operate(&cluster, arguments).await.success();
        table.split_whitespace().last().unwrap().to_owned()
    };
    assert_eq!(total(&["tenants", "usage", "--since", "1h"]).await, "75");
    assert_eq!(total(&["tenants", "usage", "--before", "1h"]).await, "0");

    assert!(
        operate(&cluster, &["export", "s", "-f", "events", "--tenant", name])
            .await
            .success()
            .contains("\"70\"")
    );
    operate(&cluster, &["sessions", "cancel", "gone", "--tenant", name])
        .await
        .fails_with(&["session_not_found"]);
    operate(&cluster, &["sessions", "list", "--tenant", "nobody"]).await.fails_with(&["no tenant named"]);
    operate(&cluster, &["admin", "verify", "--tenant", name, "--session", "s"]).await.success();

    let entries = other.client.list_audit_entries(Default::default());
    let told = |entry: AuditEntry| [entry.actor, entry.act, entry.target, entry.outcome].join(" ");
    let expected = [
        "operator SessionService/Verify s ok".to_owned(),
        "operator ControlService/Cancel gone session_not_found".to_owned(),
        "operator GET /v1/sessions/{id}/export s ok".to_owned(),
        format!("operator AdminService/CreateTenant {name} ok"),
    ];
    assert_eq!(entries.map_ok(told).try_collect::<Vec<_>>().await.unwrap(), expected);
    assert_eq!(operate(&cluster, &["audit", "--all-tenants", "--json"]).await.success().lines().count(), 5);

    let pretender = cluster.client_builder(&acme.api_key).tenant(name).build().unwrap();
    assert_eq!(reason(pretender.get_session("s").await), "wrong_key");
}

#[tokio::test]
async fn an_act_that_cannot_be_audited_is_not_done() {
    let (cluster, acme) = start().await;
    let mut database = connect(&cluster).await;
    sqlx::query("ALTER TABLE audit_entries ADD CHECK (false) NOT VALID")
        .execute(&mut database)
        .await
        .unwrap();

    let put = PutSecretRequest { name: "a".into(), value: "b".into(), ..Default::default() };
    assert_eq!(reason(acme.client.admin().put_secret(put).await), "internal");
    assert_eq!(
        acme.client.admin().list_secrets(ListSecretsRequest::default()).await.unwrap().into_inner().secrets,
        []
    );
}
