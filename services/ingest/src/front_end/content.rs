//! Files, as front ends send them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::percent_decode_str;
use turnlog_core::{Fault, Reason};
use turnlog_proto::v1::artifact::Location;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Artifact, Part};

pub(super) fn file(name: String, media_type: String, location: Location) -> Part {
    let artifact = Artifact { name, media_type, location: Some(location), ..Artifact::default() };
    Part::new("", Content::Artifact(artifact))
}

/// The bytes of a `data:` URL. Any other stays a link, which is never fetched.
pub(super) fn at_url(url: &str) -> Result<Location, Fault> {
    match url.strip_prefix("data:").and_then(|rest| rest.split_once(',')) {
        Some((header, data)) if header.ends_with(";base64") => in_base64(data),
        Some((_, data)) => Ok(Location::Content(percent_decode_str(data).collect())),
        None => Ok(Location::Uri(url.to_owned())),
    }
}

pub(super) fn in_base64(data: &str) -> Result<Location, Fault> {
    match STANDARD.decode(data) {
        Ok(bytes) => Ok(Location::Content(bytes.into())),
        Err(error) => Err(Reason::InvalidRequest.because(format!("a file is not base64: {error}"))),
    }
}
