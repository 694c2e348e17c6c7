//! Scaling down the images that a provider would refuse for their width or height.

use std::io::Cursor;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use hashlink::LruCache;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult};
use sha2::{Digest, Sha256};
use turnlog_core::{Fault, TenantId};
use turnlog_model::{MAX_IMAGE_BYTES, inline_bytes};
use turnlog_proto::v1::Artifact;
use turnlog_proto::v1::artifact::Location;
use turnlog_quotas::Work;

/// Anthropic's limits, which are the lowest: this much a side, and the second once there are more than a few images.
const MAX_SIDE_PIXELS: u32 = 8_000;
const SCALED_SIDE_PIXELS: u32 = 2_000;
const FEW_IMAGES: usize = 20;
/// The scaled image, turned upright and encoded.
const SCALED_MEMORY_BYTES: usize = 64 * 1_024 * 1_024;
/// Each step sends the images of the one before, and scaling one takes tenths of a second.
const CACHE_BYTES: usize = 48 * 1_024 * 1_024;

/// The images that were scaled last, by their tenant and their hash. Clones share them.
#[derive(Clone)]
pub(crate) struct ScaledImages(Arc<Mutex<Cache>>);

type Cache = LruCache<(TenantId, [u8; 32]), Bytes>;

impl Default for ScaledImages {
    fn default() -> ScaledImages {
        ScaledImages(Arc::new(Mutex::new(LruCache::new(1_024))))
    }
}

impl ScaledImages {
    /// Scales those of one request's files that need it. One that cannot be decoded, or not within memory, is only named.
    pub async fn fit(&self, work: &Work, files: Vec<&mut Artifact>) -> Result<(), Fault> {
        let is_image = |file: &Artifact| {
            file.media_type.starts_with("image/")
                || inline_bytes(file).is_some_and(|bytes| decoder(&bytes).is_ok())
        };
        let image_count = files.iter().filter(|file| is_image(file)).count();
        let max_pixels = if image_count > FEW_IMAGES { SCALED_SIDE_PIXELS } else { MAX_SIDE_PIXELS };

        for file in files {
            let Some(bytes) = inline_bytes(file) else { continue };
            let measured = decoder(&bytes).map(|decoder| (decoder.dimensions(), decoder.total_bytes()));

            if let Ok(((width, height), decoded_bytes)) = measured
                && width.max(height) > max_pixels
            {
                file.location = self.scaled(work, bytes, decoded_bytes).await?.map(Location::Content);
            }
        }
        Ok(())
    }

    async fn scaled(&self, work: &Work, bytes: Bytes, decoded_bytes: u64) -> Result<Option<Bytes>, Fault> {
        let key = (work.tenant(), Sha256::digest(&bytes).into());
        if let Some(scaled) = self.cache().get(&key) {
            return Ok(Some(scaled.clone()));
        }

        // Some decoders hold the image twice.
        let needed_bytes = (decoded_bytes as usize).saturating_mul(2).saturating_add(SCALED_MEMORY_BYTES);
        if needed_bytes > work.limit_bytes() {
            return Ok(None);
        }
        let mut memory = work.charge(0);
        memory.resize(needed_bytes).await?;

        let scaling = tokio::task::spawn_blocking(move || (scale(&bytes).ok(), memory).0);
        let Ok(Some(scaled)) = scaling.await else { return Ok(None) };

        let mut cache = self.cache();
        cache.insert(key, scaled.clone());
        while cache.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() > CACHE_BYTES {
            cache.remove_lru();
        }
        Ok(Some(scaled))
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn decoder(bytes: &[u8]) -> ImageResult<impl ImageDecoder> {
    ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder()
}

/// Providers scale to about this size themselves, so more pixels would tell the model nothing.
fn scale(bytes: &[u8]) -> ImageResult<Bytes> {
    let mut decoder = decoder(bytes)?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?.thumbnail(SCALED_SIDE_PIXELS, SCALED_SIDE_PIXELS);
    image.apply_orientation(orientation);

    let encode = |image: &DynamicImage, format| {
        let mut encoded = Cursor::new(Vec::new());
        image.write_to(&mut encoded, format).map(|()| Bytes::from(encoded.into_inner()))
    };
    // A screenshot's text stays sharp as a PNG, unless that is more than a provider takes.
    if image::guess_format(bytes)? != ImageFormat::Jpeg
        && let Some(png) = encode(&image, ImageFormat::Png).ok().filter(|png| png.len() <= MAX_IMAGE_BYTES)
    {
        return Ok(png);
    }
    encode(&image.into_rgb8().into(), ImageFormat::Jpeg)
}
