//! A claimed run as the Rust client holds it.

use turnlog_client::v1::BusyPolicy::{Queue, Steer};
use turnlog_client::v1::*;
use turnlog_client::{Client, Job, Notice};
use turnlog_testbed::Tenant;

use super::worker::{AGENT, AN_HOUR_MS, cancel, register, send, words};
use crate::harness::{soon, start};

async fn claim(client: &Client, lease_period_ms: u32) -> Job {
    let request =
        ClaimRunRequest { agent: AGENT.into(), wait_ms: 60_000, lease_period_ms, ..Default::default() };
    soon("a run to claim", client.claim(request)).await.unwrap().unwrap()
}

async fn begin(client: &Client, lease_period_ms: u32) -> Job {
    register(client, AgentLimits::default()).await;
    send(client, "s", "Go.", Queue).await;
    claim(client, lease_period_ms).await
}

#[tokio::test]
async fn the_heir_of_a_released_job_hears_of_earlier_steering_and_then_of_a_cancel() {
    let (_cluster, Tenant { client, .. }) = start().await;
    let first = begin(&client, AN_HOUR_MS).await;
    send(&client, "s", "Faster.", Steer).await;
    first.release().await.unwrap();

    let mut heir = claim(&client, AN_HOUR_MS).await;
    let Notice::Steering(input) = soon("the steering", heir.notice()).await else { panic!("not steering") };
    assert!(heir.take_steering(&input.input_id).await.unwrap());
    assert_eq!(words(&client, "s").await, ["Go.", "Faster."]);

    cancel(&client, "s").await;
    assert!(matches!(soon("the end", heir.notice()).await, Notice::Ended));
}

#[tokio::test]
async fn a_job_that_lost_its_lease_says_why_whenever_it_is_asked() {
    let (_cluster, Tenant { client, .. }) = start().await;
    let mut job = begin(&client, 300).await;
    cancel(&client, "s").await;

    // The renewal may be refused before word of the end arrives, or after.
    while matches!(soon("a notice", job.notice()).await, Notice::Ended) {}

    let Notice::Lost(error) = soon("the loss again", job.notice()).await else { panic!("not a loss") };
    assert_eq!(error.reason(), Some("run_already_terminal"));
}
