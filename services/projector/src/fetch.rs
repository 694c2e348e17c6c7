//! Reading rows that are nearly always small, and may be as large as a message.

use turnlog_core::Fault;
use turnlog_quotas::Reservation;
use turnlog_store::Error;

/// A row of up to this size is read with no reservation of its own.
const USUAL_ROW_BYTES: usize = 1_024 * 1_024;
/// A row is received, copied out of the connection's buffer, and decoded.
const ROW_COPIES: usize = 4;

/// Has `read` read rows up to a size. If it meets a larger one, it reads again with the memory for that.
pub(crate) async fn fetch<T, Read: Future<Output = Result<T, Error>>>(
    memory: &mut Reservation,
    read: impl Fn(usize) -> Read,
) -> Result<T, Fault> {
    let mut max_bytes = USUAL_ROW_BYTES;
    loop {
        match read(max_bytes).await {
            Err(Error::Oversize(size_bytes)) => max_bytes = size_bytes,
            read => return Ok(read?),
        }
        memory.resize(ROW_COPIES * max_bytes).await?;
    }
}
