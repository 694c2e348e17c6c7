//! Claude Code's sub-agents, whose files may arrive in any order.

use std::fs;
use std::io::Read;

use flate2::read::GzEncoder;
use tempfile::TempDir;
use turnlog_client::v1::{MessageKind, RunStatus};

use super::{Family, import, write};
use crate::cli::user::User;
use crate::harness::{cluster, history, text};

#[tokio::test]
async fn a_sub_agent_is_a_scope_of_the_run_that_called_it_whichever_file_is_named() {
    let cluster = cluster().start().await.unwrap();

    for scenario in ["subagent", "subagent-background"] {
        let folder = TempDir::new().unwrap();
        let family = Family::new(folder.path(), scenario);
        family.write_all();

        for path in [folder.path(), &family.parent.0, &family.child.0] {
            let user = User::new(&cluster).await;
            import(&user, path).await.success();
            let messages = history(&user.client, &family.session_id).await;

            let call = messages.iter().find(|message| message.kind() == MessageKind::ToolCall).unwrap();
            let scope = messages.iter().find_map(|message| message.scope.as_ref()).unwrap();
            assert_eq!((&*scope.name, &scope.call_id), ("general-purpose", &call.item_id));

            let answer = messages.iter().find(|message| text(message) == "There are 5 pears.").unwrap();
            assert!(answer.run_id == call.run_id && answer.scope_id.starts_with("agent-"));
            assert!(
                user.runs(&family.session_id).await.iter().all(|run| run.status() == RunStatus::Completed)
            );
        }
    }
}

#[tokio::test]
async fn transcripts_imported_at_every_stage_end_the_same_as_one_import() {
    let cluster = cluster().start().await.unwrap();

    for scenario in ["subagent", "subagent-background"] {
        let (once, often) = (User::new(&cluster).await, User::new(&cluster).await);
        let folder = TempDir::new().unwrap();
        let family = Family::new(folder.path(), scenario);

        for time in family.times() {
            family.write_before(&time);
            import(&often, &folder).await.success();
        }
        family.write_all();

        let mut exports = Vec::new();
        for user in [once, often] {
            import(&user, &folder).await.success();
            exports.push(user.export(&family.session_id, "messages").await);
        }
        assert_eq!(exports[0], exports[1], "{scenario}");
    }
}

#[tokio::test]
async fn a_sub_agent_that_comes_after_its_callers_run_has_ended_is_kept_once() {
    let cluster = cluster().start().await.unwrap();
    let (user, folder) = (User::new(&cluster).await, TempDir::new().unwrap());
    let family = Family::new(folder.path(), "subagent");
    user.import(&[], &family.parent.1).await.success();

    family.write_all();
    for _ in 0..2 {
        import(&user, &folder).await.success();
    }
    let messages = history(&user.client, &family.session_id).await;
    assert_eq!(messages.iter().filter(|message| text(message) == "There are 5 pears.").count(), 1);
}

#[tokio::test]
async fn a_sub_agent_whose_meta_file_comes_late_ends_the_same_as_one_import() {
    let cluster = cluster().start().await.unwrap();

    for scenario in ["subagent", "subagent-background"] {
        let (once, folder) = (User::new(&cluster).await, TempDir::new().unwrap());
        let family = Family::new(folder.path(), scenario);
        let late = User::new(&cluster).await;

        for time in family.times().iter().step_by(2) {
            family.write_before(time);
            fs::remove_file(&family.meta.0).unwrap();
            import(&late, &folder).await.success();
        }
        family.write_all();
        write(&family.meta.0, &family.meta.1[..20]);
        import(&late, &folder).await.success();

        family.write_all();
        assert!(import(&late, &folder).await.stderr.contains(": 0 new events"), "{scenario}");
        import(&once, &folder).await.success();
        let session_id = &family.session_id;
        assert_eq!(late.export(session_id, "messages").await, once.export(session_id, "messages").await);
    }
}

#[tokio::test]
async fn a_sub_agent_that_was_stored_alone_stays_where_it_is() {
    let cluster = cluster().start().await.unwrap();
    let (user, folder) = (User::new(&cluster).await, TempDir::new().unwrap());
    let family = Family::new(folder.path(), "subagent");
    let first_rows: String = family.child.1.split_inclusive('\n').take(2).collect();
    user.import(&[], first_rows).await.success();

    family.write_all();
    import(&user, &folder).await.success();

    let texts: Vec<_> = history(&user.client, &family.session_id).await.iter().map(text).collect();
    for phrase in ["Count the pears in stock.txt.", "There are 5 pears."] {
        assert_eq!(texts.iter().filter(|text| *text == phrase).count(), 1, "{phrase}");
    }
    assert_eq!(user.client.get_session(&family.session_id).await.unwrap().usage.unwrap().input_tokens, 400);
}

#[tokio::test]
async fn a_family_is_the_same_whichever_of_its_files_are_gzipped() {
    let cluster = cluster().start().await.unwrap();

    for (scenario, gzipped) in [
        ("subagent", [true, true, true]),
        ("subagent", [true, false, false]),
        ("subagent", [false, true, false]),
        ("subagent-background", [true, true, false]),
        ("subagent-background", [true, true, true]),
    ] {
        let (user, folder) = (User::new(&cluster).await, TempDir::new().unwrap());
        let family = Family::new(folder.path(), scenario);
        for ((path, content), is_gzipped) in
            [&family.parent, &family.child, &family.meta].into_iter().zip(gzipped)
        {
            let mut bytes = Vec::new();
            GzEncoder::new(content.as_bytes(), Default::default()).read_to_end(&mut bytes).unwrap();
            if is_gzipped { write(&path.with_added_extension("gz"), bytes) } else { write(path, content) }
        }
        assert_eq!(import(&user, &folder).await.success().trim(), family.session_id);

        let plain = TempDir::new().unwrap();
        Family::new(plain.path(), scenario).write_all();
        let again = import(&user, &plain).await;
        assert!(again.code == Some(0) && again.stderr.contains(" 0 new events"), "{gzipped:?}: {again:?}");
    }
}
