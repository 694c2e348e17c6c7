//! From the JSON frames of a response to its events.

use async_stream::try_stream;
use futures::{Stream, StreamExt};
use serde_json::Value;

use super::assembly::Assembly;
use super::decoder::Decoder;
use super::{Error, Event, Finish};

const MAX_BLOCKS: usize = 1_024;

/// The error that a frame reports, in any protocol.
fn error_in(frame: &Value) -> Option<&Value> {
    let is_error_itself = frame["type"] == "error" || frame["object"] == "error";
    [&frame["error"], &frame["response"]["error"], &frame["choices"][0]["error"]]
        .into_iter()
        .find(|error| !error.is_null())
        .or(is_error_itself.then_some(frame))
}

pub(crate) fn events(
    mut frames: impl Stream<Item = Result<Value, Error>> + Unpin,
    mut decoder: Box<dyn Decoder>,
    mut assembly: Assembly,
    max_output_tokens: Option<u64>,
) -> impl Stream<Item = Result<Event, Error>> {
    try_stream! {
        while !assembly.is_over {
            let frame = match frames.next().await {
                // Only the usage is lost when a stream breaks after its finish reason.
                Some(Err(_)) if assembly.finish.is_some() => break,
                Some(frame) => frame?,
                None => break,
            };

            read(&frame, &mut *decoder, &mut assembly)?;
            for event in assembly.take_events() {
                yield event;
            }
        }

        let finish = finish(&assembly, max_output_tokens)?;
        for event in assembly.complete(finish) {
            yield event;
        }
    }
}

fn read(frame: &Value, decoder: &mut dyn Decoder, assembly: &mut Assembly) -> Result<(), Error> {
    if let Some(error) = error_in(frame) {
        return Err(Error::from_stream(error));
    }

    decoder.frame(frame, assembly);
    if assembly.blocks().len() > MAX_BLOCKS {
        return Err(Error::other(&format!("the answer is past max_answer_blocks, {MAX_BLOCKS}")));
    }
    Ok(())
}

fn finish(assembly: &Assembly, max_output_tokens: Option<u64>) -> Result<Finish, Error> {
    let generated = assembly.usage.map(|usage| usage.generated_tokens());

    match &assembly.finish {
        None => Err(Error::retryable("the stream ended before the answer did")),
        Some(Finish::Other(reason)) if reason == "error" || reason == "failed" => {
            Err(Error::retryable("the server ended the answer with an error, and named none"))
        }
        Some(Finish::Stop) if assembly.has_refused => Ok(Finish::Refused),
        // llama.cpp's Responses endpoint calls a cut answer complete.
        Some(Finish::Stop) if generated.is_some() && generated == max_output_tokens => Ok(Finish::Length),
        Some(finish) => Ok(finish.clone()),
    }
}
