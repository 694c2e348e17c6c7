//! Replacing every process, one at a time, while clients are at work.

use serde_json::json;
use turnlog_client::Client;
use turnlog_client::v1::ListEventsRequest;
use turnlog_scripted_model::{Gate, Request, ScriptedModel};
use turnlog_testbed::{Balancer, Service};

use super::traffic::Traffic;
use super::until_metric_is;
use crate::data::{assert_sound, lock_log};
use crate::harness::events::{Producer, batch};
use crate::harness::{cluster, eventually, soon, start, start_with};
use crate::runner::stage::{Stage, call, office, say};

#[tokio::test]
async fn replacing_every_replica_shows_the_rust_client_no_error_and_lets_plain_streams_resume() {
    // No test is patient enough for this lease to expire, so the run must be handed over.
    let builder = cluster().env("TURNLOG_LEASE_MS", "3600000");
    let builder = Service::ALL.iter().fold(builder, |builder, service| builder.replicas(*service, 2));
    let (cluster, tenant) = start_with(builder).await;

    let ingest = Balancer::before(cluster.replica(Service::Ingest, 0)).await.unwrap();
    let projector = Balancer::before(cluster.replica(Service::Projector, 0)).await.unwrap();
    let client =
        Client::builder(ingest.url(), tenant.api_key).projector_url(projector.url()).build().unwrap();
    let mut stage = Stage::set(cluster, client).await;

    let ((tools, spec), gate) = (office().await, Gate::new());
    tools.gate.open();
    let answer = say("It is ").gate(&gate).text("done.");
    let script = move |request: &Request| match request.tool_results().is_empty() {
        true => call("c1", "office__count", json!({})),
        false => answer.clone(),
    };
    let chat = stage.chat_with(spec, ScriptedModel::with(script).await.unwrap()).await;
    let run_id = chat.send("Go").await;
    chat.streamed("It is").await;
    let mut traffic = Traffic::start(&stage.client).await;

    for service in [Service::Reducer, Service::Ingest, Service::Projector, Service::AgentRunner] {
        for old in 0..2 {
            stage.cluster.add_replica(service).await.unwrap();
            // The clients move to the replica that goes next, so that each is stopped with all of them on it.
            match service {
                Service::Ingest => ingest.turn_to(stage.cluster.replica(service, old + 1)),
                Service::Projector => projector.turn_to(stage.cluster.replica(service, old + 1)),
                Service::Reducer | Service::AgentRunner => {}
            }

            let old = stage.cluster.replica(service, old);
            assert!(old.terminate().await.success());
            assert!(!old.log().contains("gave up"), "a drain was cut short");
            traffic.goes_on().await;
        }
    }

    // Two plain producers and two plain viewers lost two replicas each, and were told so by the server itself.
    let breaks = traffic.finish().await;
    assert!(breaks.len() >= 8, "{breaks:#?}");
    assert!(breaks.iter().all(|error| error.reason() == Some("unavailable")), "{breaks:#?}");

    soon("another runner to ask the model", gate.reached(2)).await;
    gate.open();
    chat.completion_of(&run_id).await;
    assert_eq!((tools.count(), &*chat.said().await), (1, "It is done."));
}

#[tokio::test]
async fn unary_calls_that_are_under_way_finish_though_nothing_retries_them() {
    let (mut cluster, tenant) = start().await;
    let (client, mut run) = (&tenant.client, Producer::new("r"));
    client.append("s", [run.start()]).await.unwrap();

    let lock = lock_log(&cluster).await;
    let (mut writes, mut reads) = (client.ingest(), client.sessions());
    let write = writes.append(batch("s", vec![run.finish()]));
    let read = reads.list_events(ListEventsRequest { session_id: "s".into(), ..Default::default() });

    let replicas = [(Service::Ingest, "/Append\""), (Service::Projector, "/ListEvents\"")];
    let replicas = replicas.map(|(service, route)| (cluster.replica(service, 0), route));
    let stops = futures::future::join_all(replicas.map(async |(replica, route)| {
        until_metric_is(replica, "turnlog_open_calls", &[route], 1.).await;
        replica.terminate().await
    }));
    let unlock = async {
        for (replica, _) in replicas {
            eventually("the port to close", async || {
                tokio::net::TcpStream::connect(replica.address()).await.err()
            })
            .await;
        }
        drop(lock);
    };

    let (written, read, stops, ()) = tokio::join!(write, read, stops, unlock);
    assert_eq!(written.unwrap().into_inner().head_seq, 2);
    assert_eq!(read.unwrap().into_inner().events[0].seq, 1);
    assert!(stops.iter().all(|status| status.success()));

    cluster.restart(Service::Projector, 0).await.unwrap();
    assert_sound(&cluster).await;
}
