//! Quotas: setting them, and what each refuses, across two replicas of ingest.

mod places;
mod rates;
mod storage;

use std::fmt::Debug;
use std::time::Duration;

use serde_json::Value;
use turnlog_client::v1::{GetQuotasRequest, QuotaReport, SetQuotasRequest};
use turnlog_client::{Client, Code, Error};
use turnlog_core::quota;
use turnlog_testbed::{Cluster, Service, Tenant};

use crate::cli::user::{bare_command, finish};
use crate::harness::{cluster, http, reason, start_with};

/// A cluster with two replicas of ingest, and a tenant with these limits.
struct Limited {
    cluster: Cluster,
    tenant: Tenant,
    /// A client for each replica. Neither waits at a rate limit.
    replicas: [Client; 2],
}

impl Limited {
    async fn start(limits: &str) -> Limited {
        let builder = cluster().replicas(Service::Ingest, 2).env("TURNLOG_DEFAULT_QUOTAS", limits);
        let (cluster, tenant) = start_with(builder).await;

        let replicas = [0, 1].map(|index| {
            let builder = Client::builder(cluster.replica(Service::Ingest, index).url(), &tenant.api_key);
            builder.projector_url(cluster.projector_url()).wait_for_rates(Duration::ZERO).build().unwrap()
        });
        Limited { cluster, tenant, replicas }
    }

    /// Changes the limits through the first replica, which applies them at once.
    async fn set(&self, limits: &str) {
        let request = SetQuotasRequest { tenant: "acme".into(), limits: Some(quota::parse(limits).unwrap()) };
        self.cluster.client(self.cluster.admin_key()).unwrap().admin().set_quotas(request).await.unwrap();
    }

    async fn post(&self, path: &str, body: impl ToString) -> reqwest::Response {
        let request = http().post(format!("{}{path}", self.cluster.ingest_url()));
        request.bearer_auth(&self.tenant.api_key).body(body.to_string()).send().await.unwrap()
    }
}

async fn report(client: &Client) -> QuotaReport {
    client.admin().get_quotas(GetQuotasRequest {}).await.unwrap().into_inner().report.unwrap()
}

/// The quota that refused a call, which must also be in its message, and must have said when to try again.
#[track_caller]
fn limit<T: Debug>(result: Result<T, impl Into<Error> + Debug>) -> String {
    let error: Error = result.unwrap_err().into();
    assert!(error.code() == Code::ResourceExhausted && error.retry_after().is_some(), "{error:?}");

    let limit = error.metadata()["limit"].clone();
    assert!(error.message().contains(&limit), "{error}");
    limit
}

/// The same for plain HTTP.
async fn http_limit(response: reqwest::Response) -> String {
    assert_eq!(response.status(), 429);
    assert!(response.headers()["retry-after"].to_str().unwrap().parse::<u32>().unwrap() >= 1);

    let body: Value = response.json().await.unwrap();
    let details = body["details"].as_array().unwrap();
    assert!(details.iter().any(|detail| detail["type"] == "google.rpc.RetryInfo"), "{body}");
    details.iter().find_map(|detail| detail["debug"]["metadata"]["limit"].as_str()).unwrap().to_owned()
}

#[tokio::test]
async fn the_operator_changes_some_limits_and_the_tenant_can_only_read_them() {
    let Limited { cluster, tenant, .. } = Limited::start("events_per_second=2000,open_streams=5").await;
    let run = async |arguments: &str| {
        let mut command = bare_command(&arguments.split(' ').collect::<Vec<_>>());
        command.env("TURNLOG_URL", cluster.ingest_url()).env("TURNLOG_ADMIN_KEY", cluster.admin_key());
        finish(command.env("TURNLOG_API_KEY", &tenant.api_key), b"").await
    };

    let table = "\
QUOTA              LIMIT     USED
events_per_second  2,000     0
bytes_per_second   none
stored_bytes       1.00 GiB  0 B
open_streams       none
concurrent_runs    none      0
";
    assert_eq!(run("quotas set acme stored_bytes=1GiB open_streams=none").await.success(), table);
    assert_eq!(run("quotas show").await.success(), table);

    run("quotas set acme stored=1").await.fails_with(&["no quota \"stored\"", "stored_bytes"]);
    run("quotas set nobody stored_bytes=1").await.fails_with(&["no tenant named"]);
    let own = SetQuotasRequest { tenant: "acme".into(), limits: None };
    assert_eq!(reason(tenant.client.admin().set_quotas(own).await), "wrong_key");
}
