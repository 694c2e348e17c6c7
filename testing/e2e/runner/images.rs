//! Images that are too wide or too high for a provider.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{GenericImageView, GrayImage, ImageFormat};
use serde_json::{Value, json};

use super::stage::{Chat, Stage, say};

fn image(width: u32, height: u32, format: ImageFormat) -> Value {
    let mut bytes = Cursor::new(Vec::new());
    GrayImage::new(width, height).write_to(&mut bytes, format).unwrap();
    json!({"artifact": {"mediaType": format.to_mime_type(), "content": BASE64_STANDARD.encode(bytes.into_inner())}})
}

/// Sends these images, and gives the sizes of all that the model is then sent.
async fn sizes(chat: &Chat, parts: Vec<Value>) -> Vec<(u32, u32)> {
    chat.completion_of(&chat.send_with("", json!({"parts": parts})).await).await;

    let request = chat.last_request().await;
    let blocks = request.history().iter().flat_map(|message| message["content"].as_array().unwrap());
    let encoded = blocks.filter_map(|block| block["source"]["data"].as_str());
    encoded
        .map(|data| image::load_from_memory(&BASE64_STANDARD.decode(data).unwrap()).unwrap().dimensions())
        .collect()
}

#[tokio::test]
async fn an_image_is_scaled_down_only_when_its_side_or_the_number_of_images_calls_for_it() {
    let stage = Stage::start().await;
    let chat = stage.chat(json!({"provider": "anthropic"}), ["One.", "Two.", "Three."].map(say)).await;

    let large = vec![
        image(10_000, 10, ImageFormat::Png),
        image(20, 8_001, ImageFormat::Jpeg),
        image(4_000, 8, ImageFormat::Png),
    ];
    assert_eq!(sizes(&chat, large).await, [(2_000, 2), (5, 2_000), (4_000, 8)]);
    assert_eq!(sizes(&chat, vec![image(4, 4, ImageFormat::Png); 17]).await[2], (4_000, 8));
    assert_eq!(sizes(&chat, vec![image(4, 4, ImageFormat::Png)]).await[2..4], [(2_000, 4), (4, 4)]);
}
