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
