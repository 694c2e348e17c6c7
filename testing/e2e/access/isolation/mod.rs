//! Every method and route, called by those who must be kept out, and by a neighbour who uses the same ids.

mod call;
mod cases;
mod seed;

use std::collections::BTreeSet;

use futures::{StreamExt, TryStreamExt, stream};
use serde_json::json;
use turnlog_access::policy;
use turnlog_client::Client;
use turnlog_client::v1::*;
use turnlog_testbed::Cluster;

use self::call::{Caller, DESCRIPTORS, Reply};
use self::cases::Case;
use self::seed::{END_USER, Names, STEERING, seed};
use super::sign_in::Issuer;
use super::{mint, new_key};
use crate::harness::events::Producer;
use crate::harness::{eventually, start};

const AT_ONCE: usize = 12;
const RIGHTS: [TokenRight; 5] =
    [TokenRight::Read, TokenRight::Send, TokenRight::Cancel, TokenRight::Answer, TokenRight::Manage];

async fn each<T, R: Future>(items: impl IntoIterator<Item = T>, work: impl Fn(T) -> R) -> Vec<R::Output> {
    stream::iter(items).map(work).buffered(AT_ONCE).collect().await
}

/// Seeds each case's own things, so that no case depends on another, and waits until lists and search have them.
async fn seed_all(
    cluster: &Cluster,
    client: &Client,
    cases: &[Case],
    prefix: &str,
    mark: &str,
) -> Vec<Names> {
    let mut all = each(0..cases.len(), |index| seed(cluster, client, format!("{prefix}{index}"), mark)).await;
    // A tenant has room for few webhooks. No runner is there to deliver to them.
    for (_, names) in cases.iter().zip(&mut all).filter(|(case, _)| case.body["webhookId"].is_string()) {
        names.webhook_id = crate::across::webhooks::create(client, &format!("http://127.0.0.1/{mark}")).await;
    }

    let request = ListSessionsRequest { page_size: 1_000, ..Default::default() };
    eventually("the read models", async || {
        let sessions: Vec<Session> = client.list_sessions(request.clone()).try_collect().await.unwrap();
        let seeded = sessions.iter().filter(|session| session.session_id.starts_with(prefix));
        (seeded.count() == 4 * cases.len()).then_some(())
    })
    .await;
    all
}

/// The tenant's setup, and all that was seeded in it.
async fn state<'a>(client: &Client, seeded: impl IntoIterator<Item = &'a Names>) -> Vec<String> {
    let mut admin = client.admin();
    let setup = format!(
        "{:?} {:?} {:?} {:?} {:?} {:?} {:?} {:?} {:?}",
        admin.get_identity_provider(GetIdentityProviderRequest {}).await.unwrap().into_inner(),
        admin.list_webhooks(ListWebhooksRequest {}).await.unwrap().into_inner(),
        admin.get_retention(GetRetentionRequest {}).await.unwrap().into_inner(),
        admin.list_agents(ListAgentsRequest::default()).await.unwrap().into_inner(),
        admin.list_secrets(ListSecretsRequest::default()).await.unwrap().into_inner(),
        client.list_notes(Default::default()).try_collect::<Vec<_>>().await.unwrap(),
        client.list_budgets(Default::default()).try_collect::<Vec<_>>().await.unwrap(),
        client.list_keys(Default::default()).try_collect::<Vec<_>>().await.unwrap(),
        client.list_audit_entries(Default::default()).try_collect::<Vec<_>>().await.unwrap(),
    );
    [each(seeded, |names| names.state(client)).await, vec![setup]].concat()
}

#[track_caller]
fn assert_lacks(case: &Case, reply: &Reply, marks: &[&str]) {
    let leaked: Vec<_> = marks.iter().filter(|mark| reply.text.contains(**mark)).collect();
    assert!(leaked.is_empty(), "{} gave away {leaked:?}: {:.2000}", case.name, reply.text);
}

#[test]
fn every_method_and_route_has_a_case() {
    let cases: BTreeSet<String> = cases::all().iter().map(|case| case.name.to_owned()).collect();

    // A route with no line in the policy is not served, so the policy lists them all.
    let routes = policy::RULES.iter().map(|line| line.name.to_owned()).filter(|name| name.contains(' '));
    let mut served: BTreeSet<String> = routes.collect();
    for service in DESCRIPTORS.services() {
        served.extend(service.methods().map(|method| format!("{}/{}", service.name(), method.name())));
    }

    let unmatched: Vec<_> = cases.symmetric_difference(&served).collect();
    assert!(
        unmatched.is_empty(),
        "these need a case in cases.rs, or have one and are not served: {unmatched:?}"
    );
    assert_eq!(policy::RULES.len(), served.len(), "the policy has a line twice, or one for nothing");
}

#[tokio::test]
async fn a_call_is_refused_with_no_key_the_wrong_kind_too_small_a_scope_or_a_token_without_the_right() {
    let (cluster, acme) = start().await;
    let (caller, names) = (Caller::new(&cluster), seed(&cluster, &acme.client, "s".into(), "acme").await);
    let mut keys = Vec::new();
    for scope in [KeyScope::Read, KeyScope::Write] {
        keys.push((scope, new_key(&acme.client, "lesser", scope).await.0));
    }
    let grant = json!({"sessionId": "s", "agents": ["s"]});
    let before = names.state(&acme.client).await;

    for case in cases::all() {
        if case.is_for_anyone {
            assert_eq!(caller.call(&case, &names, "").await.outcome, case.outcome, "{}", case.name);
            continue;
        }

        let mut attempts =
            vec![(String::new(), "invalid_key"), (format!("{}0", acme.api_key), "invalid_key")];
        let all_rights = mint(&acme.client, grant.clone(), &RIGHTS).await;

        if let Some(needed) = case.scope {
            let lesser = keys.iter().filter(|(scope, _)| *scope < needed);
            attempts.extend(lesser.map(|(_, key)| (key.clone(), "insufficient_scope")));
            attempts.extend((!case.spans_tenants).then(|| (cluster.admin_key().to_owned(), "wrong_key")));
            attempts.extend(case.rights.is_empty().then_some((all_rights, "insufficient_rights")));
        } else {
            attempts.extend([(acme.api_key.clone(), "wrong_key"), (all_rights, "wrong_key")]);
        }
        for needed in case.rights {
            let others: Vec<_> = RIGHTS.into_iter().filter(|right| right != needed).collect();
            attempts.push((mint(&acme.client, grant.clone(), &others).await, "insufficient_rights"));
        }

        for (key, reason) in attempts {
            assert_eq!(caller.call(&case, &names, &key).await.outcome, reason, "{} with {key:?}", case.name);
        }
    }
    assert_eq!(names.state(&acme.client).await, before);
}

#[tokio::test]
async fn two_tenants_with_the_same_ids_see_and_change_nothing_of_each_others() {
    let (cluster, acme) = start().await;
    let (other, caller) = (cluster.tenant("other").await.unwrap(), Caller::new(&cluster));
    let cases: Vec<Case> = cases::all().into_iter().filter(|case| case.scope.is_some()).collect();

    let (shared, private, own) = tokio::join!(
        seed_all(&cluster, &acme.client, &cases, "shared", "acme"),
        seed_all(&cluster, &acme.client, &cases, "private", "acme"),
        seed_all(&cluster, &other.client, &cases, "shared", "other"),
    );
    acme.client.admin().set_identity_provider(Issuer::start().await.for_staff("acme")).await.unwrap();
    let before = state(&acme.client, shared.iter().chain(&private)).await;
    assert!(before.iter().all(|state| state.contains("words of acme")));

    // With the least scope that should do, which also shows that the request is a sound one.
    each(cases.iter().zip(&own), async |(case, names)| {
        let (key, _) = new_key(&other.client, "least", case.scope.unwrap()).await;
        let reply = caller.call(case, names, &key).await;
        assert_eq!(reply.outcome, case.outcome, "{}: {}", case.name, reply.text);
        assert_lacks(case, &reply, &["acme", "private"]);
    })
    .await;

    // What only acme has is answered as what nobody has.
    each(cases.iter().zip(&private), async |(case, names)| {
        let ask = async |names: &Names| {
            let nudge =
                async || drop(other.client.append(&names.name, [Producer::new("nudge").start()]).await);
            caller.call_then(case, names, &other.api_key, nudge).await
        };
        let (reply, unused) = (ask(names).await, ask(&Names::unused(format!("un-{}", names.name))).await);
        assert_eq!(reply.outcome, unused.outcome, "{}: {}", case.name, reply.text);
        assert_lacks(case, &reply, &["acme"]);
    })
    .await;

    for (after, before) in state(&acme.client, shared.iter().chain(&private)).await.iter().zip(&before) {
        assert_eq!(after, before);
    }
}

#[tokio::test]
async fn a_token_opens_its_own_sessions_less_the_prompts_and_nothing_of_anyone_elses() {
    let (cluster, acme) = start().await;
    let caller = Caller::new(&cluster);
    let cases: Vec<Case> = cases::all().into_iter().filter(|case| !case.rights.is_empty()).collect();
    let seeded = seed_all(&cluster, &acme.client, &cases, "s", "acme").await;
    let before = state(&acme.client, &seeded).await;

    each(cases.iter().zip(&seeded), async |(case, names)| {
        for mut grant in [json!({"endUser": "stranger"}), json!({"sessionId": "elsewhere"})] {
            grant["agents"] = json!([names.name]);
            let reply = caller.call(case, names, &mint(&acme.client, grant, &RIGHTS).await).await;
            assert_lacks(case, &reply, &["acme", STEERING]);

            let is_refused = ["session_not_found", "insufficient_rights"].contains(&reply.outcome.as_str());
            let is_about_itself = case.name.ends_with("/GetCaller");
            let is_empty = reply.text.trim_matches('\0').is_empty();
            assert!(is_refused || is_about_itself || is_empty, "{}: {reply:?}", case.name);
        }
    })
    .await;
    assert_eq!(state(&acme.client, &seeded).await, before);

    each(cases.iter().zip(&seeded), async |(case, names)| {
        let token = mint(&acme.client, json!({"endUser": END_USER}), case.rights).await;
        let reply = caller.call(case, names, &token).await;
        assert_eq!(reply.outcome, case.outcome, "{}: {}", case.name, reply.text);
        let is_empty = reply.text.trim_matches('\0').is_empty();
        assert_eq!(is_empty, case.name.ends_with("/DeleteSession"), "{} gave {reply:?}", case.name);
        assert_lacks(case, &reply, &[STEERING]);
    })
    .await;
}

#[tokio::test]
async fn two_end_users_of_one_tenant_see_and_change_nothing_of_each_others() {
    let (cluster, acme) = start().await;
    let caller = Caller::new(&cluster);
    let cases: Vec<Case> = cases::all().into_iter().filter(|case| !case.rights.is_empty()).collect();
    let (adas, bobs) = tokio::join!(
        seed_all(&cluster, &acme.client, &cases, "hers", "acme"),
        seed_all(&cluster, &acme.client, &cases, "his", "acme"),
    );
    each(&bobs, |names| names.give_to(&acme.client, "bob")).await;
    let before = state(&acme.client, &adas).await;

    each(cases.iter().zip(&adas).zip(&bobs), async |((case, hers), his)| {
        let grant = json!({"endUser": "bob", "agents": [hers.name, his.name]});
        let token = mint(&acme.client, grant, &RIGHTS).await;

        // His call for what is his works, and has nothing of hers in it, even as a list.
        let own = caller.call(case, his, &token).await;
        assert_eq!(own.outcome, case.outcome, "{}: {}", case.name, own.text);
        if !case.name.ends_with("/GetCaller") {
            assert_lacks(case, &own, &["hers"]);
        }

        let other = caller.call(case, hers, &token).await;
        let names_session = case.body.to_string().contains("$NAME") || case.path.contains("$NAME");
        if names_session {
            let is_refused = ["session_not_found", "insufficient_rights"].contains(&other.outcome.as_str());
            assert!(is_refused || other.text.is_empty(), "{}: {other:?}", case.name);
            assert_lacks(case, &other, &["words of"]);
        }
    })
    .await;

    let sessions = ..adas.len();
    assert_eq!(state(&acme.client, &adas).await[sessions], before[sessions]);
}
