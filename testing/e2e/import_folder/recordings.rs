//! The folders of recordings, Turnlog's own and other recorders'.

use std::fs;

use serde_json::json;
use turnlog_client::v1::{Run, RunStatus};

use super::{import, write};
use crate::cli::user::User;
use crate::harness::cluster;
use crate::record::{Desk, PNG, actions, dates, files};

const FOREIGN_ACTIONS: &str = concat!(
    r#"{"ts": "2026-03-01T09-30-05:00Z", "cmd": "open", "args": {"url": "a", "n": 1.0}, "result": {"ok": true}}"#,
    "\n",
    r#"{"ts": "2026-03-01T09-31-00:00Z", "cmd": "tap/left", "result": "é", "screenshot": "screenshots/1.png"}"#,
    "\n",
);

#[tokio::test]
async fn export_import_export_gives_the_same_files() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    let desk = Desk::new(Some(&user));

    for steps in [0, 2] {
        let session_id = desk.record(&["start"]).await;
        for _ in 0..steps {
            desk.record(&["action", "tap", "--args", r#"{"zz":1, "a":2.0}"#, "--shot", "shot.png"]).await;
            desk.record(&["exec", "--", "printf", r"a\0é\n"]).await;
        }
        let stopped = desk.stop().await;
        let exported = desk.export(&session_id).await;

        let copy_id = import(&user, &exported).await.success();
        assert_ne!(copy_id.trim(), session_id);
        assert_eq!(files(&desk.export(copy_id.trim()).await), files(&exported));

        let stream = user.export(&session_id, "recording").await;
        let piped = user.import(&["--session", &format!("piped-{steps}")], stream).await;
        assert_eq!(files(&desk.export(piped.success().trim()).await), files(&exported));

        let again = import(&user, stopped.join("actions.jsonl")).await;
        assert!(again.stderr.contains(": 0 new events"), "{again:?}");
        assert_eq!(again.success().trim(), session_id);
    }
}

#[tokio::test]
async fn an_export_of_an_active_recording_imports_as_one_that_can_go_on() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    let desk = Desk::new(Some(&user));
    let session_id = desk.record(&["start"]).await;
    desk.record(&["action", "first"]).await;

    let early = desk.export(&session_id).await;
    let copy_id = import(&user, &early).await.success();
    user.import(&["--session", "piped"], user.export(&session_id, "recording").await).await.success();
    for copy_id in [copy_id.trim(), "piped"] {
        assert_eq!(user.runs(copy_id).await[0].status(), RunStatus::Interrupted);
        assert_eq!(files(&desk.export(copy_id).await), files(&early));
    }

    desk.record(&["action", "second"]).await;
    let stopped = desk.stop().await;
    assert_eq!(import(&user, desk.export(&session_id).await).await.success(), copy_id);
    assert_eq!(user.runs(copy_id.trim()).await[0].status(), RunStatus::Completed);
    assert_eq!(files(&desk.export(copy_id.trim()).await), files(&stopped));
}

#[tokio::test]
async fn another_recorders_folder_is_read_with_or_without_its_dates_and_as_it_grows() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    let desk = Desk::new(Some(&user));
    write(&desk.path("theirs/screenshots/1.png"), PNG);

    write(&desk.path("theirs/actions.jsonl"), FOREIGN_ACTIONS.lines().next().unwrap());
    let early_id = import(&user, desk.path("theirs")).await.success();
    write(&desk.path("theirs/actions.jsonl"), FOREIGN_ACTIONS);
    assert_eq!(import(&user, desk.path("theirs")).await.success(), early_id);
    assert_eq!(user.runs(early_id.trim()).await[0].status(), RunStatus::Interrupted);

    let undated = desk.export(early_id.trim()).await;
    assert_eq!(
        dates(&undated),
        json!({"started_at": "2026-03-01T09:30:05Z", "ended_at": "2026-03-01T09:31:00Z", "unfinished": true})
    );
    assert_eq!(files(&undated)["screenshots/002_tap_left.png"], PNG);
    assert_eq!(
        actions(&undated)[0],
        json!({"ts": "2026-03-01T09:30:05Z", "cmd": "open", "args": {"url": "a", "n": 1.0}, "result": {"ok": true}})
    );

    let stated = json!({"started_at": "2026-03-01T09-30-00:00Z", "ended_at": "2026-03-01T09-45-10:00Z"});
    write(&desk.path("theirs/state/session.json"), format!("{stated:#}"));
    for _ in 0..2 {
        assert_eq!(import(&user, desk.path("theirs")).await.success(), early_id);
    }
    assert_eq!(
        user.runs(early_id.trim()).await.iter().map(Run::status).collect::<Vec<_>>(),
        [RunStatus::Completed]
    );

    let newcomer = User::new(&cluster).await;
    let dated_id = import(&newcomer, desk.path("theirs")).await.success();
    let other_desk = Desk::new(Some(&newcomer));
    let dated = other_desk.export(dated_id.trim()).await;
    assert_eq!(
        dates(&dated),
        json!({"started_at": "2026-03-01T09:30:00Z", "ended_at": "2026-03-01T09:45:10Z"})
    );
    assert_eq!(actions(&dated), actions(&undated));
}

#[tokio::test]
async fn a_broken_action_and_a_screenshot_from_outside_the_folder_are_told_and_left_out() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    let desk = Desk::new(Some(&user));

    let outside = r#"{"ts": 1772357520.5, "cmd": "peek", "screenshot": "../shot.png"}"#;
    write(&desk.path("theirs/actions.jsonl"), format!("{FOREIGN_ACTIONS}{{oops\n{outside}\n"));
    write(&desk.path("theirs/state/session.json"), r#"{"started_at": "2026-03-01T09:30:00Z"}"#);
    fs::create_dir(desk.path("theirs/screenshots")).unwrap();
    std::os::unix::fs::symlink(desk.path("shot.png"), desk.path("theirs/screenshots/1.png")).unwrap();

    let outcome = import(&user, desk.path("theirs")).await;
    outcome.fails_with(&["actions.jsonl:2:", "screenshots/1.png was left out"]);
    outcome.fails_with(&["actions.jsonl:3: invalid_json"]);
    outcome.fails_with(&["actions.jsonl:4:", "../shot.png was left out"]);

    let kept = actions(&desk.export(outcome.stdout.trim()).await);
    assert!(kept.len() == 3 && kept.iter().all(|action| action["screenshot"].is_null()));
    assert_eq!(kept[2]["ts"], "2026-03-01T09:32:00.5Z");
}
