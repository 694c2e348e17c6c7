//! What a model is shown of a piece: text, an image, a PDF, or the name of a file that it cannot take.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use prost::bytes::Bytes;
use turnlog_proto::v1::Artifact;
use turnlog_proto::v1::artifact::Location;

use super::{CallResult, Piece, is_blank};

/// The image that is 5 MiB in base64, which is the most that every provider takes.
pub const MAX_IMAGE_BYTES: usize = 5 * 1_024 * 1_024 / 4 * 3;
/// In base64, this leaves room within the 32 MB that Anthropic takes in a request.
const MAX_DOCUMENT_BYTES: usize = 16 * 1_024 * 1_024;
pub(crate) const PDF_TYPE: &str = "application/pdf";
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/// Something that every provider takes from a user.
pub(crate) enum Input<'a> {
    Text(Cow<'a, str>),
    Image(Image<'a>),
    /// A PDF. OpenAI wants a name for it.
    Document {
        name: &'a str,
        base64: String,
    },
}

pub(crate) enum Image<'a> {
    Inline { media_type: &'static str, base64: String },
    Url(&'a str),
}

impl<'a> Input<'a> {
    pub fn of(piece: &'a Piece) -> Input<'a> {
        match piece {
            Piece::Text(text) => Input::Text(text.into()),
            Piece::File(file) => contents(file).unwrap_or_else(|| Input::Text(reference(file).into())),
        }
    }

    /// A text, unless it is blank, and then images.
    pub fn list(text: String, images: Vec<Image<'a>>) -> Vec<Input<'a>> {
        let text = Some(Input::Text(text.into())).filter(|text| !text.is_blank());
        text.into_iter().chain(images.into_iter().map(Input::Image)).collect()
    }

    pub fn is_blank(&self) -> bool {
        matches!(self, Input::Text(text) if is_blank(text))
    }
}

impl Image<'_> {
    pub fn url(&self) -> String {
        match self {
            Image::Inline { media_type, base64 } => format!("data:{media_type};base64,{base64}"),
            Image::Url(url) => (*url).to_owned(),
        }
    }
}

impl Piece {
    /// Replaces a file with its name. Text stays as it is.
    pub(crate) fn elide_file(&mut self) {
        if let Piece::File(file) = self {
            *self = Piece::Text(reference(file));
        }
    }
}

impl CallResult {
    /// Its text as one string, and its images. An error has text alone, and never none, as Anthropic demands.
    pub(crate) fn shown(&self) -> (String, Vec<Image<'_>>) {
        let mut texts = Vec::new();
        let mut images = Vec::new();

        for piece in &self.pieces {
            match (Input::of(piece), piece) {
                (Input::Image(_), Piece::File(file)) if self.is_error => texts.push(reference(file).into()),
                (Input::Document { .. }, Piece::File(file)) => texts.push(reference(file).into()),
                (Input::Document { .. }, Piece::Text(_)) => {}
                (Input::Image(image), _) => images.push(image),
                (Input::Text(text), _) => texts.push(text),
            }
        }

        let text = texts.join("\n");
        if self.is_error && is_blank(&text) {
            return ("The tool failed, and gave no output.".to_owned(), images);
        }
        (text, images)
    }
}

/// The words that stand for a file that is not sent.
pub(crate) fn reference(file: &Artifact) -> String {
    format!("[File not shown: {}]", describe(file))
}

fn describe(file: &Artifact) -> String {
    let address = match &file.location {
        Some(Location::Uri(uri)) if !uri.starts_with("data:") => uri,
        _ => "",
    };
    let name = if file.name.is_empty() { "unnamed" } else { &file.name };
    [name, &file.media_type, address]
        .into_iter()
        .filter(|fact| !fact.is_empty())
        .collect::<Vec<_>>()
        .join(", ")
}

fn contents(file: &Artifact) -> Option<Input<'_>> {
    image_link(file).map(|url| Input::Image(Image::Url(url))).or_else(|| inline(file, &inline_bytes(file)?))
}

fn image_link(file: &Artifact) -> Option<&str> {
    let Some(Location::Uri(uri)) = &file.location else { return None };
    let is_image = file.media_type == "image/*" || IMAGE_TYPES.contains(&file.media_type.as_str());
    (uri.starts_with("https://") && is_image).then_some(uri)
}

/// Whether a file, as it stands in a user's message, gives a model more than its name.
pub(crate) fn is_sent(file: &Artifact) -> bool {
    image_link(file).is_some() || inline_bytes(file).is_some_and(|bytes| is_shown(file, &bytes, bytes.len()))
}

/// Whether a file is sent as an image, or says that it is one while its bytes are not at hand.
pub(crate) fn is_image(file: &Artifact) -> bool {
    match inline_bytes(file) {
        Some(bytes) => signed_image_type(file, &bytes).is_some(),
        None => file.media_type.starts_with("image/"),
    }
}

/// Whether a file is sent as a PDF, going by its first bytes and its size.
pub(crate) fn is_document(head: &[u8], size_bytes: usize) -> bool {
    head.starts_with(b"%PDF-") && size_bytes <= MAX_DOCUMENT_BYTES
}

/// A file's bytes, if it has them itself or in a `data:` URL.
pub fn inline_bytes(file: &Artifact) -> Option<Bytes> {
    match file.location.as_ref()? {
        Location::Content(bytes) => Some(bytes.clone()),
        Location::Uri(uri) if uri.starts_with("data:") => {
            STANDARD.decode(uri.split_once(";base64,")?.1).ok().map(Bytes::from)
        }
        Location::Uri(_) | Location::BlobId(_) => None,
    }
}

fn inline<'a>(file: &'a Artifact, bytes: &[u8]) -> Option<Input<'a>> {
    if is_document(bytes, bytes.len()) && !is_text(file) {
        let name = if file.name.is_empty() { "document.pdf" } else { &file.name };
        return Some(Input::Document { name, base64: STANDARD.encode(bytes) });
    }

    if let Some(media_type) = signed_image_type(file, bytes) {
        let image = || Input::Image(Image::Inline { media_type, base64: STANDARD.encode(bytes) });
        return (bytes.len() <= MAX_IMAGE_BYTES).then(image);
    }

    is_text(file).then(|| {
        Input::Text(format!("[File: {}]\n{}", describe(file), String::from_utf8_lossy(bytes)).into())
    })
}

/// Some signatures are plain letters, with which a text can begin too.
fn signed_image_type(file: &Artifact, bytes: &[u8]) -> Option<&'static str> {
    let is_prose =
        || !file.media_type.starts_with("image/") && !bytes.contains(&0) && str::from_utf8(bytes).is_ok();
    image_type(bytes).filter(|_| !is_prose())
}

fn is_text(file: &Artifact) -> bool {
    file.media_type.starts_with("text/") || file.media_type == "application/json"
}

/// Whether a model may be shown more than a file's name, going by its stated type, its first 12 bytes and its size.
pub fn is_shown(file: &Artifact, head: &[u8], size_bytes: usize) -> bool {
    is_text(file)
        || is_document(head, size_bytes)
        || (image_type(head).is_some() && size_bytes <= MAX_IMAGE_BYTES)
}

/// The type of a file that is sent as an image, if its stated type, its first 12 bytes and its size say that it is.
pub fn sent_image_type(file: &Artifact, head: &[u8], size_bytes: usize) -> Option<&'static str> {
    image_type(head).filter(|_| file.media_type.starts_with("image/") && size_bytes <= MAX_IMAGE_BYTES)
}

/// The bytes decide, because providers refuse an image whose stated type is wrong.
fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_is_known_by_its_bytes_whatever_its_stated_type() {
        let file = |media_type: &str, bytes: &'static [u8]| Artifact {
            media_type: media_type.into(),
            location: Some(Location::Content(bytes.into())),
            ..Artifact::default()
        };
        assert!(is_image(&file("application/octet-stream", b"\x89PNG\r\n")));
        assert!(!is_image(&file("text/plain", b"GIF89a is a format")));
    }
}
