//! Pages of rows, and reading those of a session in the order of their seqs, bounded in bytes.

use prost::Message;
use sqlx::{AssertSqlSafe, PgExecutor};

use crate::{Error, Result, SessionRef, to_sql};

/// A page takes no further row once it has this much.
pub(crate) const PAGE_BYTES: i64 = 1_024 * 1_024;

const DEFAULT_PAGE_SIZE: usize = 100;
const MAX_PAGE_SIZE: usize = 1_000;

/// The most rows to give a caller who has asked for this many.
pub fn page_size(asked: u32) -> usize {
    if asked == 0 { DEFAULT_PAGE_SIZE } else { MAX_PAGE_SIZE.min(asked as usize) }
}

/// Which page to read.
#[derive(Clone, Copy, Debug)]
pub struct SeqPage {
    /// The seq of the last row of the page before.
    pub beyond_seq: Option<u64>,
    /// Go from the newest to the oldest.
    pub descending: bool,
    /// The most rows to give.
    pub max_rows: usize,
}

/// The rows of a page.
#[derive(Debug)]
pub struct Page<T> {
    /// The rows.
    pub rows: Vec<T>,
    /// Whether more follow.
    pub has_more: bool,
}

impl<T> Page<T> {
    /// The row after which the next page begins, if there is a next page.
    pub fn last_before_more(&self) -> Option<&T> {
        self.rows.last().filter(|_| self.has_more)
    }

    /// The first `max_rows` of rows that were read with one to spare.
    pub(crate) fn first(max_rows: usize, rows: impl ExactSizeIterator<Item = T>) -> Page<T> {
        Page { has_more: rows.len() > max_rows, rows: rows.take(max_rows).collect() }
    }

    /// The rows before the first that came back empty. A query that is bounded in bytes empties those past its page,
    /// which tells that there are more without reading them.
    pub(crate) fn until_empty(rows: impl ExactSizeIterator<Item = Option<Result<T>>>) -> Result<Page<T>> {
        let read_count = rows.len();
        let rows: Vec<T> = rows.map_while(|row| row).collect::<Result<_>>()?;
        Ok(Page { has_more: rows.len() < read_count, rows })
    }
}

/// A table with a row per seq of a session, and an encoded message in each.
pub(crate) struct Listing<T> {
    pub table: &'static str,
    pub seq_column: &'static str,
    pub body_column: &'static str,
    /// The seq of the rewind that took a row back, or zero.
    pub rewind_column: &'static str,
    /// Rows that were taken back by this seq are left out.
    pub hidden_through_seq: u64,
    /// Completes a row with that column, and says what decoding has added to its size.
    pub complete: fn(&mut T, u64) -> usize,
}

/// A row's size, and its bytes unless they are past the page or too large.
pub(crate) type SizedRow = (i32, Option<Vec<u8>>);

/// Fails with [`Error::Oversize`] if the first row was left out, which only its size can be the cause of.
pub(crate) fn check_first(first: Option<&SizedRow>) -> Result<()> {
    match first {
        Some(&(size_bytes, None)) => Err(Error::Oversize(size_bytes as usize)),
        _ => Ok(()),
    }
}

/// The message in the one row that a query may have found.
pub(crate) fn decode_sized<T: Message + Default>(row: Option<SizedRow>) -> Result<Option<T>> {
    check_first(row.as_ref())?;
    Ok(decode_all(row.and_then(|(_, body)| body))?.pop())
}

impl<T: Message + Default> Listing<T> {
    /// The page ends before a row of more than `max_row_bytes`.
    pub async fn read(
        self,
        executor: impl PgExecutor<'_>,
        session: SessionRef,
        page: SeqPage,
        max_row_bytes: usize,
    ) -> Result<Page<T>> {
        let Listing { table, seq_column, body_column, rewind_column, hidden_through_seq, complete } = self;
        let (beyond, order, start) = if page.descending { ("<", "DESC", i64::MAX) } else { (">", "ASC", 0) };

        // Every seq is above zero, but the index of runs serves only a query that says so.
        let query = format!(
            "SELECT octet_length({body_column}),
                    CASE WHEN row_number() OVER so_far <= $4 AND octet_length({body_column}) <= $6
                          AND sum(octet_length({body_column})) OVER so_far - octet_length({body_column}) < $5
                         THEN {body_column} END,
                    {rewind_column}
             FROM {table}
             WHERE tenant_id = $1 AND session_uuid = $2 AND {seq_column} {beyond} $3 AND {seq_column} > 0
               AND {rewind_column} NOT BETWEEN 1 AND $7
             WINDOW so_far AS (ORDER BY {seq_column} {order} ROWS UNBOUNDED PRECEDING)
             ORDER BY {seq_column} {order}
             LIMIT $4 + 1"
        );
        let rows: Vec<(i32, Option<Vec<u8>>, i64)> = sqlx::query_as(AssertSqlSafe(query))
            .bind(session.tenant.0)
            .bind(session.uuid)
            .bind(page.beyond_seq.map_or(start, to_sql))
            .bind(page.max_rows as i64)
            .bind(PAGE_BYTES)
            .bind(to_sql(max_row_bytes as u64))
            .bind(to_sql(hidden_through_seq))
            .fetch_all(executor)
            .await?;

        if let Some(&(size_bytes, None, _)) = rows.first() {
            return Err(Error::Oversize(size_bytes as usize));
        }
        let mut added_bytes = 0;
        Page::until_empty(rows.into_iter().map(|(_, body, rewind_seq)| {
            let body = body.filter(|_| added_bytes < PAGE_BYTES as usize)?;
            Some(T::decode(&*body).map_err(Error::from).map(|mut row| {
                added_bytes += complete(&mut row, rewind_seq as u64);
                row
            }))
        }))
    }
}

pub(crate) fn decode_all<T: Message + Default>(bodies: impl IntoIterator<Item = Vec<u8>>) -> Result<Vec<T>> {
    bodies.into_iter().map(|body| Ok(T::decode(&*body)?)).collect()
}
