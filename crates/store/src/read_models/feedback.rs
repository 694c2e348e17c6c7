//! The feedback on runs.

use prost::Message;
use turnlog_core::limits;
use turnlog_proto::v1::Feedback;

use crate::page::decode_all;
use crate::{Connection, Result, SessionRef, Store, to_sql};

impl Store {
    /// The feedback on these runs, oldest first. Calls that race can pass a run's limit, and then the newest is given.
    pub async fn feedback(&self, session: SessionRef, run_ids: &[&str]) -> Result<Vec<Feedback>> {
        let query = sqlx::query_scalar(
            "SELECT feedback
             FROM unnest($3::text[]) AS wanted (run_id), LATERAL (
                 SELECT seq, feedback FROM feedback
                 WHERE tenant_id = $1 AND session_uuid = $2 AND run_id = wanted.run_id
                 ORDER BY seq DESC
                 LIMIT $4
             ) AS found
             ORDER BY seq",
        );
        let query = query.bind(session.tenant.0).bind(session.uuid).bind(run_ids);
        decode_all(query.bind(limits::FEEDBACK.max as i64).fetch_all(&self.pool).await?)
    }
}

/// The run, the name and the actor, of which a session has one feedback at most.
pub(super) fn identity(feedback: &Feedback) -> (String, String, Vec<u8>) {
    let actor = feedback.actor.as_deref().map(Message::encode_to_vec).unwrap_or_default();
    (feedback.run_id.clone(), feedback.name.clone(), actor)
}

pub(super) async fn write_feedback(
    connection: &mut Connection,
    session: SessionRef,
    given: &[(u64, Feedback)],
) -> Result<()> {
    let remove = "
        DELETE FROM feedback WHERE (tenant_id, session_uuid, run_id, name, actor) = ($1, $2, $3, $4, $5)";
    let put = "
        INSERT INTO feedback (tenant_id, session_uuid, run_id, name, actor, seq, feedback, value)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
        ON CONFLICT (tenant_id, session_uuid, run_id, name, actor) DO UPDATE SET seq = $6, feedback = $7, value = $8";

    for (seq, feedback) in given {
        let (run_id, name, actor) = identity(feedback);
        let keyed = |statement| {
            sqlx::query(statement)
                .bind(session.tenant.0)
                .bind(session.uuid)
                .bind(&run_id)
                .bind(&name)
                .bind(&actor)
        };
        let query = match feedback.is_removal() {
            true => keyed(remove),
            false => keyed(put).bind(to_sql(*seq)).bind(feedback.encode_to_vec()).bind(feedback.value),
        };
        query.execute(&mut *connection).await?;
    }
    Ok(())
}
