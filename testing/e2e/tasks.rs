//! `turnlog tasks`: the order, the verdicts, and what is kept of them.

use serde_json::{Value, json};
use turnlog_scripted_model::Reply;
use turnlog_testbed::Cluster;

use crate::cli::user::{finish, read_until, wait};
use crate::run::desk::{Desk, last_message, press_ctrl_c, says, start, writes};
use crate::runner::stage::ended_by;

const VERDICTS: &str = "plan/.turnlog-tasks.json";

/// A desk whose folder `plan` has the tasks `1.md` to `COUNT.md`.
async fn desk_with_tasks(cluster: &Cluster, count: usize, replies: impl IntoIterator<Item = Reply>) -> Desk {
    let desk = Desk::new(cluster, replies).await;
    (1..=count)
        .rev()
        .for_each(|number| desk.write(&format!("plan/{number}.md"), &format!("Do thing {number}.")));
    desk
}

fn done() -> Reply {
    says("TASK_STATUS: DONE")
}

/// The rows of the table, with single spaces between their cells.
fn rows(table: &str) -> Vec<String> {
    table.lines().skip(1).map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[tokio::test]
async fn tasks_run_in_name_order_in_one_session_with_earlier_tool_output_elided() {
    let cluster = start().await;
    let reads = |id| Reply::new().call(id, "read", json!({"path": "long.txt"}));
    let desk = desk_with_tasks(&cluster, 2, [reads("a"), done(), reads("b"), done()]).await;
    desk.write("long.txt", &format!("{}the end", "word ".repeat(500)));
    for name in ["plan/notes.txt", "plan/.draft.md", "plan/old.md/3.md"] {
        desk.write(name, "No task.");
    }

    assert_eq!(rows(&desk.run(&["tasks", "plan"]).await.success()), ["1.md DONE", "2.md DONE"]);

    let requests = desk.model.requests();
    assert!(
        last_message(&requests[0]).contains("Do thing 1.")
            && last_message(&requests[0]).contains("TASK_STATUS")
    );
    assert!(last_message(&requests[1]).contains("the end"));
    assert!(last_message(&requests[2]).contains("Do thing 2.") && requests[2].body.contains("Do thing 1."));

    let are_whole: Vec<bool> = desk.results().iter().map(|result| result.contains("the end")).collect();
    assert_eq!(are_whole, [false, true]);
}

#[tokio::test]
async fn every_verdict_is_recorded_and_none_stops_the_rest() {
    let cluster = start().await;
    let replies = [
        says("TASK_STATUS: DONE\nNo.\n**task_status:** blocked - no password"),
        says("CONFLICT: task 1 says port 80"),
        says("TASK_STATUS: FAILED"),
        Reply::new().call("c", "list", "{}"),
        says("I did it."),
        says("As I said."),
    ];
    let desk = desk_with_tasks(&cluster, 4, replies).await;

    let outcome = desk.run(&["tasks", "plan", "--max-steps", "1"]).await;
    outcome.fails_with(&["not DONE: 3 of 4 tasks"]);
    let expected = [
        "1.md BLOCKED no password",
        "2.md FAILED CONFLICT: task 1 says port 80",
        "3.md BLOCKED the run is out of steps: max_steps is 1",
        "4.md DONE warning: no TASK_STATUS line, even after a reminder",
    ];
    assert_eq!(rows(&outcome.stdout), expected);

    let reminded: Vec<bool> =
        desk.model.requests().iter().map(|sent| last_message(sent).contains("no verdict")).collect();
    assert_eq!(reminded, [false, false, true, false, false, true]);

    let kept: Value = serde_json::from_str(&desk.read(VERDICTS).unwrap()).unwrap();
    assert_eq!(kept["2.md"]["conflicts"], json!(["task 1 says port 80"]));
    assert_eq!(kept["4.md"]["warning"], "no TASK_STATUS line, even after a reminder");
}

#[tokio::test]
async fn with_no_verdict_a_task_is_done_only_if_nothing_shows_otherwise() {
    let cluster = start().await;
    let replies = [
        vec![Reply::new(), says(" ")],
        vec![says("I will").length(), says("I will").length()],
        vec![ended_by("content_filter", json!({"content": "TASK_STATUS: DONE\nAnd"}))],
        vec![writes("a.txt", "a"), says("I tried."), says("As I said.")],
        vec![says("I did it."), Reply::new()],
        vec![says("I will").length(), says("I did it.")],
    ];
    let desk = desk_with_tasks(&cluster, 6, replies.concat()).await;

    let expected = [
        "1.md FAILED no verdict, and both answers were empty",
        "2.md FAILED no verdict, and the answer was cut off by the model's output limit",
        "3.md FAILED the model refused, or a content filter stopped its response",
        "4.md BLOCKED no verdict, and its changes need --yes or a terminal",
        "warning: 1 call denied with no terminal; it runs again next time",
        "5.md DONE warning: no TASK_STATUS line, even after a reminder",
        "6.md DONE warning: no TASK_STATUS line, even after a reminder",
    ];
    assert_eq!(rows(&desk.run(&["tasks", "plan"]).await.stdout), expected);
}

#[tokio::test]
async fn lines_beside_a_call_count_unless_a_retry_took_them_back() {
    let cluster = start().await;
    let replies = [
        says("CONFLICT: withdrawn\n").cut(),
        says("CONFLICT: the port is 81").call("a", "list", "{}"),
        says("TASK_STATUS: FAILED no compiler").call("b", "list", "{}"),
        Reply::new(),
    ];
    let desk = desk_with_tasks(&cluster, 1, replies).await;
    assert_eq!(
        rows(&desk.run(&["tasks", "plan"]).await.stdout),
        ["1.md FAILED no compiler", "CONFLICT: the port is 81"]
    );
}

#[tokio::test]
async fn a_reminder_leaves_the_tasks_own_tool_output_whole_and_earlier_output_elided() {
    let cluster = start().await;
    let reads = |id| Reply::new().call(id, "read", json!({"path": "long.txt"}));
    let desk = desk_with_tasks(&cluster, 2, [reads("a"), done(), reads("b"), says("Read."), done()]).await;
    desk.write("long.txt", &format!("{}the end", "word ".repeat(500)));
    desk.run(&["tasks", "plan"]).await.success();

    let are_whole: Vec<bool> = desk.results().iter().map(|result| result.contains("the end")).collect();
    assert_eq!((are_whole, desk.model.requests().len()), (vec![false, true], 5));
}

#[tokio::test]
async fn only_a_task_that_is_done_and_unchanged_is_skipped_unless_rerun() {
    let cluster = start().await;
    let replies = [done(), done(), says("TASK_STATUS: FAILED")].into_iter().chain(vec![done(); 6]);
    let desk = desk_with_tasks(&cluster, 3, replies).await;
    let run =
        async |arguments: &[&str]| (rows(&desk.run(arguments).await.stdout), desk.model.requests().len());

    assert_eq!(run(&["tasks", "plan"]).await.1, 3);
    desk.write("plan/2.md", "Do it better.");
    let (table, request_count) = run(&["tasks", "./plan/"]).await;
    assert_eq!(table, ["1.md DONE skipped: unchanged", "2.md DONE", "3.md DONE"]);
    assert_eq!(request_count, 5);
    assert!(last_message(&desk.model.requests()[3]).contains("Do it better."));

    assert_eq!(desk.run(&["tasks", "plan"]).await.success().matches("skipped").count(), 3);
    assert_eq!(run(&["tasks", "plan", "--rerun"]).await.1, 8);

    desk.write("other/1.md", "Do thing 1.");
    assert_eq!(run(&["tasks", "other"]).await, (vec!["1.md DONE".to_owned()], 9));
}

#[tokio::test]
async fn a_task_that_could_change_nothing_is_still_to_do() {
    let cluster = start().await;
    let desk =
        desk_with_tasks(&cluster, 1, [(); 5].into_iter().flat_map(|()| [writes("a.txt", "a"), done()])).await;

    for flag in ["--dry-run", "--read-only"] {
        desk.run(&["tasks", "plan", "--yes", flag]).await.success();
        assert_eq!([desk.read("a.txt"), desk.read(VERDICTS)], [None, None]);
    }

    let spec = json!({"tools": ["write"], "toolPlace": "TOOL_PLACE_CLIENT", "mode": "AGENT_MODE_DRY_RUN"});
    desk.store_agent(spec).await;
    finish(&mut desk.bare(&["tasks", "plan", "--yes", "--agent", "stored"]), b"").await.success();
    assert!(desk.run(&["tasks", "plan"]).await.success().contains("denied with no terminal"));
    assert_eq!(desk.read("a.txt"), None);

    desk.run(&["tasks", "plan", "--yes"]).await.success();
    assert_eq!(desk.read("a.txt").unwrap(), "a");
}

#[tokio::test]
async fn a_model_error_or_ctrl_c_stops_the_rest_and_loses_no_verdict() {
    let cluster = start().await;
    let replies = [done(), Reply::http_error(404, "The model `m` does not exist"), says("Hel").stall()];
    let desk = desk_with_tasks(&cluster, 3, replies).await;

    let failed = desk.run(&["tasks", "plan"]).await;
    failed.fails_with(&["error: ", "does not exist"]);
    let (_, cause) = failed.stderr.trim_end().rsplit_once("\nerror: ").unwrap();
    assert_eq!(rows(&failed.stdout), ["1.md DONE", &format!("2.md ERROR {cause}"), "3.md NOT RUN"]);

    let mut child = desk.command(&["tasks", "plan"]).spawn().unwrap();
    read_until(&mut child.stderr, "Hel").await;
    desk.run(&["tasks", "plan"]).await.fails_with(&["another `turnlog tasks`"]);

    press_ctrl_c(&child);
    let stopped = wait(child).await;
    assert_eq!(rows(&stopped.stdout), ["1.md DONE skipped: unchanged", "2.md CANCELED", "3.md NOT RUN"]);
    assert_eq!((stopped.code, desk.model.requests().len()), (Some(130), 3));
}

#[tokio::test]
async fn a_folder_that_cannot_be_worked_through_says_why_before_any_request() {
    let cluster = start().await;
    let desk = desk_with_tasks(&cluster, 1, []).await;

    desk.run(&["tasks", "."]).await.fails_with(&["no tasks", "*.md"]);
    desk.run(&["tasks", "nowhere"]).await.fails_with(&["nowhere"]);
    desk.write(VERDICTS, "{");
    desk.run(&["tasks", "plan"]).await.fails_with(&[VERDICTS, "damaged"]);
    desk.write("plan/2.md", "\n");
    desk.run(&["tasks", "plan"]).await.fails_with(&["2.md", "empty"]);

    assert!(desk.model.requests().is_empty());
}
