//! Telling a command from a message, and reading its arguments.

use anyhow::{Result, bail, ensure};
use turnlog_command_line::display::table;
use turnlog_model::providers::Provider;

use crate::turn::ServerChange;

const MAX_NAME_LETTERS: usize = 12;

const HELP: [[&str; 2]; 11] = [
    ["/q", "Leave, as Ctrl-D does"],
    ["/new", "Clear the history"],
    ["/undo", "Take back the last turn, and its changes to files"],
    ["/cost", "Show the tokens and cost of the last turn and the session"],
    ["/agent [NAME] [--system TEXT]", "Change the agent or its prompt, history kept. Also /gpt"],
    ["/srv [PROVIDER] [URL] [MODEL]", "Change the server or the model, history cleared"],
    ["/ctx", "Show what was last sent to the model"],
    ["/m", "Write several lines, ended by a lone ."],
    ["/save [FILE]", "Write the conversation as Markdown"],
    ["/compact", "Have the history summarized"],
    ["/?", "List the commands"],
];

#[derive(Debug, PartialEq, Eq)]
pub enum TypedLine {
    Message,
    Command(Command),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Command {
    Quit,
    New,
    Undo,
    Cost,
    Agent(AgentChange),
    Server(ServerChange),
    Context,
    /// With what already followed the command, if anything did.
    Lines(Option<String>),
    Save(Option<String>),
    Compact,
    Help,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct AgentChange {
    pub name: Option<String>,
    /// Empty means the agent's own again.
    pub system_prompt: Option<String>,
}

pub fn help() -> String {
    let commands = table::align("", HELP.map(|row| row.map(str::to_owned)));
    commands + "Alone, /agent and /srv show what is in use. Ctrl-C stops an answer.\n"
}

pub fn parse(text: &str) -> Result<TypedLine> {
    // A paste is one message, whatever it begins with.
    if text.trim().contains('\n') {
        return Ok(TypedLine::Message);
    }

    let (word, rest) = first_word(text);
    let Some(name) = command_name(word) else { return Ok(TypedLine::Message) };

    let command = match name.as_str() {
        "m" => Command::Lines(Some(rest.to_owned()).filter(|rest| !rest.trim().is_empty())),
        "agent" | "gpt" => Command::Agent(agent_change(rest)?),
        "srv" => Command::Server(server_change(rest)?),
        "save" => Command::Save(Some(rest.trim().to_owned()).filter(|name| !name.is_empty())),
        name => {
            let command = plain_command(word, name)?;
            ensure!(
                rest.trim().is_empty(),
                "{word} takes no arguments; to send this as text, put /m before it"
            );
            command
        }
    };
    Ok(TypedLine::Command(command))
}

fn plain_command(word: &str, name: &str) -> Result<Command> {
    Ok(match name {
        "q" => Command::Quit,
        "new" => Command::New,
        "undo" => Command::Undo,
        "cost" => Command::Cost,
        "ctx" => Command::Context,
        "compact" => Command::Compact,
        "?" => Command::Help,
        _ => {
            bail!("unknown command {word}, so nothing was sent; /? lists the commands, and /m sends any text")
        }
    })
}

/// The first word, and all after the one space or line break that ends it.
fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    text.split_once(char::is_whitespace).unwrap_or((text, ""))
}

fn command_name(word: &str) -> Option<String> {
    let name = word.strip_prefix('/').filter(|name| (1..=MAX_NAME_LETTERS).contains(&name.len()))?;
    name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'?').then(|| name.to_ascii_lowercase())
}

fn agent_change(arguments: &str) -> Result<AgentChange> {
    // A name may have spaces in it, and a prompt anything at all.
    let (name, system_prompt) = match arguments.split_once("--system") {
        Some((name, prompt)) => (name.trim(), Some(prompt.strip_prefix('=').unwrap_or(prompt).trim())),
        None => (arguments.trim(), None),
    };
    ensure!(!name.starts_with('-'), "the form is /agent [NAME] [--system TEXT]");

    let name = Some(name.to_owned()).filter(|name| !name.is_empty());
    Ok(AgentChange { name, system_prompt: system_prompt.map(str::to_owned) })
}

fn server_change(arguments: &str) -> Result<ServerChange> {
    const FORM: &str =
        "the form is /srv [PROVIDER] [URL] [MODEL], where a URL begins with http:// or https://";

    let mut change = ServerChange::default();
    for word in arguments.split_whitespace() {
        let field = match word {
            _ if word.starts_with('-') || is_bare_address(word) => bail!(FORM),
            _ if Provider::named(word).is_some() => &mut change.provider,
            _ if word.contains("://") => &mut change.base_url,
            _ => &mut change.model,
        };
        ensure!(field.replace(word.to_owned()).is_none(), FORM);
    }
    Ok(change)
}

/// Whether `word` is a host and port with no scheme. To take it for a model would clear the history in vain.
fn is_bare_address(word: &str) -> bool {
    let authority = word.split('/').next().unwrap_or_default();
    authority.parse::<std::net::SocketAddr>().is_ok() || authority.starts_with("localhost:")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command(text: &str) -> Command {
        match parse(text).unwrap() {
            TypedLine::Command(command) => command,
            TypedLine::Message => panic!("{text:?} is a message"),
        }
    }

    #[test]
    fn all_that_is_not_a_slash_and_a_short_word_is_a_message() {
        for text in [
            "/",
            "//q",
            "/etc/hosts is odd",
            "/a.txt",
            "/q2",
            "42",
            "/abcdefghijklm",
            "/这是什么",
            "see /q",
            "/q\nb",
            "/m\na\n.\nb",
            "/agent x --system a\nb",
            "/gpt\nb",
        ] {
            assert_eq!(parse(text).unwrap(), TypedLine::Message, "{text}");
        }
    }

    #[test]
    fn a_command_is_known_in_any_case_and_an_unknown_one_is_named() {
        assert_eq!([" /Q ", "/NeW\n", "/?"].map(command), [Command::Quit, Command::New, Command::Help]);
        assert!(
            parse("/Abcdefghijkl now").unwrap_err().to_string().contains("unknown command /Abcdefghijkl,")
        );
        assert!(parse("/new idea").unwrap_err().to_string().contains("takes no arguments"));
    }

    #[test]
    fn a_prompt_and_a_file_name_are_the_rest_of_the_line() {
        let change = AgentChange { name: Some("a b".into()), system_prompt: Some("Be --system 'x'".into()) };
        assert_eq!(command("/GPT a b --system Be --system 'x'"), Command::Agent(change));
        assert_eq!(command("/save my notes.md"), Command::Save(Some("my notes.md".into())));
        assert_eq!(command("/m   indented"), Command::Lines(Some("  indented".into())));
    }

    #[test]
    fn the_words_of_a_server_come_in_any_order_and_once_each() {
        let [provider, base_url, model] =
            ["anthropic", "http://h/v1", "qwen3:8b"].map(|word| Some(word.into()));
        let change = ServerChange { provider, base_url, model };
        assert_eq!(command("/srv qwen3:8b http://h/v1 anthropic"), Command::Server(change));

        for text in ["/srv one two", "/srv --model", "/srv 127.0.0.1:8080/v1", "/srv localhost:1"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
