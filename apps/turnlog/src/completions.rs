//! `turnlog completions`: the script with which a shell completes commands, options and names.

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Arg, Command};
use clap_complete::aot::{Shell, generate};
use turnlog_command_line::output;

const EXAMPLES: &str = "\
Examples:
  source <(turnlog completions bash)
  source <(turnlog completions zsh)
  turnlog completions fish | source

To keep them, put the line in your shell's startup file.";

/// Print the script with which a shell completes these commands
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        let mut command = crate::command_line()
            .mut_subcommand(
                "export",
                offer("format", turnlog_views::FORMATS.iter().map(|format| format.name)),
            )
            .mut_subcommand("import", offer("source", turnlog_sources::names()));

        // The generator panics if it cannot write, as to a closed pipe.
        let mut script = Vec::new();
        generate(self.shell, &mut command, "turnlog", &mut script);
        output::write(script)
    }
}

/// Offers names for an option that itself takes any, since a newer server may know more.
fn offer(option: &str, names: impl Iterator<Item = &'static str>) -> impl FnOnce(Command) -> Command {
    move |command| {
        command.mut_arg(option, |option: Arg| option.value_parser(PossibleValuesParser::new(names)))
    }
}
