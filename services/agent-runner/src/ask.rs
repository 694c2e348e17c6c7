//! One request to the model, and its answer into the log.

use std::time::{Duration, Instant};

use futures::{Stream, StreamExt};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use turnlog_core::Fault;
use turnlog_core::agent::PROVIDER_STOPPED;
use turnlog_core::json::parse_small;
use turnlog_model::context::{Cut, Expectation, Refusal, Retry, Unexplained};
use turnlog_model::response::{self, Answer, Event, Finish, Kind};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{
    CompactionCompleted, CompactionStarted, Error, ErrorNoted, Role, Usage, UsageReported,
};
use turnlog_quotas::Reservation;

use crate::agent::Agent;
use crate::client::ModelClient;
use crate::gen_ai;
use crate::meter::Meter;
use crate::next::PreparedRequest;
use crate::quote::{presentable, quote};
use crate::recorder::Recorder;
use crate::retry::retry_delay;
use crate::sink::{Sink, notice};
use crate::turn::Stop;

/// How many of a model's events may gather behind the append that is in flight. Then the model has to wait.
const GATHERED_EVENTS: usize = 256;
/// After this long with no event, a short word that the redactor has held back is shown.
const PAUSE: Duration = Duration::from_millis(200);

type Outcome = Result<Answer, response::Error>;

/// Sends the request. A failure of the model is no error here: it goes into the log, for the next step to judge.
pub async fn ask(
    question: PreparedRequest,
    memory: Reservation,
    agent: &Agent,
    model: &ModelClient,
    sink: &Sink<'_>,
    meter: Meter<'_>,
) -> Result<(), Fault> {
    let PreparedRequest {
        requested,
        body,
        summary,
        expectation,
        notices,
        call_ids,
        retry_count,
        time_left,
        prompt_tokens,
    } = question;
    let (request_id, prefix) = (requested.request_id.clone(), requested.history_seq.to_string());
    let trigger = if agent.compacts_only { "manual" } else { "auto" }.to_owned();

    let compacting =
        summary.as_ref().map(|_| Body::CompactionStarted(CompactionStarted { trigger: trigger.clone() }));
    sink.append(compacting.into_iter().chain([Body::ModelRequested(requested)]).collect()).await?;

    let text_call_ids = (!agent.offers.is_empty()).then(|| call_ids.clone());
    let mut recorder = Recorder::new(prefix, agent.redactor.clone(), text_call_ids);
    meter.start(prompt_tokens);
    // The stream holds the memory for the answer, so it lives until that is stored.
    let (sent_at, mut has_begun) = (Instant::now(), false);
    let mut events = model.send(body, call_ids, memory).inspect(|event| {
        if event.is_ok() && !std::mem::replace(&mut has_begun, true) {
            gen_ai::began(agent, sent_at.elapsed());
        }
    });
    let outcome =
        read(&mut events, time_left, summary.is_none().then_some(&mut recorder), sink, &meter).await?;
    gen_ai::answered(agent, outcome.as_ref(), sent_at.elapsed());

    let was_cut_short = outcome.is_none();
    let told = notices.into_iter().filter(|_| matches!(outcome, Some(Ok(_))));
    let mut bodies: Vec<Body> =
        told.flat_map(|(item_id, text)| notice(item_id, Role::Assistant, text)).collect();

    bodies.extend(match (outcome, summary) {
        (Some(Ok(answer)), None) => {
            let (report, remark) = (report(agent, request_id, answer.usage), remark(agent, &answer.finish));
            let cut =
                expectation.zip(answer.usage).and_then(|(expected, usage)| cut(agent, expected, &usage));
            recorder.finish(answer);
            recorder.take().into_iter().chain([report]).chain(cut).chain(remark).collect()
        }
        (Some(Ok(answer)), Some(scope)) => {
            let report = report(agent, request_id, answer.usage);
            match whole_summary(&answer) {
                Ok(written) => {
                    let (summary, covers_seq) = (scope.text(&written, &agent.redactor), scope.covers_seq);
                    vec![
                        report,
                        Body::CompactionCompleted(CompactionCompleted {
                            trigger,
                            summary,
                            covers_seq,
                            kept: Vec::new(),
                        }),
                    ]
                }
                // The error comes first, or the report would mark the request as a success.
                Err(flaw) => vec![noted(agent, Refusal::UNUSABLE_SUMMARY, flaw, None), report],
            }
        }
        (outcome, _) => {
            let error = outcome.and_then(Result::err);
            let note = error.map(|error| {
                noted(agent, error.kind.code(), &error.to_string(), advice(&error, retry_count))
            });
            recorder.break_off();
            recorder.take().into_iter().chain(note).collect()
        }
    });

    // From here on a report may be stored even if this is dropped, and no response may count twice.
    if !was_cut_short {
        meter.settle();
    }
    sink.append(bodies).await
}

/// Reads the stream to its end, or until the time is up. Each append takes all that came during the last.
async fn read(
    events: &mut (impl Stream<Item = Result<Event, response::Error>> + Unpin),
    time_left: Duration,
    mut recorder: Option<&mut Recorder>,
    sink: &Sink<'_>,
    meter: &Meter<'_>,
) -> Result<Option<Outcome>, Fault> {
    let (sender, mut receiver) = mpsc::channel(GATHERED_EVENTS);
    let listening =
        async { Ok(tokio::time::timeout(time_left, forward(events, sender, meter)).await.ok().flatten()) };

    let writing = async {
        let mut gathered = Vec::new();
        loop {
            let can_pause = recorder.as_ref().is_some_and(|recorder| recorder.can_pause());
            let is_paused = tokio::select! {
                biased;
                count = receiver.recv_many(&mut gathered, GATHERED_EVENTS) => match count {
                    0 => return Ok(()),
                    _ => false,
                },
                () = tokio::time::sleep(PAUSE), if can_pause => true,
            };

            let events = std::mem::take(&mut gathered);
            if let Some(recorder) = &mut recorder {
                events.into_iter().for_each(|event| recorder.push(event));
                if is_paused {
                    recorder.pause();
                }
                sink.append(recorder.take()).await?;
            }
        }
    };
    tokio::try_join!(listening, writing).map(|(outcome, ())| outcome)
}

async fn forward(
    events: &mut (impl Stream<Item = Result<Event, response::Error>> + Unpin),
    sender: mpsc::Sender<Event>,
    meter: &Meter<'_>,
) -> Option<Outcome> {
    loop {
        match events.next().await? {
            Ok(Event::Finished(answer)) => return Some(Ok(answer)),
            Ok(event) => {
                meter.count(&event);
                sender.send(event).await.ok()?
            }
            Err(error) => return Some(Err(error)),
        }
    }
}

/// A summary that stops halfway lacks the newest part of what it would replace.
fn whole_summary(answer: &Answer) -> Result<String, &'static str> {
    let words =
        answer.blocks.iter().filter(|block| block.kind == Kind::Text).map(|block| block.text.as_str());

    match (&answer.finish, words.collect::<String>().trim()) {
        (Finish::Length, _) => Err("the summary was cut off by the model's output limit"),
        (Finish::Refused | Finish::Barred(_) | Finish::Other(_), _) => {
            Err("the provider stopped the summary")
        }
        (Finish::Stop, "") => Err("the model gave an empty summary"),
        (Finish::Stop, summary) => Ok(summary.to_owned()),
    }
}

pub fn report(agent: &Agent, request_id: String, usage: Option<Usage>) -> Body {
    let usage = usage.map(|usage| agent.priced(usage));
    Body::UsageReported(UsageReported {
        model: agent.model.clone(),
        usage,
        request_id,
        // By this, an imported copy of the session is known to have spent nothing more.
        response_id: format!("{:032x}", rand::random::<u128>()),
        ..UsageReported::default()
    })
}

/// Tells people of an answer that ended for another reason than that it was done or too long.
fn remark(agent: &Agent, finish: &Finish) -> Option<Body> {
    let (code, message) = match finish {
        Finish::Stop | Finish::Length => return None,
        Finish::Refused => {
            (Stop::REFUSED, "the model refused, or a content filter stopped its response".to_owned())
        }
        Finish::Barred(details) => {
            let words = ["category", "explanation"].into_iter().filter_map(|name| details[name].as_str());
            let words: String = words.map(|word| format!(": {}", quote(word, &agent.redactor))).collect();
            let message = format!("the provider refused this turn, so it was taken back{words}");
            let details = parse_small(&agent.redactor.redact_json(&details.to_string()));
            return Some(noted(agent, Stop::REFUSED, &message, Some(json!({ "stop_details": details }))));
        }
        Finish::Other(reason) => {
            (Stop::OTHER, format!("{PROVIDER_STOPPED}: {}", quote(reason, &agent.redactor)))
        }
    };
    Some(noted(agent, code, &message, None))
}

/// Notes that the server silently truncated the prompt, for users and for the next step.
fn cut(agent: &Agent, expected: Expectation, usage: &Usage) -> Option<Body> {
    let window_tokens = expected.window_if_cut(usage)?;
    let message = format!(
        "the model's server cut the prompt to {} tokens, so the model did not see all of the conversation; its context \
         window is now taken to be {window_tokens}. Raise it on the server, and state it as context_window",
        usage.prompt_tokens()
    );
    Some(noted(agent, Cut::CODE, &message, Some(json!(Cut { window_tokens }))))
}

/// What the next step needs to know of a failure: when to try again, or what to do otherwise.
fn advice(error: &response::Error, retry_count: u32) -> Option<Value> {
    let retry = retry_delay(error, retry_count).map(|delay| json!(Retry::from(delay)));
    let unexplained = error.is_unexplained.then(|| json!(Unexplained { unexplained: true }));
    retry.or(error.lesson.map(|lesson| json!(lesson))).or(unexplained)
}

fn noted(agent: &Agent, code: &str, message: &str, detail: Option<Value>) -> Body {
    let detail = detail.map(|detail| detail.to_string()).unwrap_or_default();
    let error = Error { code: code.to_owned(), message: presentable(message, &agent.redactor), detail };
    Body::ErrorNoted(ErrorNoted { error: Some(error) })
}
