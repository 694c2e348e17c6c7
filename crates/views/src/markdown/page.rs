//! Writing Markdown blocks so that no content can reach outside its own.

use turnlog_core::printable;
use turnlog_model::fence;

/// Deeper sub-agents are not indented further, or a long chain of them would square the size of the page.
const MAX_DEPTH: usize = 8;

/// A document that grows block by block.
#[derive(Default)]
pub(super) struct Page {
    text: String,
    /// How many quotes the next block sits in.
    pub depth: usize,
    /// `None` before the first block.
    last_depth: Option<usize>,
}

impl Page {
    /// The lines since the last call, if there are any, without their last line break.
    pub fn take_lines(&mut self) -> Option<String> {
        self.text.pop().map(|_| std::mem::take(&mut self.text))
    }

    /// Adds Markdown of our own. Any content in it has been through [`inline`].
    pub fn block(&mut self, markdown: &str) {
        let depth = self.depth.min(MAX_DEPTH);
        if let Some(last_depth) = self.last_depth.replace(depth) {
            self.line(depth.min(last_depth), "");
        }
        markdown.lines().for_each(|line| self.line(depth, line));
    }

    /// Adds someone's Markdown: as it is where that is safe, and else in a quote, whose end closes all in it.
    pub fn prose(&mut self, text: &str) {
        let text = printable(text);
        let text = text.trim_start_matches('\n').trim_end();

        if !is_self_contained(text) {
            let quoted: Vec<String> = text.lines().map(|line| format!("> {line}")).collect();
            self.block(&quoted.join("\n"));
        } else if !text.is_empty() {
            self.block(text);
        }
    }

    /// Adds text as it is, unless it is blank.
    pub fn fenced(&mut self, language: &str, text: &str) {
        let text = printable(text);
        if !text.trim().is_empty() {
            self.block(&fence(language, text.trim_end_matches('\n')));
        }
    }

    fn line(&mut self, depth: usize, line: &str) {
        let quotes = "> ".repeat(depth);
        self.text.extend([if line.is_empty() { quotes.trim_end() } else { &quotes }, line, "\n"]);
    }
}

/// A name or a caption as one line of plain words.
pub(crate) fn inline(text: &str) -> String {
    let line = printable(text).split_whitespace().collect::<Vec<_>>().join(" ");
    let mut escaped = String::with_capacity(line.len());
    let mut characters = line.chars().peekable();
    let mut follows_word = false;

    while let Some(character) = characters.next() {
        // An underscore within a word marks nothing, and tool names are full of them.
        let is_within_word = follows_word && characters.peek().is_some_and(|next| next.is_alphanumeric());
        if "\\`*[]<&~".contains(character) || (character == '_' && !is_within_word) {
            escaped.push('\\');
        }
        escaped.push(character);
        follows_word = character.is_alphanumeric();
    }
    escaped
}

/// Whether Markdown surely closes all that it opens, and passes for no one else's words. In doubt, it does not.
fn is_self_contained(text: &str) -> bool {
    let mut open_fence: Option<&str> = None;

    for line in text.lines() {
        let content = line.trim_start();
        let fence = leading_fence(content);
        let info = &content[fence.len()..];

        match open_fence {
            // What an indented fence does depends on the lists around it.
            _ if !fence.is_empty() && content.len() < line.len() => return false,
            Some(open) if fence.starts_with(open) && info.trim_matches([' ', '\t']).is_empty() => {
                open_fence = None
            }
            Some(_) => {}
            None if content.starts_with('<') || names_speaker(content) => {
                return false;
            }
            None if fence.is_empty() => {}
            None if info.contains('`') => return false,
            None => open_fence = Some(fence),
        }
    }
    open_fence.is_none()
}

/// Whether a line looks like the heading of a speaker's words.
fn names_speaker(line: &str) -> bool {
    let name = line.trim_matches(['#', '*', ' ']);
    let is_named_assistant = name.starts_with("Assistant (") && name.ends_with(')');
    matches!(name, "User" | "System" | "Assistant") || is_named_assistant || line.trim_end() == "### Task"
}

fn leading_fence(line: &str) -> &str {
    let run = |mark: char| &line[..line.len() - line.trim_start_matches(mark).len()];
    [run('`'), run('~')].into_iter().find(|run| run.len() >= 3).unwrap_or("")
}
