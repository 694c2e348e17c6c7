//! A chat for a tenant's customers, who hold browser tokens. `scripts/interop` has the stock clients do the same.

mod budgets;
mod erasure;
mod feedback;
mod ledger;
mod list;
mod reload;
pub mod shop;
mod staff;
mod versions;
