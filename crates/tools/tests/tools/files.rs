//! The file tools.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};
use turnlog_tools::{Commands, TOOLS};

use crate::Scratch;

fn backups_of(scratch: &Scratch, name: &str) -> Vec<String> {
    let folders = fs::read_dir(scratch.path("../backups")).unwrap();
    let mut copies: Vec<_> = folders.map(|folder| folder.unwrap().path().join(name)).collect();
    copies.sort();
    copies.iter().filter_map(|copy| fs::read_to_string(copy).ok()).collect()
}

#[tokio::test]
async fn every_change_to_a_file_is_backed_up_first() {
    let scratch = Scratch::new(Commands::Direct);
    for content in ["one", "two", "two"] {
        scratch.succeeds("write", json!({"path": "a/b.txt", "content": content})).await;
    }
    scratch.succeeds("edit", json!({"path": "a/b.txt", "old_text": "wo", "new_text": "hree"})).await;

    scratch.put("c.txt", "four");
    scratch.fails("move", json!({"from": "c.txt", "to": "a/b.txt"}), "it exists").await;
    scratch.succeeds("move", json!({"from": "c.txt", "to": "a/b.txt", "overwrite": true})).await;
    scratch.succeeds("move", json!({"from": "a", "to": "x/y"})).await;

    assert_eq!(backups_of(&scratch, "a/b.txt"), ["one", "two", "three"]);
    assert_eq!(scratch.succeeds("list", json!({"depth": 9})).await, "x/\nx/y/\nx/y/b.txt\n");
    assert_eq!(scratch.get("x/y/b.txt"), "four");
}

#[tokio::test]
async fn a_file_that_cannot_be_backed_up_is_not_changed() {
    let scratch = Scratch::new(Commands::Direct);
    scratch.put("../backups", "a file in the way");
    scratch.put("a", "old");

    scratch.fails("write", json!({"path": "a", "content": "new"}), "backup failed").await;
    assert_eq!(scratch.get("a"), "old");
}

#[tokio::test]
async fn no_path_leads_out_of_the_workspace() {
    let scratch = Scratch::new(Commands::Direct);
    let absolute = scratch.folder.path().join("outside");
    symlink("..", scratch.path("up")).unwrap();
    scratch.put("inside", "text");

    for path in ["../outside", "up/outside", "up/new/file", absolute.to_str().unwrap()] {
        let calls = [
            ("read", json!({"path": path})),
            ("write", json!({"path": path, "content": "x"})),
            ("edit", json!({"path": path, "old_text": "private", "new_text": "x"})),
            ("move", json!({"from": path, "to": "taken"})),
            ("move", json!({"from": "inside", "to": path, "overwrite": true})),
            ("list", json!({"path": path})),
            ("search", json!({"path": path, "pattern": "."})),
        ];
        for (tool, arguments) in calls {
            scratch.fails(tool, arguments, "outside the workspace").await;
        }
    }

    assert_eq!(scratch.succeeds("search", json!({"pattern": "private"})).await, "[no matches]");
    assert_eq!(scratch.get("../outside"), "private");
    let inside = scratch.path("inside").canonicalize().unwrap();
    assert_eq!(scratch.succeeds("read", json!({"path": inside})).await, "text");
}

#[tokio::test]
async fn an_edit_keeps_the_mode_the_link_and_the_line_endings() {
    let scratch = Scratch::new(Commands::Direct);
    scratch.put("script", "a\r\nb\r\n");
    fs::set_permissions(scratch.path("script"), fs::Permissions::from_mode(0o750)).unwrap();
    symlink("script", scratch.path("link")).unwrap();

    scratch.succeeds("edit", json!({"path": "link", "old_text": "a\nb", "new_text": "a\nx\nb"})).await;

    assert_eq!(scratch.get("script"), "a\r\nx\r\nb\r\n");
    assert_eq!(fs::metadata(scratch.path("script")).unwrap().permissions().mode() & 0o777, 0o750);
    assert!(scratch.path("link").is_symlink());
}

#[tokio::test]
async fn an_edit_that_is_unclear_or_lossy_changes_nothing() {
    let scratch = Scratch::new(Commands::Direct);
    scratch.put("a", "xxx");
    scratch.put("latin", b"caf\xe9");
    let edit = |path, old: &str| json!({"path": path, "old_text": old, "new_text": "y"});
    let edit_all = |new: &str| json!({"path": "a", "old_text": "x", "new_text": new, "replace_all": true});

    scratch.fails("edit", edit("a", "xx"), "more than once").await;
    scratch.fails("edit", edit("a", "z"), "not in it").await;
    scratch.fails("edit", edit("a", ""), "must not be empty").await;
    scratch.fails("edit", edit("latin", "caf"), "not UTF-8").await;
    scratch.fails("edit", edit_all(&"y".repeat(4_000)), "max_file_bytes").await;

    scratch.succeeds("edit", edit_all("y")).await;
    assert_eq!(scratch.get("a"), "yyy");
}

#[tokio::test]
async fn the_pages_of_a_long_file_join_up() {
    let scratch = Scratch::new(Commands::Direct);
    let content: String = (0..100).map(|number| format!("línea {number}\n")).collect();
    scratch.put("long", &content);

    let (mut joined, mut offset) = (String::new(), 1);
    loop {
        let page = scratch.succeeds("read", json!({"path": "long", "offset": offset})).await;
        let (lines, note) = page.split_once('[').unwrap_or((&page, ""));
        assert!(lines.len() <= 200);
        joined += lines;

        let Some((_, next)) = note.split_once("next offset: ") else { break };
        offset = next.trim_end_matches(']').parse().unwrap();
    }

    assert_eq!(joined, content);
    scratch.fails("read", json!({"path": "long", "offset": 101}), "it has 100 lines").await;
}

#[tokio::test]
async fn what_is_not_a_text_file_is_refused_by_name() {
    let scratch = Scratch::new(Commands::Direct);
    scratch.put("folder/binary", b"a\0b");
    scratch.put("huge", "x".repeat(10_001));
    scratch.succeeds("exec", json!({"program": "mkfifo", "args": ["pipe"]})).await;

    for (path, cause) in [
        ("folder", "it is a folder"),
        ("folder/binary", "binary file"),
        ("huge", "max_file_bytes is 10000"),
        ("pipe", "not a regular file"),
        ("missing", "No such file"),
    ] {
        scratch.fails("read", json!({"path": path}), cause).await;
    }
}

#[tokio::test]
async fn a_search_is_ordered_and_says_what_it_left_out() {
    let scratch = Scratch::new(Commands::Direct);
    scratch.put("b.txt", "hay\nNeedle\n");
    scratch.put("a/c.txt", "needle");
    scratch.put("blob", b"needle\0");
    scratch.put(".git/many", "needle\n".repeat(100));

    assert_eq!(
        scratch.succeeds("search", json!({"pattern": "ne+dle", "ignore_case": true})).await,
        "a/c.txt:1:needle\nb.txt:2:Needle\n[no other matches; binary, huge or unreadable files: 1]"
    );
    let many = scratch.succeeds("search", json!({"pattern": "needle", "path": ".git"})).await;
    assert!(many.len() < 300 && many.contains("[stopped early"), "{many}");
    scratch.fails("search", json!({"pattern": "("}), "unclosed group").await;
}

#[tokio::test]
async fn bad_arguments_are_an_error_result() {
    let scratch = Scratch::new(Commands::Direct);
    scratch.fails("read", json!({}), "missing field `path`").await;
    scratch.fails("read", json!({"file": "a"}), "unknown field `file`").await;
    scratch.fails("read", json!(["a", 1, 1]), "must be a JSON object").await;
    let no_time = json!({"command": "true", "timeout_seconds": 0});
    scratch.fails("shell", no_time, "from 1 to max_timeout, which is 1800").await;
    scratch.fails("fly", json!({}), "no tool named `fly`").await;

    assert!(scratch.workspace.run("write", r#"{"path": "a", "content": "cu"#).await.is_error);
    assert_eq!(scratch.workspace.run("list", "").await.text, "[empty folder]");
}

#[tokio::test]
async fn each_tool_takes_the_arguments_that_its_schema_declares() {
    let scratch = Scratch::new(Commands::Direct);

    for tool in TOOLS.iter().filter(|tool| tool.needs_workspace()) {
        let schema = tool.declaration().parameters;
        let sample = |name: &str| match schema["properties"][name]["type"].as_str().unwrap() {
            "string" => json!(format!("sample_{name}")),
            "integer" => json!(9),
            "boolean" => json!(true),
            _ => json!([]),
        };
        let all = schema["properties"].as_object().unwrap().keys().map(String::as_str).collect();
        let required: Vec<_> =
            schema["required"].as_array().unwrap().iter().flat_map(Value::as_str).collect();

        for names in [all, required] {
            let output =
                scratch.run(tool.name, names.iter().map(|name| (*name, sample(name))).collect()).await;
            assert!(!output.text.starts_with("Invalid arguments"), "{}: {output:?}", tool.name);
        }
    }
}

#[tokio::test]
async fn a_file_may_be_as_large_as_its_limit_and_no_larger() {
    let scratch = Scratch::new(Commands::Direct);
    scratch.put("full", "x".repeat(9_999) + "a");
    let edit = |new: &str| json!({"path": "full", "old_text": "a", "new_text": new});

    scratch.fails("edit", edit("bb"), "max_file_bytes is 10000").await;
    scratch.succeeds("edit", edit("b")).await;
    assert_eq!(scratch.get("full"), "x".repeat(9_999) + "b");
}
