//! What a model is told came of a call: its result, or words that stand in for one.

use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Decision, Message, MessageKind, MessageStatus, Part, RunStatus};

use super::ModelHistory;
use super::select::text;
use crate::conversation::{CallResult, Piece, is_blank};

const STAND_IN: &str = "No result was recorded for this call. The tool may or may not have run.";
const UNFINISHED: &str = "[The tool had not finished, so this output may be incomplete.]";

pub(super) fn stand_in(words: String) -> CallResult {
    CallResult { pieces: vec![Piece::Text(words)], is_error: true, is_stand_in: true }
}

/// What stands in for a result that the log does not have. Other producers than the agent-runner need not announce
/// a tool before they run it, so of their calls nothing is known.
pub(super) fn no_result(history: &ModelHistory, run_id: &str, call_id: &str) -> CallResult {
    let never_started =
        history.runs.get(run_id).is_some_and(|run| run.is_hosted) && !history.has_started(run_id, call_id);
    let turn = history.transcript.runs.get(run_id).filter(|_| never_started);

    stand_in(match turn.map(|turn| (turn.status, turn.reason.as_str())) {
        Some((RunStatus::Canceled, "")) => "Not executed: the run was canceled.".to_owned(),
        Some((RunStatus::Canceled, reason)) => format!("Not executed: the run was canceled ({reason})."),
        Some((RunStatus::Failed, _)) => {
            "Not executed: the run failed before it came to this call.".to_owned()
        }
        _ => STAND_IN.to_owned(),
    })
}

/// The words for a call that was not approved. Some tools ask for permission only once they have started.
pub(super) fn refusal(decision: Decision, has_started: bool) -> Option<String> {
    let cause = match decision {
        Decision::Rejected => "The user denied this call.",
        Decision::Canceled => "The request to approve this call was canceled.",
        Decision::Expired => "The request to approve this call expired with no answer.",
        Decision::Approved | Decision::Answered | Decision::Unspecified => return None,
    };
    let effect = if has_started { "The tool may have run in part." } else { "The tool did not run." };
    Some(format!("{cause} {effect}"))
}

/// The result that is the part at `index`.
pub(super) fn call_result(item: &Message, index: usize) -> CallResult {
    let is_finished = is_finished(item, index);
    let mut pieces = result_pieces(item, index);
    pieces.extend((!is_finished).then(|| Piece::Text(UNFINISHED.into())));

    CallResult { pieces, is_error: is_error(item, index) || !is_finished, is_stand_in: false }
}

pub(super) fn is_finished(item: &Message, index: usize) -> bool {
    item.status() == MessageStatus::Completed || is_error(item, index) || index + 1 < item.parts.len()
}

fn is_error(item: &Message, index: usize) -> bool {
    let content = item.parts.get(index).and_then(|part| part.content.as_ref());
    matches!(content, Some(Content::ToolResult(result)) if result.is_error)
}

/// The output of the result at `index`, and in a tool's own item the text and files that go with it.
fn result_pieces(item: &Message, index: usize) -> Vec<Piece> {
    let is_result = |part: &&Part| matches!(part.content, Some(Content::ToolResult(_)));
    let (before, rest) = item.parts.split_at(index);
    let output = rest.first().map(Part::payload).filter(|output| !output.is_empty());

    let is_first = item.kind() == MessageKind::ToolResult && !before.iter().any(|part| is_result(&part));
    let before = before.iter().filter(|_| is_first);
    let is_tools = matches!(item.kind(), MessageKind::ToolCall | MessageKind::ToolResult);
    let after = rest.iter().skip(1).take_while(|part| is_tools && !is_result(part));

    let output = output.map(|output| Piece::Text(output.to_owned()));
    output.into_iter().chain(before.chain(after).filter_map(piece)).collect()
}

pub(super) fn piece(part: &Part) -> Option<Piece> {
    match &part.content {
        Some(Content::Artifact(file)) => Some(Piece::File(file.clone())),
        _ => text(part).filter(|text| !is_blank(text)).map(|text| Piece::Text(text.to_owned())),
    }
}
