//! What an archive carries. Changing this list changes the format, so archives that exist must stay readable.

use sqlx::postgres::{PgArguments, PgRow};
use sqlx::{Arguments, Row};
use turnlog_core::TenantId;
use turnlog_proto::internal::archive_cell::Value;
use turnlog_proto::internal::{ArchiveCell, ArchiveRow, ArchiveRows};
use uuid::Uuid;

use self::Type::{Bytes, Decimal, Flag, Id, Number, Text};
use crate::Result;

/// A deleted session's rows, and the blobs that only it needed, may not have been erased yet.
const OF_SESSIONS: &str = "session_uuid IN (SELECT session_uuid FROM sessions WHERE tenant_id = $1)";
const NEEDED_BLOBS: &str = "(due_time_us IS NULL OR due_time_us > (SELECT now_us())
    OR EXISTS (SELECT FROM blob_references AS held WHERE (held.tenant_id, held.blob_id) = ($1, blobs.blob_id)))";

pub(super) const BLOBS_TABLE: &str = "blobs";
const BLOB_COLUMNS: &[(&str, Type)] = &[
    ("blob_id", Text),
    ("create_time_us", Number),
    ("hold_time_us", Number),
    ("due_time_us", Number),
    ("content", Bytes),
    ("is_payload", Flag),
];

/// In the order of an archive. Secrets are first, so that a wrong key is found before the bulk is sent.
pub(super) const TABLES: &[Table] = &[
    Table::whole(super::SECRETS_TABLE, &[("name", Text), ("sealed", Bytes), ("update_time_us", Number)]),
    Table::whole(
        super::END_USER_SECRETS_TABLE,
        &[("name", Text), ("sealed", Bytes), ("update_time_us", Number), ("end_user", Text)],
    ),
    Table::whole(
        super::WEBHOOKS_TABLE,
        &[
            ("webhook_id", Text),
            ("sealed", Bytes),
            ("create_time_us", Number),
            ("url", Text),
            ("types", Text),
            ("agent", Text),
        ],
    ),
    Table::whole(
        "agents",
        &[("name", Text), ("version", Number), ("spec", Bytes), ("create_time_us", Number)],
    ),
    Table::whole(
        "notes",
        &[
            ("note_id", Id),
            ("session_uuid", Id),
            ("session_id", Text),
            ("agent", Text),
            ("end_user", Text),
            ("workspace", Text),
            ("note_sha256", Bytes),
            ("note", Bytes),
            ("create_time_us", Number),
        ],
    ),
    Table::import_only(
        "notes",
        &[("workspace", Text), ("note_sha256", Bytes), ("note", Bytes), ("create_time_us", Number)],
    ),
    Table::whole("retentions", &[("idle_seconds", Number)]),
    Table::whole("identity_providers", &[("update_time_us", Number), ("provider", Bytes)]),
    Table::whole("budgets", &[("holder", Text), ("period", Number), ("budget", Bytes)]),
    Table::whole(
        "usage_reports",
        &[
            ("session_uuid", Id),
            ("session_id", Text),
            ("seq", Number),
            ("time_us", Number),
            ("model", Text),
            ("response_id", Text),
            ("end_user", Text),
            ("agent", Text),
            ("metered", Flag),
            ("input_tokens", Number),
            ("cache_read_tokens", Number),
            ("cache_write_tokens", Number),
            ("output_tokens", Number),
            ("reasoning_tokens", Number),
            ("cost_usd", Decimal),
            ("cost_estimated", Flag),
            ("request_count", Number),
        ],
    ),
    Table::whole(
        "sessions",
        &[
            ("session_id", Text),
            ("session_uuid", Id),
            ("version", Number),
            ("head_seq", Number),
            ("write_time_us", Number),
            ("format", Number),
            ("header", Bytes),
        ],
    ),
    Table {
        name: "log",
        columns: &[
            ("session_uuid", Id),
            ("first_seq", Number),
            ("last_seq", Number),
            ("commit_time_us", Number),
            ("format", Number),
            ("events", Bytes),
        ],
        condition: OF_SESSIONS,
    },
    Table {
        name: "runs",
        columns: &[
            ("session_uuid", Id),
            ("session_id", Text),
            ("run_id", Text),
            ("first_seq", Number),
            ("deadline_us", Number),
            ("worker_pool", Text),
            ("waiting_since_us", Number),
            ("start_time_us", Number),
            ("awaited", Text),
            ("awaited_since_us", Number),
            ("trace_id", Text),
            ("record", Bytes),
        ],
        condition: OF_SESSIONS,
    },
    Table {
        name: "session_events",
        columns: &[("session_uuid", Id), ("event_id", Text), ("seq", Number)],
        condition: OF_SESSIONS,
    },
    Table { name: BLOBS_TABLE, columns: BLOB_COLUMNS, condition: NEEDED_BLOBS },
    Table::import_only(BLOBS_TABLE, BLOB_COLUMNS.split_at(5).0),
    Table::whole("blob_references", &[("session_uuid", Id), ("blob_id", Text), ("refer_time_us", Number)]),
];

#[derive(Clone, Copy)]
enum Type {
    Number,
    /// It travels as a number.
    Flag,
    /// It travels as text.
    Decimal,
    Text,
    Bytes,
    Id,
}

pub(super) struct Table {
    pub name: &'static str,
    columns: &'static [(&'static str, Type)],
    /// Which of the tenant's rows to take.
    condition: &'static str,
}

impl Table {
    const fn whole(name: &'static str, columns: &'static [(&'static str, Type)]) -> Table {
        Table { name, columns, condition: "true" }
    }

    /// The columns that a table has in the archives of an earlier release. The others take their defaults.
    const fn import_only(name: &'static str, columns: &'static [(&'static str, Type)]) -> Table {
        Table { name, columns, condition: "false" }
    }

    pub fn select(&self) -> String {
        let cast = |(name, kind): &(&str, Type)| match kind {
            Number => format!("{name}::bigint"),
            Flag => format!("{name}::integer::bigint"),
            Decimal => format!("{name}::text"),
            _ => (*name).to_owned(),
        };
        let mut columns: Vec<String> = self.columns.iter().map(cast).collect();
        columns.extend((self.name == BLOBS_TABLE).then(|| "object_id, size_bytes".to_owned()));
        format!(
            "SELECT {} FROM {} WHERE tenant_id = $1 AND {}",
            columns.join(", "),
            self.name,
            self.condition
        )
    }

    /// A row that [`Table::select`] gave.
    pub fn read(&self, row: &PgRow) -> Result<ArchiveRow> {
        let cell = |(index, (_, kind)): (usize, &(&str, Type))| {
            let value = match kind {
                Number | Flag => row.try_get::<Option<i64>, _>(index)?.map(Value::Number),
                Text | Decimal => row.try_get::<Option<String>, _>(index)?.map(Value::Text),
                Bytes => row.try_get::<Option<Vec<u8>>, _>(index)?.map(|bytes| Value::Bytes(bytes.into())),
                Id => Some(Value::Bytes(row.try_get::<Uuid, _>(index)?.as_bytes().to_vec().into())),
            };
            Ok(ArchiveCell { value })
        };
        Ok(ArchiveRow { cells: self.columns.iter().enumerate().map(cell).collect::<Result<_>>()? })
    }

    pub fn block(&self, rows: Vec<ArchiveRow>) -> ArchiveRows {
        ArchiveRows { table: self.name.to_owned(), columns: self.names().map(str::to_owned).collect(), rows }
    }

    pub fn describes(&self, block: &ArchiveRows) -> bool {
        block.table == self.name && self.names().eq(&block.columns)
    }

    pub fn insert(&self) -> String {
        let names: Vec<&str> = self.names().collect();
        let array = |(place, (_, kind)): (usize, &(&str, Type))| match kind {
            Decimal => format!("${place}::numeric[]"),
            _ => format!("${place}"),
        };
        let arrays: Vec<String> = (2..).zip(self.columns).map(array).collect();
        let (names, arrays) = (names.join(", "), arrays.join(", "));
        format!("INSERT INTO {} (tenant_id, {names}) SELECT $1, * FROM unnest({arrays})", self.name)
    }

    /// The arguments of [`Table::insert`], an array for each column, unless a cell is missing or of another type.
    pub fn arguments(&self, tenant: TenantId, rows: &[ArchiveRow]) -> Option<PgArguments> {
        let mut arguments = PgArguments::default();
        arguments.add(tenant.0).ok()?;

        for (index, (_, kind)) in self.columns.iter().enumerate() {
            let added = match kind {
                Number => arguments.add(column(rows, index, number)?),
                Flag => arguments.add(column(rows, index, |value| Some(number(value)? != 0))?),
                Text | Decimal => arguments.add(column(rows, index, text)?),
                Bytes => arguments.add(column(rows, index, bytes)?),
                Id => arguments.add(column(rows, index, |value| Uuid::from_slice(bytes(value)?).ok())?),
            };
            added.ok()?;
        }
        Some(arguments)
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.columns.iter().map(|(name, _)| *name)
    }
}

fn column<'a, T>(
    rows: &'a [ArchiveRow],
    index: usize,
    typed: impl Fn(&'a Value) -> Option<T>,
) -> Option<Vec<Option<T>>> {
    let cell = |row: &'a ArchiveRow| match &row.cells.get(index)?.value {
        Some(value) => typed(value).map(Some),
        None => Some(None),
    };
    rows.iter().map(cell).collect()
}

fn number(value: &Value) -> Option<i64> {
    if let Value::Number(number) = value { Some(*number) } else { None }
}

fn text(value: &Value) -> Option<&str> {
    if let Value::Text(text) = value { Some(text) } else { None }
}

fn bytes(value: &Value) -> Option<&[u8]> {
    if let Value::Bytes(bytes) = value { Some(bytes) } else { None }
}
