//! The examples under `--help`. Every command has some, and each of them parses.

use clap::Command;

/// Gives each subcommand that has no examples of its own those of its parent's that call it.
pub fn hand_down_examples(parent: Command) -> Command {
    let (name, examples) = (parent.get_name().to_owned(), examples(&parent));

    parent.mut_subcommands(|command| {
        if command.get_after_help().is_some() {
            return hand_down_examples(command);
        }
        let call = format!("{name} {}", command.get_name());
        let own: Vec<&str> =
            examples.iter().map(String::as_str).filter(|line| line.contains(&call)).collect();
        hand_down_examples(command.after_help(format!("Examples:\n{}", own.join("\n"))))
    })
}

fn examples(command: &Command) -> Vec<String> {
    let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    text.lines().filter(|line| line.starts_with("  ")).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::command_line;

    /// Each command, under the words that call it.
    fn commands(mut words: Vec<String>, command: &Command) -> Vec<(Vec<String>, &Command)> {
        words.push(command.get_name().to_owned());
        let below = command.get_subcommands().flat_map(|subcommand| commands(words.clone(), subcommand));
        below.chain([(words.clone(), command)]).collect()
    }

    /// The calls of `turnlog` in a line of shell, each as its words.
    fn calls(line: &str) -> Vec<Vec<String>> {
        let line = line.replace("<(", "$(");
        let line = if line.contains("$(") { line.replace("$(", " | ").replace(')', " | ") } else { line };
        let words = shlex::split(&line).unwrap();

        let commands = words.split(|word| ["|", "<", ">"].contains(&word.as_str()));
        commands.filter(|words| words.first().is_some_and(|word| word == "turnlog")).map(Vec::from).collect()
    }

    /// A command's line in the manual's table. The options that every command has are left out.
    fn table_row(words: &[String], command: &Command) -> String {
        const COMMON: [&str; 7] =
            ["url", "api-key", "admin-key", "ca-file", "projector-url", "tenant", "json"];
        let shown = command.get_arguments().filter(|option| !option.is_hide_set());
        let (arguments, options): (Vec<_>, Vec<_>) = shown.partition(|option| option.is_positional());

        let arguments = arguments.iter().map(|argument| {
            let name =
                argument.get_value_names().map_or(argument.get_id().as_str(), |names| names[0].as_str());
            if argument.is_required_set() {
                name.to_uppercase()
            } else {
                format!("[{}]", name.to_uppercase())
            }
        });
        let call: Vec<String> = words[1..].iter().cloned().chain(arguments).collect();
        let options =
            options.iter().filter_map(|option| option.get_long()).filter(|name| !COMMON.contains(name));
        let options: Vec<String> =
            options.filter(|name| *name != "help").map(|name| format!("`--{name}`")).collect();
        format!(
            "| `{}` | {} | {} |\n",
            call.join(" "),
            command.get_about().unwrap_or_default(),
            options.join(" ")
        )
    }

    /// `TURNLOG_UPDATE_DOCS=1` writes it.
    #[test]
    fn the_manual_has_the_table_of_commands_that_their_help_gives() {
        const HEAD: &str = "| Command | What it does | Options |\n|---|---|---|\n";
        let mut parser = command_line().disable_help_subcommand(true);
        parser.build();
        let leaves =
            commands(Vec::new(), &parser).into_iter().filter(|(_, command)| !command.has_subcommands());
        let rows: String = leaves.map(|(words, command)| table_row(&words, command)).collect();

        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/reference/commands.md");
        let page = std::fs::read_to_string(path).unwrap();
        let wanted = format!("{}{HEAD}{rows}", page.split(HEAD).next().unwrap());
        if std::env::var_os("TURNLOG_UPDATE_DOCS").is_some() {
            return std::fs::write(path, wanted).unwrap();
        }
        assert!(page == wanted, "run TURNLOG_UPDATE_DOCS=1 cargo test -p turnlog --bin turnlog");
    }

    #[test]
    fn every_command_has_an_example_of_itself() {
        for (words, command) in commands(Vec::new(), &command_line()) {
            let mut calls = examples(command).into_iter().flat_map(|line| calls(&line));
            assert!(calls.any(|call| call.starts_with(&words)), "`{}` has no example", words.join(" "));
        }
    }

    #[test]
    fn every_example_parses() {
        // The examples of `serve` give its servers in variables.
        let parser = command_line().mut_subcommand("serve", |serve| {
            serve.mut_args(|option| if option.get_env().is_some() { option.required(false) } else { option })
        });

        for line in commands(Vec::new(), &parser).into_iter().flat_map(|(_, command)| examples(command)) {
            assert!(!calls(&line).is_empty() || line.starts_with("  export "), "no call in {line}");
            for call in calls(&line) {
                let error = parser.clone().try_get_matches_from(call).err();
                assert_eq!(error.map(|error| error.to_string()), None, "{line}");
            }
        }
    }

    #[test]
    fn a_short_option_means_the_same_in_every_command() {
        let (root, mut meanings) = (command_line(), BTreeMap::new());

        for option in commands(Vec::new(), &root).into_iter().flat_map(|(_, command)| command.get_arguments())
        {
            if let Some(short) = option.get_short() {
                assert_eq!(
                    *meanings.entry(short).or_insert(option.get_long()),
                    option.get_long(),
                    "-{short}"
                );
            }
        }
    }
}
