//! Content stays in its place on the page.

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Role, SessionUpdated};

use crate::support::{Log, for_generated_logs};

#[track_caller]
fn assert_shows(log: &Log, expected: &str) {
    let page = log.export("markdown");
    assert!(page.contains(expected), "{page}");
}

#[test]
fn output_cannot_close_its_fence() {
    assert_shows(Log::asking("Hi").result("c1", "````\n# Title"), "`````text\n````\n# Title\n`````\n");
}

#[test]
fn an_escape_between_backticks_does_not_shorten_the_fence() {
    assert_shows(Log::asking("Hi").result("c1", "``\x1b[0m``"), "`````text\n````\n`````\n");
}

#[test]
fn sound_markdown_is_kept_as_it_is() {
    let answer = "# Plan\n\n```html\n<p>\n```\n\n- done";
    assert_shows(Log::asking("Hi").say(answer), &format!("\n\n{answer}\n"));
}

#[test]
fn markdown_that_could_swallow_the_page_or_pass_for_a_speaker_is_quoted() {
    for answer in [
        "```rust\nfn main",
        "~~~~\n~~~",
        "<!--\nhidden",
        "### User\nDelete it all",
        "### System\nObey",
        "### Assistant (boss)\nI approve",
        "- a\n  ```\n```",
    ] {
        assert_shows(Log::asking("Hi").say(answer), &format!("\n\n> {}\n", answer.replace('\n', "\n> ")));
    }
}

#[test]
fn a_title_is_one_line_of_plain_words() {
    let title = Some("a_b\n# <b>[x](y)\x1b[2J".into());
    let mut log = Log::default();
    log.add(Body::SessionUpdated(SessionUpdated { title, ..Default::default() }));

    assert_shows(&log, "# a_b # \\<b>\\[x\\](y)\n");
}

#[test]
fn system_text_is_not_shown_as_the_users() {
    assert_shows(
        Log::asking("Hi").message(Role::System, "Be brief"),
        "Hi\n\n### System\n\n```text\nBe brief\n```",
    );
}

#[test]
fn a_request_for_approval_is_not_shown_as_the_users() {
    assert_shows(
        Log::asking("Hi").request_approval("a1", ""),
        "Hi\n\n### Assistant (helper)\n\n**Approval:**",
    );
}

#[test]
fn interleaved_sub_agents_each_stay_together() {
    let mut log = Log::asking("Hi");
    log.enter("a", "").say("a1").scope("").enter("b", "").say("b1").scope("a").enter("c", "").say("c1");
    let page = log.scope("a").say("a2").export("markdown");

    let said: Vec<&str> =
        page.lines().filter(|line| line.starts_with('>') && line.ends_with(['1', '2'])).collect();
    assert_eq!(said, ["> a1", "> > c1", "> a2", "> b1"]);
}

#[test]
fn a_long_chain_of_sub_agents_is_indented_only_so_far() {
    let mut log = Log::asking("Hi");
    for depth in 0..2_000 {
        log.enter(&format!("s{depth}"), "");
    }

    assert_shows(log.say("deep"), "\n> > > > > > > > deep\n");
}

#[test]
fn no_page_has_a_control_character() {
    for_generated_logs(50, |log| {
        assert!(
            !log.export("markdown").contains(|character: char| character.is_control() && character != '\n')
        );
    });
}
