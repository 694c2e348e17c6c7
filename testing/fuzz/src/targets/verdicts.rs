//! The verdict and the conflicts in an agent's answer to a task.

use turnlog_terminal::verdict::{Verdict, add_conflicts, verdict};

use crate::input::texts;

pub fn check(input: &[u8]) {
    let answer = String::from_utf8_lossy(input);
    if let Some((found, reason)) = verdict(&answer) {
        assert!(answer.to_ascii_uppercase().contains(found.name()));
        assert!(answer.contains(&reason) && !reason.contains('\n'), "{reason:?}");
    }

    let last = Verdict::ALL[input.len() % Verdict::ALL.len()];
    assert_eq!(
        verdict(&format!("{answer}\nTASK_STATUS: {} - so", last.name())),
        Some((last, "so".to_owned()))
    );

    let mut conflicts = Vec::new();
    add_conflicts(&mut conflicts, &answer);
    let count = conflicts.len();
    add_conflicts(&mut conflicts, &answer);
    assert!(conflicts.len() == count && conflicts.iter().all(|conflict| answer.contains(conflict)));
}

pub fn seeds() -> Vec<Vec<u8>> {
    texts(&[
        "- **Conflict:** `a` is gone\r\n> 1. **TASK\\_STATUS: FAILED** — no key",
        "TASK_STATUS: DONE|BLOCKED|FAILED, so my task status is Blocked.",
        "## Task Status\nfailed: é",
    ])
}
