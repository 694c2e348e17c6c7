//! Asking an agent's model for a session's title, once it has answered.
//!
//! The title, its cost and the run's ending are one append, so the page has its title when the answer ends. A failure
//! leaves the first message's words in place, and the next turn tries again.

use std::future::ready;
use std::time::Duration;

use futures::StreamExt;
use turnlog_core::cut;
use turnlog_history::as_title;
use turnlog_model::request::{self, Options, Preamble, Recipe};
use turnlog_model::response::{Answer, CallIds, Event, Finish, Kind};
use turnlog_model::{Conversation, Entry, EntryBody, Piece};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{SessionUpdated, TitleSource};
use turnlog_quotas::Reservation;

use crate::agent::Agent;
use crate::ask::report;
use crate::client::ModelClient;
use crate::turn::Turn;

const SYSTEM: &str = "Write a title of at most six words for a chat that begins with the user's message, in its \
                      language. Do not answer the message. Write only the title.";
const REQUEST_ID: &str = "title";
const MAX_QUOTED_BYTES: usize = 2 * 1_024;
/// Some models reason first, whatever they are asked.
const MAX_OUTPUT_TOKENS: u64 = 1_024;
/// The page is waiting for its answer to end.
const PATIENCE: Duration = Duration::from_secs(10);

/// A request for a title, and the events that end the run afterwards.
pub struct Naming {
    pub request: request::Body,
    pub ending: Vec<Body>,
}

/// The request, if the agent writes titles and the session needs one.
pub fn request(turn: &Turn, agent: &Agent) -> Option<request::Body> {
    let source = agent.writes_title.then(|| turn.context.history.messages().session().title_source())?;
    let (_, text) = turn.user_texts.first().filter(|_| source <= TitleSource::FirstMessage)?;

    let body = EntryBody::User(vec![Piece::Text(cut(&agent.redactor.redact(text), MAX_QUOTED_BYTES))]);
    let entries = vec![Entry { seq: 0, last_seq: 0, run_id: String::new(), body }];
    let options = Options { max_output_tokens: Some(MAX_OUTPUT_TOKENS), ..Options::default() };
    let preamble = Preamble { system: SYSTEM.to_owned(), tools: Vec::new(), options };

    let quirks = turn.context.requests.learned_quirks(&agent.server).unwrap_or(&agent.quirks).clone();
    let conversation = Conversation { entries, ..Conversation::default() };
    Recipe { quirks, ..Recipe::default() }.body(agent.provider, &agent.model, &preamble, conversation).ok()
}

impl Naming {
    /// Asks the model, and gives all that is then to be appended.
    pub async fn ask(self, memory: Reservation, agent: &Agent, model: &ModelClient) -> Vec<Body> {
        let events = model.send(self.request, CallIds::new(REQUEST_ID, []), memory);
        let mut answers = events.filter_map(|event| {
            ready(if let Ok(Event::Finished(answer)) = event { Some(answer) } else { None })
        });
        let Ok(Some(answer)) = tokio::time::timeout(PATIENCE, answers.next()).await else {
            return self.ending;
        };

        let suggested_title = title(&answer, agent);
        let named = (!suggested_title.is_empty())
            .then(|| Body::SessionUpdated(SessionUpdated { suggested_title, ..SessionUpdated::default() }));
        [report(agent, REQUEST_ID.to_owned(), answer.usage)]
            .into_iter()
            .chain(named)
            .chain(self.ending)
            .collect()
    }
}

fn title(answer: &Answer, agent: &Agent) -> String {
    let texts =
        answer.blocks.iter().filter(|block| block.kind == Kind::Text && answer.finish == Finish::Stop);
    let text = agent.redactor.redact(&texts.map(|block| block.text.as_str()).collect::<String>());

    let line = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    as_title(line.trim_matches(|character: char| character.is_whitespace() || "\"“”*#".contains(character)))
}
