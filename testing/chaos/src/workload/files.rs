//! Clients who upload files and refer to them, and delete other sessions that had the same files and their own.

use anyhow::Result;
use serde_json::json;
use turnlog_client::Error;
use turnlog_client::v1::{Event, PutBlobRequest};

use super::Script;

const FILES: usize = 4;

impl Script<'_> {
    pub(super) async fn attach_files(&mut self) -> Result<()> {
        let scratch_id = format!("{}-scratch", self.account.session_id);

        for number in 0..FILES {
            let content = format!("{} file {number}. ", self.account.session_id).repeat(1_000);
            let [kept, dropped] = [self.upload(&content).await?, self.upload(&content[1..]).await?];
            self.any_client().append(&scratch_id, [refer(&kept)?, refer(&dropped)?]).await?;

            let response = self.any_client().append(&self.account.session_id, [refer(&kept)?]).await?;
            self.note(vec![refer(&kept)?], response);
            self.account.files.push((kept, content));
            self.pause(200).await;
        }
        Ok(self.any_client().delete_session(&scratch_id).await.map(drop)?)
    }

    async fn upload(&mut self, content: &str) -> Result<String> {
        let request = PutBlobRequest { content: content.to_owned().into() };
        loop {
            match self.any_client().ingest().put_blob(request.clone()).await.map_err(Error::from) {
                Err(error) if error.is_unavailable() => self.pause(100).await,
                stored => return Ok(stored?.into_inner().blob_id),
            }
        }
    }
}

fn refer(blob_id: &str) -> Result<Event> {
    let input = json!({"inputId": blob_id, "parts": [{"artifact": {"blobId": blob_id}}]});
    Ok(serde_json::from_value(json!({"eventId": blob_id, "inputQueued": input}))?)
}
