//! Agents and secrets, through the API and the command line.

mod rules;

use futures::future::join_all;
use turnlog_client::v1::*;
use turnlog_testbed::Tenant;

use crate::cli::user::{User, finish};
use crate::harness::{reason, start};
use crate::workers::worker::apply;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/agents");

fn prompted(prompt: &str) -> AgentSpec {
    AgentSpec { system_prompt: prompt.into(), ..Default::default() }
}

#[tokio::test]
async fn each_change_is_a_version_and_no_other_tenant_sees_any() {
    let (cluster, Tenant { client, .. }) = start().await;
    let first = apply(&client, "a", prompted("One\0")).await;
    assert_eq!(
        apply(&client, "a", prompted("One\0")).await,
        ApplyAgentResponse { changed: false, ..first.clone() }
    );

    let racers = join_all(["w", "x", "y", "z"].map(|prompt| apply(&client, "a", prompted(prompt)))).await;
    let mut versions: Vec<_> = racers.into_iter().map(|applied| applied.agent.unwrap().version).collect();
    versions.sort();
    assert_eq!(versions, [2, 3, 4, 5]);

    let version = |version| GetAgentRequest { name: "a".into(), version };
    assert_eq!(client.admin().get_agent(version(1)).await.unwrap().into_inner().agent, first.agent);
    assert_eq!(reason(client.admin().get_agent(version(u32::MAX)).await), "agent_not_found");

    let other = cluster.tenant("other").await.unwrap().client;
    assert_eq!(reason(other.admin().get_agent(version(0)).await), "agent_not_found");
    let operator = cluster.client(cluster.admin_key()).unwrap();
    assert_eq!(reason(operator.admin().get_agent(version(0)).await), "wrong_key");
}

#[tokio::test]
async fn an_empty_spec_replaces_no_agent() {
    let (_cluster, Tenant { client, .. }) = start().await;
    apply(&client, "live", prompted("One")).await;

    let empty_limits = AgentSpec { limits: Some(Default::default()), ..AgentSpec::default() };
    for spec in [None, Some(AgentSpec::default()), Some(empty_limits)] {
        let request = |name: &str| ApplyAgentRequest { name: name.into(), spec: spec.clone() };
        assert_eq!(reason(client.admin().apply_agent(request("live")).await), "invalid_request");
    }
    apply(&client, "of-workers", AgentSpec::default()).await;
    assert!(!apply(&client, "live", prompted("One")).await.changed);
}

#[tokio::test]
async fn large_agents_are_listed_in_pages_that_a_default_client_can_read() {
    let (cluster, _) = start().await;
    let user = User::new(&cluster).await;
    for number in 0..10 {
        apply(&user.client, &format!("agent-{number}"), prompted(&"x".repeat(500_000))).await;
    }
    apply(&user.client, "agent-9", prompted("short")).await;

    let listing = user.run(&["agents", "list"]).await.success();

    let rows: Vec<_> =
        listing.lines().skip(1).map(|row| row.split_whitespace().take(2).collect::<Vec<_>>()).collect();
    assert_eq!((rows.len(), &rows[0], &rows[9]), (10, &vec!["agent-0", "1"], &vec!["agent-9", "2"]));

    let request = ListAgentsRequest { page_size: 1, ..Default::default() };
    let page = user.client.admin().list_agents(request).await.unwrap().into_inner();
    assert_eq!((page.agents.len(), page.next_page_token.is_empty()), (1, false));
}

#[tokio::test]
async fn every_example_applies_and_what_show_prints_applies_as_no_change() {
    let (cluster, _) = start().await;
    let (user, folder) = (User::new(&cluster).await, tempfile::tempdir().unwrap());
    finish(&mut user.command(&["secrets", "set", "anthropic"]), b"sk-hidden").await.success();
    let mut names = vec!["hostile".to_owned()];
    apply(&user.client, "hostile", prompted("a\u{1b}[2J\u{9b}'''\n\"b\\\t")).await;

    for example in std::fs::read_dir(EXAMPLES).unwrap().map(|entry| entry.unwrap().path()) {
        user.run(&["agents", "apply", example.to_str().unwrap()]).await.success();
        names.push(example.file_stem().unwrap().to_str().unwrap().to_owned());
    }
    for name in names {
        let (shown, path) =
            (user.run(&["agents", "show", &name]).await.success(), folder.path().join("copy.toml"));
        assert!(!shown.contains(['\u{1b}', '\u{9b}']));
        std::fs::write(&path, shown).unwrap();

        let outcome = user.run(&["agents", "apply", path.to_str().unwrap()]).await;
        assert_eq!(outcome.stderr, format!("{name} is still at version 1.\n"));
    }

    let request = GetAgentRequest { name: "local".into(), version: 0 };
    let spec =
        user.client.admin().get_agent(request).await.unwrap().into_inner().agent.unwrap().spec.unwrap();
    assert_eq!((spec.mode(), spec.model_options.as_str()), (AgentMode::ReadOnly, r#"{"temperature":0.2}"#));
}

#[tokio::test]
async fn a_mistake_in_an_agents_file_is_named() {
    let (cluster, _) = start().await;
    let (user, file) = (User::new(&cluster).await, tempfile::NamedTempFile::new().unwrap());

    for (text, phrase) in [
        ("model = 'm'\nprovider = ", "line 2"),
        ("", "the file is empty"),
        ("# Nothing yet.", "the file is empty"),
        ("api_key_secret = 'opnai'", "api_key_secret is \"opnai\", and there is no secret"),
        ("mcp_servers = [{name = 'a', url = 'http://127.0.0.1', token_secret = 'b'}]", "there is no secret"),
        ("modle = 'm'", "unknown field `modle`"),
        ("[limits]\nmax_steps = true", "limits.max_steps"),
        ("[policy]\nshell = 'maybe'", "policy takes allow, ask, deny"),
        ("provider = 'openai'", "there is no provider \"openai\""),
        ("provider = 'anthropic'", "model is missing"),
        ("tools = ['bash']", "there is no tool \"bash\""),
        ("base_url = 'localhost:1'", "base_url must be"),
        ("base_url = 'http://me:hidden@127.0.0.1'", "keep keys in a secret"),
        ("model_options = '[1]'", "model_options must be a JSON object"),
        ("[model_options]\nstream = false", "model_options may not set `stream`"),
        ("[model_options]\nreasoning_effort = 3", "reasoning_effort in model_options must be a word"),
        ("[prices]\ninput = -1", "zero or more"),
        ("provider = 'anthropic'\nmodel = 'm'\n[limits]\nmax_cost_usd = 1.0", "max_cost_usd needs prices"),
    ] {
        std::fs::write(&file, text).unwrap();
        user.run(&["agents", "apply", file.path().to_str().unwrap()]).await.fails_with(&[phrase]);
    }
    assert_eq!(user.run(&["agents", "list"]).await.success(), "");
}

#[tokio::test]
async fn a_secret_is_set_listed_and_deleted_and_never_shown() {
    let (cluster, other) = start().await;
    let user = User::new(&cluster).await;

    finish(&mut user.command(&["secrets", "set", "piped"]), b"sk-hidden\n").await.success();
    let from_variable = ["secrets", "set", "named", "--from-env", "TOKEN"];
    finish(user.command(&from_variable).env("TOKEN", "sk-hidden"), b"").await.success();
    user.run(&from_variable).await.fails_with(&["--from-env", "not set"]);
    user.run(&["secrets", "set", "blank"]).await.fails_with(&["empty"]);

    let listing = user.run(&["secrets", "list", "--json"]).await.success();
    assert!(listing.lines().count() == 2 && !listing.contains("hidden"), "{listing}");
    assert!(
        other
            .client
            .admin()
            .list_secrets(ListSecretsRequest::default())
            .await
            .unwrap()
            .into_inner()
            .secrets
            .is_empty()
    );

    user.run(&["secrets", "delete", "piped"]).await.success();
    user.run(&["secrets", "delete", "piped"]).await.fails_with(&["no secret"]);
    assert!(user.run(&["secrets", "list"]).await.success().contains("named"));
}
