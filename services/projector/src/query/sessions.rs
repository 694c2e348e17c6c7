//! A tenant's sessions.

use turnlog_core::{Fault, TenantId};
use turnlog_proto::v1::{ListSessionsRequest, ListSessionsResponse};
use turnlog_store::SessionPosition;
use uuid::Uuid;

use super::{page_size, trim_to_fit};
use crate::{Projector, cursor};

const CURSOR_KIND: &str = "sessions";

impl Projector {
    pub(crate) async fn sessions(
        &self,
        tenant: TenantId,
        request: &ListSessionsRequest,
    ) -> Result<ListSessionsResponse, Fault> {
        let beyond = cursor::decode(CURSOR_KIND, &request.page_token)?.map(|(time_us, uuid)| {
            SessionPosition { create_time_us: time_us as i64, uuid: Uuid::from_u128(uuid) }
        });
        let page_size = page_size(request.page_size);

        let rows = self.host.store.list_sessions(tenant, beyond, page_size + 1).await?;
        let (positions, mut sessions): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        sessions.truncate(page_size);
        trim_to_fit(&mut sessions);

        let last = positions[..sessions.len()].last().filter(|_| positions.len() > sessions.len());
        let token =
            last.map(|last| cursor::encode(CURSOR_KIND, last.create_time_us as u64, last.uuid.as_u128()));
        Ok(ListSessionsResponse { sessions, next_page_token: token.unwrap_or_default() })
    }
}
