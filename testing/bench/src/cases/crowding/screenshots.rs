//! Turns in sessions that are full of images: 100 before a cleared context, or one that is named 500 times.

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use serde_json::json;
use turnlog_client::Client;
use turnlog_client::v1::{Part, PutBlobRequest};
use turnlog_scripted_model::{Reply, ScriptedModel};
use turnlog_testbed::Service;

use super::Scene;
use crate::figure::{Figure, Target};
use crate::process::MIB;
use crate::{Bench, chat};

const SCREENSHOTS: u8 = 100;
const SESSIONS: usize = 10;
const REPEATS: usize = 500;

pub async fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let scene = Scene::start(bench.cluster()).await?;
    let (client, model) = (&scene.client()?, ScriptedModel::with(|_| Reply::new().text("Hello.")).await?);
    chat::apply_agent(client, &model, json!({})).await?;

    let screenshots = try_join_all((0..SCREENSHOTS).map(|number| upload(client, number))).await?;
    let cleared: Vec<String> = (0..=SESSIONS).map(|number| format!("cleared-{number}")).collect();
    for session_id in &cleared {
        show(client, session_id, screenshots.iter()).await?;
        client.append(session_id, [chat::clear()]).await?;
    }
    show(client, "repeated", std::iter::repeat_n(&screenshots[0], REPEATS)).await?;

    let before_mib = scene.peak_mib(Service::AgentRunner)?;
    chat::ask(client, &cleared[0], "hi").await?;
    let one_turn = Figure {
        case: "crowding-screenshots-turn",
        value: scene.peak_mib(Service::AgentRunner)? - before_mib,
        unit: "MiB",
        target: Target::AtMost(50.0),
        detail: format!(
            "added to the runner by its first turn, after {SCREENSHOTS} images of 2 MiB and a clear"
        ),
    };

    let ten_turns =
        async { try_join_all(cleared[1..].iter().map(|id| chat::ask(client, id, "hi"))).await.map(drop) };
    let ten_turns = scene.measure("crowding-screenshots-cleared", ten_turns).await?;
    ensure!(model.requests().iter().all(|request| request.body.len() < 1_000), "a cleared image was sent");

    let repeated =
        scene.measure("crowding-screenshots-repeated", chat::ask(client, "repeated", "hi")).await?;
    ensure!(model.requests().iter().any(|request| request.body.len() > 2 * MIB), "the image was not sent");
    Ok(vec![one_turn, ten_turns, repeated])
}

async fn upload(client: &Client, number: u8) -> Result<Part> {
    let content = [b"\x89PNG\r\n\x1a\n".to_vec(), vec![number; 2 * MIB]].concat().into();
    let blob_id = client.ingest().put_blob(PutBlobRequest { content }).await?.into_inner().blob_id;
    Ok(serde_json::from_value(
        json!({"artifact": {"name": "screen.png", "mediaType": "image/png", "blobId": blob_id}}),
    )?)
}

async fn show(client: &Client, session_id: &str, images: impl Iterator<Item = &Part>) -> Result<()> {
    let turns = images
        .enumerate()
        .map(|(number, image)| chat::turn(&number.to_string(), vec![image.clone()], "I see."));
    client.append(session_id, turns.flatten()).await?;
    Ok(())
}
