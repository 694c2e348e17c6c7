//! The file `surface.txt`: the names that scripts and clients rely on, and the migrations, one a line.

use std::collections::BTreeSet;
use std::fs;

use regex::Regex;
use turnlog_access::policy;
use turnlog_core::{Reason, limits};

use super::{ROOT, Release, sha256};
use crate::cli::user::{bare_command, finish};

pub async fn lines() -> BTreeSet<String> {
    let mut lines = command_line().await;
    lines.extend(policy::RULES.iter().map(|line| format!("route {}", line.name)));
    lines.extend(Reason::ALL.iter().map(|reason| format!("reason {reason} {:?}", reason.code())));
    lines.extend(limits::ALL.iter().map(|limit| format!("limit {}", limit.name)));
    lines.extend(turnlog_views::FORMATS.iter().map(|format| format!("format {}", format.name)));
    lines.extend(turnlog_sources::names().map(|name| format!("source {name}")));

    for entry in fs::read_dir(format!("{ROOT}/crates/store/migrations")).unwrap().map(Result::unwrap) {
        lines.insert(format!(
            "migration {} {}",
            entry.file_name().display(),
            sha256(fs::read(entry.path()).unwrap())
        ));
    }
    lines
}

/// The commands, flags, settings and choices that the help gives.
async fn command_line() -> BTreeSet<String> {
    let [subcommands, flags, settings, choices] = [
        r"(?m)^  ([a-z][a-z-]*)  ",
        r"(?m)^ {2,6}(?:(-\w), )?(--[a-z-]+)",
        r"\[env:\s+(\w+)",
        r"\[possible\s+values:([^\]]+)",
    ]
    .map(|pattern| Regex::new(pattern).unwrap());
    let (mut lines, mut unread) = (BTreeSet::new(), vec!["turnlog".to_owned()]);

    while let Some(command) = unread.pop() {
        let arguments: Vec<&str> = command.split(' ').skip(1).chain(["-h"]).collect();
        let help = finish(&mut bare_command(&arguments), b"").await.success();
        let help = help.split("\nExamples:").next().unwrap();

        unread.extend(
            found(&subcommands, help).filter(|name| *name != "help").map(|name| format!("{command} {name}")),
        );
        lines.extend(found(&flags, help).map(|flag| format!("flag {command} {flag}")));
        lines.extend(found(&settings, help).map(|name| format!("setting {name}")));
        let choices = found(&choices, help).flat_map(|list| list.split(','));
        lines.extend(choices.map(|choice| format!("choice {command} {}", choice.trim())));
    }
    lines
}

/// What each group of each match holds.
fn found<'a>(pattern: &'a Regex, text: &'a str) -> impl Iterator<Item = &'a str> {
    let groups =
        pattern.captures_iter(text).flat_map(|groups| groups.iter().skip(1).flatten().collect::<Vec<_>>());
    groups.map(|group| group.as_str())
}

#[tokio::test]
async fn documented_names_still_exist_and_applied_migrations_are_unchanged() {
    let lines = lines().await;

    for release in Release::all() {
        let (folder, pinned) = (release.0.display(), release.read("surface.txt"));
        let lost = pinned.lines().filter(|line| !lines.contains(*line));
        let (migrations, names): (Vec<&str>, Vec<&str>) =
            lost.partition(|line| line.starts_with("migration "));

        assert!(migrations.is_empty(), "databases of {folder} have run these as they were: {migrations:#?}");
        assert!(
            names.is_empty(),
            "gone since {folder}: {names:#?}\nIf users gain from that, give the upgrade step in CHANGELOG.md, and take the \
             lines out of surface.txt."
        );
    }
}
