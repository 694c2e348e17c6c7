//! The object store at `TURNLOG_BLOB_STORE`. An object is `PREFIX/TENANT/OBJECT`, and is written once.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as Key};
use object_store::path::Path;
use object_store::{ClientConfigKey, ObjectStore, ObjectStoreExt, RetryConfig};
use tokio::time::{sleep, timeout};
use tracing::instrument;
use turnlog_core::TenantId;
use uuid::Uuid;

use crate::{Error, Result};

/// Few and short, since a caller waits, and its client tries again.
const RETRIES: usize = 2;
const RETRY_TIME: Duration = Duration::from_secs(3);
const CONNECT_TIMEOUT: &str = "3s";
/// A request that has taken this long is a reason to ask whether the bucket answers at all.
const SUSPICIOUS_TIME: Duration = Duration::from_secs(1);
const PROBE_TIMEOUT: Duration = Duration::from_secs(5);

/// Each names a source of credentials. With none, the library would ask the machine's metadata service unbidden.
const CREDENTIALS: [Key; 5] = [
    Key::AccessKeyId,
    Key::WebIdentityTokenFile,
    Key::ContainerCredentialsRelativeUri,
    Key::ContainerCredentialsFullUri,
    Key::MetadataEndpoint,
];

/// A bucket that speaks S3's protocol, and a prefix in it.
#[derive(Clone)]
pub struct Bucket {
    client: AmazonS3,
    prefix: Path,
    /// Whether the last probe got no answer.
    hangs: Arc<AtomicBool>,
}

/// An object's name. Its id is random and never used again, so a late delete cannot remove a later upload.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Object {
    pub tenant: TenantId,
    pub id: Uuid,
}

impl Bucket {
    /// The bucket at `s3://BUCKET/PREFIX`, reached as the `AWS_` variables say. Nothing is sent yet.
    pub fn open(url: &str) -> std::result::Result<Bucket, String> {
        let place = url.strip_prefix("s3://").map(|place| place.split_once('/').unwrap_or((place, "")));
        let is_name =
            |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
        let (name, prefix) = place
            .filter(|(name, _)| !name.is_empty() && is_name(name))
            .ok_or("it must look like s3://BUCKET/PREFIX, with the server's address in AWS_ENDPOINT_URL")?;

        let builder = AmazonS3Builder::from_env();
        if CREDENTIALS.iter().all(|key| builder.get_config_value(key).is_none()) {
            return Err(
                "it has no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, give the pod a \
                        role, or for a machine's own role set AWS_METADATA_ENDPOINT"
                    .to_owned(),
            );
        }

        // Only an endpoint that the operator wrote with `http://` is spoken to without TLS.
        let builder = builder
            .with_bucket_name(name)
            .with_allow_http(true)
            .with_config(Key::Client(ClientConfigKey::ConnectTimeout), CONNECT_TIMEOUT)
            .with_retry(RetryConfig {
                max_retries: RETRIES,
                retry_timeout: RETRY_TIME,
                ..Default::default()
            });
        Ok(Bucket {
            client: builder.build().map_err(|error| error.to_string())?,
            prefix: Path::parse(prefix).map_err(|error| error.to_string())?,
            hangs: Arc::default(),
        })
    }

    /// Fails unless the bucket exists and takes the credentials.
    pub async fn probe(&self) -> Result<()> {
        self.has_folder("probe").await.map(drop)
    }

    /// Whether there is any object in a folder under the prefix.
    pub(super) async fn has_folder(&self, name: &str) -> Result<bool> {
        let listed =
            timeout(PROBE_TIMEOUT, self.client.list(Some(&self.prefix.clone().join(name))).try_next()).await;
        self.hangs.store(listed.is_err(), Relaxed);
        Ok(listed.map_err(|_| no_answer())??.is_some())
    }

    /// A request holds its tenant's memory, which its text needs too. So none waits for a bucket that hangs.
    async fn unless_it_hangs<T>(&self, request: impl Future<Output = T>) -> Result<T> {
        let hanging = async {
            while !self.hangs.load(Relaxed) {
                sleep(SUSPICIOUS_TIME).await;
                drop(self.probe().await);
            }
        };
        tokio::select! {
            biased;
            () = hanging => Err(no_answer()),
            answer = request => Ok(answer),
        }
    }

    #[instrument("blob put", skip_all, fields(otel.kind = "client", size_bytes = content.len()))]
    pub(super) async fn put(&self, object: Object, content: Bytes) -> Result<()> {
        self.unless_it_hangs(self.client.put(&self.path(object), content.into())).await??;
        Ok(())
    }

    /// A stretch of an object, if there is such an object and it is that long.
    #[instrument("blob get", skip_all, fields(otel.kind = "client", size_bytes = range.end - range.start))]
    pub(super) async fn get(&self, object: Object, range: Range<u64>) -> Result<Option<Bytes>> {
        let path = self.path(object);
        let got = match range.is_empty() {
            true => Ok(None),
            false => self.unless_it_hangs(self.client.get_range(&path, range.clone())).await?.map(Some),
        };
        if let Ok(Some(content)) = got {
            return Ok(Some(content).filter(|content| content.len() as u64 == range.end - range.start));
        }

        match self.unless_it_hangs(self.client.head(&path)).await? {
            // A bucket that is missing answers the same, and says nothing of the object.
            Err(object_store::Error::NotFound { .. }) => self.probe().await.map(|()| None),
            Ok(head) if head.size < range.end => Ok(None),
            head => Ok(head.and(got).map(|_| Some(Bytes::new()))?),
        }
    }

    #[instrument("blob delete", skip_all, fields(otel.kind = "client", count = objects.len()))]
    pub(super) async fn delete(&self, objects: &[Object]) -> Result<()> {
        let paths: Vec<_> = objects.iter().map(|object| Ok(self.path(*object))).collect();
        Ok(self.client.delete_stream(stream::iter(paths).boxed()).map_ok(drop).try_collect().await?)
    }

    fn path(&self, Object { tenant, id }: Object) -> Path {
        self.prefix.clone().join(tenant.to_string()).join(id.to_string())
    }
}

fn no_answer() -> Error {
    Error::BlobStore(format!("it gave no answer within {PROBE_TIMEOUT:?}"))
}

/// The client's own would print its credentials.
impl std::fmt::Debug for Bucket {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}/{}", self.client, self.prefix)
    }
}

impl From<object_store::Error> for Error {
    fn from(error: object_store::Error) -> Error {
        Error::BlobStore(error.to_string())
    }
}
