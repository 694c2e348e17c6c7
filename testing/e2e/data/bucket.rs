//! Files in an object store, against a real SeaweedFS.

use object_store::ObjectStoreExt;
use turnlog_client::v1::export_tenant_response::News;
use turnlog_client::v1::{
    ExportTenantRequest, GetBlobRequest, GetQuotasRequest, GetRetentionRequest, ImportTenantRequest,
    PutBlobRequest,
};
use turnlog_testbed::{Database, Seaweed, Service};

use super::*;
use crate::harness::{self, history, reason, start, start_with, text};

async fn start_with_bucket() -> (Seaweed, Cluster, Client, String) {
    let bucket = Seaweed::start().await.unwrap();
    let (cluster, tenant) = start_with(bucket.serve(harness::cluster())).await;
    (bucket, cluster, tenant.client, tenant.api_key)
}

async fn upload(client: &Client, content: impl Into<Vec<u8>>) -> turnlog_client::Result<String> {
    let request = PutBlobRequest { content: content.into().into() };
    Ok(client.ingest().put_blob(request).await?.into_inner().blob_id)
}

/// The contents of the objects that are left once the reducer has done all that is due. Each must be a blob's.
async fn settled(cluster: &Cluster, bucket: &Seaweed) -> Vec<String> {
    for rows in ["erasures", "blobs WHERE due_time_us <= now_us()", "loose_objects"] {
        until_none(cluster, rows).await;
    }
    let named = "SELECT concat('blobs/', tenant_id, '/', object_id) FROM blobs WHERE object_id IS NOT NULL ORDER BY 1";
    let (names, mut contents) = (bucket.objects().await.unwrap(), Vec::new());
    assert_eq!(names, texts(cluster, named).await);

    for name in names {
        let content = bucket.client.get(&name.into()).await.unwrap().bytes().await.unwrap();
        contents.push(String::from_utf8_lossy(&content[..content.len().min(8)]).into_owned());
    }
    contents.sort();
    contents
}

#[tokio::test]
async fn files_are_served_from_the_bucket_counted_archived_and_erased() {
    let (bucket, cluster, client, _) = start_with_bucket().await;
    let large: Vec<u8> =
        b"large...".iter().copied().chain((0..5_000_000_u32).map(|n| (n % 251) as u8)).collect();
    let (large_id, empty_id) =
        (upload(&client, &large[..]).await.unwrap(), upload(&client, "").await.unwrap());
    tokio::join!(
        converse(&client, "a", "shared"),
        converse(&client, "b", "shared"),
        converse(&client, "c", "own")
    );

    assert_eq!(settled(&cluster, &bucket).await, ["", "large...", "own", "shared"]);
    assert_eq!(count(&cluster, "blobs WHERE content IS NOT NULL").await, 0);
    assert!(client.blob(&large_id).await.unwrap() == large);
    assert_eq!(client.blob(&empty_id).await.unwrap(), "");
    let stranger = cluster.tenant("other").await.unwrap().client;
    assert_eq!(reason(stranger.blob(&large_id).await), "not_found");

    execute(&cluster, "DELETE FROM stored_sizes").await;
    let report = client.admin().get_quotas(GetQuotasRequest {}).await.unwrap().into_inner().report.unwrap();
    assert!((5_000_000..5_100_000).contains(&report.used.unwrap().stored_bytes.unwrap()));

    // The archive holds the bytes, so it opens with a bucket or without.
    let export = ExportTenantRequest { name: "acme".into(), ..Default::default() };
    let news = cluster.client(cluster.admin_key()).unwrap().export_tenant(export);
    let data = news.map_ok(|news| if let News::Data(data) = news { data.to_vec() } else { Vec::new() });
    let archive: Vec<u8> = data.try_concat().await.unwrap();
    for target in [&cluster, &start().await.0] {
        let (operator, name) = (target.client(target.admin_key()).unwrap(), "copy".into());
        let options = ImportTenantRequest { name, ..Default::default() };
        let imported = operator.import_tenant(std::io::Cursor::new(archive.clone()), options).await.unwrap();
        assert!(target.client(&imported.api_key).unwrap().blob(&large_id).await.unwrap() == large);
        assert_sound(target).await;
    }
    assert_eq!(settled(&cluster, &bucket).await.len(), 8);

    operate(&cluster, &["tenants", "delete", "copy", "--yes"]).await.success();
    for session_id in ["a", "c"] {
        client.delete_session(session_id).await.unwrap();
    }
    assert_eq!(settled(&cluster, &bucket).await, ["", "large...", "shared"]);
}

#[tokio::test]
async fn while_the_bucket_is_down_text_goes_on_and_a_deletion_waits_and_spares_a_new_upload() {
    let (mut bucket, cluster, client, api_key) = start_with_bucket().await;
    tokio::join!(converse(&client, "kept", "kept"), converse(&client, "deleted", "again"));
    let kept_id = upload(&client, "kept").await.unwrap();
    bucket.kill().await;

    let once = cluster.client_builder(&api_key).retry_for(Default::default()).build().unwrap();
    assert_eq!(reason(upload(&once, "new").await), "blob_store_unavailable");
    assert_eq!(reason(once.blob(&kept_id).await), "blob_store_unavailable");
    assert_eq!(reason(once.append("s", conversation("new")).await), "blob_store_unavailable");
    assert!(operate(&cluster, &["admin", "move-blobs"]).await.success().contains("Moved 0 files"));

    // What came before the file is stored, and so is text of any size.
    let long = "x".repeat(1_100_000);
    client.append("long", Producer::new("r").turn("Which?", &long)).await.unwrap();
    assert!(text(history(&client, "long").await.last().unwrap()) == long);
    assert_eq!(text(&history(&client, "s").await[0]), "Which bird?");
    assert_eq!(history(&client, "kept").await.len(), 3);

    // The old object's deletion comes only after the same content has been sent again.
    let mut backup = connect(&cluster).await;
    sqlx::raw_sql("SELECT keep_blob_objects()").execute(&mut backup).await.unwrap();
    client.delete_session("deleted").await.unwrap();
    until_none(&cluster, "blobs WHERE due_time_us <= now_us()").await;
    bucket.restart().await.unwrap();
    converse(&client, "new", "again").await;
    converse(&client, "s", "new").await;
    assert_eq!(bucket.objects().await.unwrap().len(), 4);

    drop(backup);
    execute(&cluster, "UPDATE loose_objects SET due_time_us = 0").await;
    assert_eq!(settled(&cluster, &bucket).await, ["again", "kept", "new"]);
    assert_sound(&cluster).await;
}

#[tokio::test]
async fn a_crash_between_the_stores_loses_no_file_and_leaves_no_object() {
    let (bucket, mut cluster, client, _) = start_with_bucket().await;

    // The upload's row waits for its tenant's, with the object already in the bucket.
    let stall = async |cluster: &Cluster, count: usize| {
        eventually("the object", async || (bucket.objects().await.unwrap().len() == count).then_some(()))
            .await;
        execute(cluster, "UPDATE loose_objects SET due_time_us = 0").await;
        assert_eq!(super::count(cluster, "blobs").await, 0);
    };
    let lock_tenant = async |cluster: &Cluster| {
        let mut lock = connect(cluster).await;
        sqlx::raw_sql("BEGIN; SELECT FROM tenants FOR UPDATE").execute(&mut lock).await.unwrap();
        lock
    };

    let lock = lock_tenant(&cluster).await;
    let crash = async {
        stall(&cluster, 1).await;
        cluster.replica(Service::Ingest, 0).kill().await;
    };
    assert!(tokio::join!(upload(&client, "crashed"), crash).0.is_err());
    drop(lock);
    assert_eq!(settled(&cluster, &bucket).await, [""; 0]);
    cluster.restart(Service::Ingest, 0).await.unwrap();

    // One that is only slow finds its object dropped, and must not say that it is stored.
    eventually("ingest", async || client.admin().get_retention(GetRetentionRequest {}).await.ok()).await;
    let lock = lock_tenant(&cluster).await;
    let overtake = async {
        stall(&cluster, 1).await;
        until_none(&cluster, "loose_objects").await;
        drop(lock);
    };
    assert!(tokio::join!(upload(&client, "slow"), overtake).0.unwrap_err().is_unavailable());
    assert_eq!(settled(&cluster, &bucket).await, [""; 0]);
}

#[tokio::test]
async fn a_lost_or_damaged_object_is_named_is_not_served_and_is_repaired_by_an_upload() {
    let (bucket, cluster, client, _) = start_with_bucket().await;
    converse(&client, "s", "file").await;

    let (blob_id, missing) = (upload(&client, "file").await.unwrap(), "is missing");
    for (left, trouble) in
        [(Some("fill"), "does not have"), (Some("fi"), missing), (Some(""), missing), (None, missing)]
    {
        let object = bucket.objects().await.unwrap().remove(0).into();
        match left {
            Some(content) => drop(bucket.client.put(&object, content.into()).await.unwrap()),
            None => bucket.client.delete(&object).await.unwrap(),
        }
        assert!(operate(&cluster, &["admin", "verify"]).await.stdout.contains(trouble), "{left:?}");
        let export = ExportTenantRequest { name: "acme".into(), ..Default::default() };
        let news = cluster.client(cluster.admin_key()).unwrap().export_tenant(export);
        let request = GetBlobRequest { blob_id: blob_id.clone(), offset_bytes: 0 };
        for refusal in [
            news.try_collect::<Vec<_>>().await.unwrap_err().to_string(),
            client.sessions().get_blob(request).await.unwrap_err().to_string(),
        ] {
            assert!(refusal.contains("the blob store; uploading the same file again"), "{left:?}: {refusal}");
        }

        upload(&client, "file").await.unwrap();
        assert_eq!(settled(&cluster, &bucket).await, ["file"]);
    }
    assert_sound(&cluster).await;
}

#[tokio::test]
async fn a_damaged_file_of_several_stretches_is_a_broken_download() {
    let (bucket, cluster, client, api_key) = start_with_bucket().await;
    let mut content = vec![1; 5_000_000];
    let blob_id = upload(&client, &content[..]).await.unwrap();
    let download = async || {
        let request = harness::http().get(format!("{}/v1/blobs/{blob_id}", cluster.projector_url()));
        request.bearer_auth(&api_key).send().await?.error_for_status()?.bytes().await
    };
    assert!(download().await.unwrap() == content);

    content[0] = 2;
    bucket.client.put(&bucket.objects().await.unwrap().remove(0).into(), content.into()).await.unwrap();
    assert!(download().await.is_err());
    assert!(client.blob(&blob_id).await.unwrap_err().message().contains("is damaged"));
}

#[tokio::test]
async fn no_request_waits_for_a_bucket_that_hangs() {
    let (mut bucket, cluster, client, _) = start_with_bucket().await;
    bucket.pause();
    for content in ["waits for the probe", "is refused at once"] {
        assert_eq!(reason(upload(&client, content).await), "blob_store_unavailable");
    }
    let is_noticed = |line: &str| line.contains("PutBlob") && line.contains("no answer within 5s");
    let ingest = cluster.replica(Service::Ingest, 0);
    eventually("the cause", async || ingest.log().lines().any(is_noticed).then_some(())).await;

    bucket.restart().await.unwrap();
    eventually("an upload", async || upload(&client, "later").await.ok()).await;
}

#[tokio::test]
async fn a_backup_by_the_manual_has_the_files_of_a_session_that_is_deleted_meanwhile() {
    let ((bucket, cluster, client, api_key), copy) = tokio::join!(start_with_bucket(), Seaweed::start());
    let (copy, folder) = (copy.unwrap(), tempfile::tempdir().unwrap());
    converse(&client, "s", "file").await;

    // The manual's `copy-bucket` only waits here, while this test deletes the session and then makes the copy.
    let manual = include_str!("../../../docs/operations/blob-store.md");
    let line = manual.lines().find(|line| line.starts_with("psql ")).unwrap();
    let line = line.replace("copy-bucket", "touch dumped && until [ -e copied ]; do sleep 0.1; done");
    let copying = async {
        eventually("the dump", async || folder.path().join("dumped").exists().then_some(())).await;
        client.delete_session("s").await.unwrap();
        until_none(&cluster, "blobs").await;
        assert_eq!(texts(&cluster, "SELECT may_delete_blob_objects(NULL)::text").await, ["false"]);

        for name in bucket.objects().await.unwrap().into_iter().map(Into::into) {
            let content = bucket.client.get(&name).await.unwrap().bytes().await.unwrap();
            copy.client.put(&name, content.into()).await.unwrap();
        }
        std::fs::write(folder.path().join("copied"), "").unwrap();
    };
    tokio::join!(backup::run_line(&cluster, &line, folder.path(), cluster.database_url()), copying);
    assert_eq!(settled(&cluster, &bucket).await, [""; 0]);

    let database = Database::create().await.unwrap();
    backup::as_in_manual(&cluster, "pg_restore ", folder.path(), database.url()).await;
    let restored = copy.serve(harness::cluster()).env("DATABASE_URL", database.url()).start().await.unwrap();
    assert_eq!(history(&restored.client(&api_key).unwrap(), "s").await.len(), 3);
    assert_sound(&restored).await;
}

#[tokio::test]
async fn files_move_out_of_postgres_while_they_are_read_and_deleted() {
    let (bucket, (mut cluster, tenant)) = tokio::join!(async { Seaweed::start().await.unwrap() }, start());
    let client = &tenant.client;
    for number in 0..20 {
        converse(client, &format!("s{number}"), &format!("file {number}")).await;
    }
    let read_id = upload(client, "file 19").await.unwrap();
    client.append("long", Producer::new("r").turn("Which?", &"x".repeat(1_100_000))).await.unwrap();
    assert!(operate(&cluster, &["admin", "move-blobs"]).await.stderr.contains("TURNLOG_BLOB_STORE"));

    bucket.environment().iter().for_each(|(name, value)| cluster.set_env(name, value));
    for service in [Service::Projector, Service::Reducer, Service::Ingest] {
        cluster.restart(service, 0).await.unwrap();
    }
    let meanwhile = async {
        for number in 0..10 {
            client.delete_session(&format!("s{number}")).await.unwrap();
            assert_eq!(client.blob(&read_id).await.unwrap(), "file 19");
        }
    };
    let moving = || operate(&cluster, &["admin", "move-blobs"]);
    let (first, second, ()) = tokio::join!(moving(), moving(), meanwhile);
    assert!(first.success().starts_with("Moved ") && second.success().starts_with("Moved "));

    let left: Vec<String> = (10..20).map(|number| format!("file {number}")).collect();
    assert_eq!(settled(&cluster, &bucket).await, left);
    assert_eq!(
        texts(&cluster, "SELECT chr(get_byte(content, 0)) FROM blobs WHERE content IS NOT NULL").await,
        ["x"]
    );
    assert_sound(&cluster).await;

    for (name, value, cause) in [
        ("TURNLOG_BLOB_STORE", "", "TURNLOG_BLOB_STORE is not set"),
        (
            "TURNLOG_BLOB_STORE",
            &format!("{}-typo", bucket.environment()[0].1),
            "are not at TURNLOG_BLOB_STORE",
        ),
        ("TURNLOG_BLOB_STORE", "http://127.0.0.1/bucket", "s3://BUCKET/PREFIX"),
    ] {
        cluster.set_env(name, value);
        let refusal = cluster.restart(Service::Reducer, 0).await.unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}
