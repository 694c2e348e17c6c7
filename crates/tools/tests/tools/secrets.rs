//! No page, pattern, edit or cut shows a part of a secret, or confirms a guess at one.

use serde_json::json;
use turnlog_redact::Redactor;
use turnlog_tools::{Commands, Cutter};

use crate::Scratch;

const KEY: &str = "sk-0123456789abcdef";
const PEM: &str = "BEGIN\nAAAA1111BBBB2222\nEND";

fn scratch(cutter: Cutter) -> Scratch {
    let scratch = Scratch::new(Commands::Direct);
    Scratch { workspace: scratch.workspace.with_cutter(cutter), ..scratch }
}

fn knowing() -> Scratch {
    scratch(Cutter { redactor: Redactor::new([KEY, PEM]), keeps_words_whole: false })
}

/// Output of 100 bytes at each end, with `word` across both cuts.
async fn across_both_cuts(scratch: &Scratch, word: &str) -> String {
    let (end, middle) = (" ".repeat(90), " ".repeat(1_000));
    scratch.put("long", format!("{end}{word}{middle}{word}{end}"));
    scratch.succeeds("shell", json!({"command": "cat long"})).await.trim().to_owned()
}

#[tokio::test]
async fn a_commands_cuts_mask_a_whole_secret_and_no_guess() {
    let scratch = knowing();
    assert_eq!(across_both_cuts(&scratch, KEY).await, "[redacted][… 1018 bytes cut …][redacted]");
    assert_eq!(
        across_both_cuts(&scratch, "sk-0123456789abcdeX").await,
        "sk-0123456[… 1018 bytes cut …]6789abcdeX"
    );
}

#[tokio::test]
async fn a_cut_leaves_no_part_of_a_key_that_is_only_known_later() {
    let scratch = scratch(Cutter { keeps_words_whole: true, ..Cutter::default() });
    assert_eq!(across_both_cuts(&scratch, KEY).await, "[… 1038 bytes cut …]");

    scratch.put("line", format!("{}{KEY}", " ".repeat(190)));
    assert_eq!(scratch.succeeds("read", json!({"path": "line"})).await.trim(), "[… 19 bytes cut …]");
}

#[tokio::test]
async fn a_page_or_a_pattern_finds_no_part_of_a_secret() {
    let scratch = knowing();
    scratch.put("keys", format!("{PEM}\nkey={KEY}\nport=1\n"));

    let page = scratch.succeeds("read", json!({"path": "keys", "offset": 2, "limit": 1})).await;
    assert_eq!(page, "[redacted]\n[lines 2 to 2 of 5; next offset: 3]");
    assert_eq!(scratch.succeeds("search", json!({"pattern": "key=sk-0|AAAA"})).await, "[no matches]");
    assert_eq!(scratch.succeeds("search", json!({"pattern": "port"})).await, "keys:5:port=1\n");
}

#[tokio::test]
async fn an_edit_changes_the_text_around_a_secret_and_never_matches_in_it() {
    let scratch = knowing();
    scratch.put(".env", format!("key={KEY}\nport=1\n"));
    let edit = |old_text: &str| json!({"path": ".env", "old_text": old_text, "new_text": "2"});

    for guess in ["key=sk-0", "key=sk-9"] {
        scratch.fails("edit", edit(guess), "old_text is not in it").await;
    }
    scratch.succeeds("edit", edit("1")).await;
    assert_eq!(scratch.get(".env"), format!("key={KEY}\nport=2\n"));
}
