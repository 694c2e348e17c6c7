//! One task: its turn, a reminder if it needs one, and the verdict that follows from them.

use anyhow::Result;
use turnlog_client::v1::{RunCompleted, TaskStatus};

use super::folder::Task;
use super::report::Report;
use crate::turn::{Conversation, Outcome};
use crate::verdict::{Verdict, add_conflicts, verdict};

const INSTRUCTIONS: &str = "\
If this task contradicts an earlier one, or what you find, say how on a line that begins with `CONFLICT:`. End \
your answer with one line: `TASK_STATUS:`, then DONE, BLOCKED or FAILED, and the reason unless it is DONE.";
const REMINDER: &str = "\
Your answer had no verdict. Finish the task if you have not, and end with one line: `TASK_STATUS:`, then DONE, \
BLOCKED or FAILED.";
const NO_VERDICT: &str = "no TASK_STATUS line, even after a reminder";

/// A turn that completed.
struct Reply {
    answer: String,
    said: String,
    completed: RunCompleted,
}

pub async fn attempt(conversation: &mut Conversation, task: &Task) -> Result<Report> {
    let assignment = format!("Task {}:\n\n{}\n\n{INSTRUCTIONS}", task.name, task.text.trim());
    let earlier_unasked_count = conversation.unasked_count();
    let (mut replies, mut conflicts) = (Vec::new(), Vec::new());

    // The reminder belongs to the task, so it must leave the task's own tool output whole.
    for (message, elides) in [(assignment.as_str(), true), (REMINDER, false)] {
        conversation.run_options.elide_earlier_results = elides;
        let Outcome { answer, said, ending } = conversation.turn(message).await;
        add_conflicts(&mut conflicts, &said);

        replies.push(Reply { answer, said, completed: ending? });
        if replies.iter().any(|reply| reply.verdict().is_some()) {
            break;
        }
    }

    let denied_calls = conversation.unasked_count() - earlier_unasked_count;
    let judged = replies.last().and_then(Reply::verdict).or_else(|| setback(&replies, denied_calls));
    let warning = judged.is_none().then(|| NO_VERDICT.to_owned());
    let (verdict, reason) = judged.unwrap_or((Verdict::Done, String::new()));
    Ok(Report { verdict, reason, warning, conflicts, denied_calls })
}

impl Reply {
    /// A run that a budget or a filter has stopped is not done, whatever the model said last.
    fn verdict(&self) -> Option<(Verdict, String)> {
        let of_run = |verdict| Some((verdict, self.completed.reason.clone()));
        match self.completed.task_status() {
            TaskStatus::Blocked => of_run(Verdict::Blocked),
            TaskStatus::Failed => of_run(Verdict::Failed),
            TaskStatus::Done => verdict(&self.said).or(of_run(Verdict::Done)),
            TaskStatus::Unspecified => verdict(&self.said),
        }
    }
}

/// What shows that a task with no verdict was not done. Without it, the agent has only forgotten the line.
fn setback(replies: &[Reply], denied_calls: u64) -> Option<(Verdict, String)> {
    if denied_calls > 0 {
        return Some((Verdict::Blocked, "no verdict, and its changes need --yes or a terminal".to_owned()));
    }

    // A run that states no verdict gives a reason only if its answer is not whole.
    let flaw = match replies.iter().rfind(|reply| !reply.answer.trim().is_empty()) {
        Some(last_to_speak) => last_to_speak.completed.reason.as_str(),
        None => "both answers were empty",
    };
    (!flaw.is_empty()).then(|| (Verdict::Failed, format!("no verdict, and {flaw}")))
}
