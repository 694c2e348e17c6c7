//! The projections of several sessions of a tenant, as columns, so that one statement writes a table for them all.

use sqlx::Postgres;
use sqlx::postgres::PgArguments;
use sqlx::query::Query;
use turnlog_core::TenantId;
use uuid::Uuid;

use crate::{Projection, SessionRef};

pub(super) struct Batch<'a> {
    pub tenant: TenantId,
    pub projections: Vec<(Uuid, &'a Projection)>,
}

impl<'a> Batch<'a> {
    pub fn each(&self) -> impl Iterator<Item = (SessionRef, &'a Projection)> {
        self.projections
            .iter()
            .map(|&(uuid, projection)| (SessionRef { tenant: self.tenant, uuid }, projection))
    }

    /// The rows that `of` gives for each projection, and before them the session of each.
    pub fn rows<Rows: IntoIterator>(
        &self,
        of: impl Fn(&'a Projection) -> Rows,
    ) -> (Vec<Uuid>, Vec<Rows::Item>) {
        let keyed = |&(uuid, projection): &(Uuid, &'a Projection)| {
            of(projection).into_iter().map(move |row| (uuid, row))
        };
        self.projections.iter().flat_map(keyed).unzip()
    }

    /// A statement whose first argument is the tenant.
    pub fn query(&self, statement: &'static str) -> Query<'static, Postgres, PgArguments> {
        sqlx::query(statement).bind(self.tenant.0)
    }
}
