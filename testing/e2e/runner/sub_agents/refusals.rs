//! Agents that are refused when they are applied.

use serde_json::{Value, json};
use turnlog_client::v1::ApplyAgentRequest;

use crate::harness::{parse, start};
use crate::runner::backend::Backend;
use crate::runner::stage::merged;

#[tokio::test]
async fn a_bad_schema_an_unknown_sub_agent_and_a_cycle_are_refused_and_no_reference_is_fetched() {
    let ((_cluster, tenant), backend) = tokio::join!(start(), Backend::start(&[(200, "{}")]));
    let apply = async |name: &str, spec: Value| {
        let spec = merged(json!({"provider": "openai-chat", "model": "m"}), spec);
        tenant
            .client
            .admin()
            .apply_agent(parse::<ApplyAgentRequest>(json!({"name": name, "spec": spec})))
            .await
    };
    apply("c", json!({})).await.unwrap();
    apply("b", json!({"agents": ["c"]})).await.unwrap();
    apply("a", json!({"agents": ["b", "c"]})).await.unwrap();

    let remote = json!({"type": "object", "properties": {"id": {"$ref": backend.url}}}).to_string();
    for (spec, cause) in [
        (json!({"agents": ["nobody"]}), r#"no agent "nobody""#),
        (json!({"agents": ["c"]}), "cycle: c -> c"),
        (json!({"agents": ["a"]}), "cycle: c -> a -> b -> c"),
        (backend.as_tool(json!({"parameters": r#"{"type": "string"}"#})), "of an object"),
        (json!({"outputSchema": r#"{"type": "strin"}"#}), "output_schema"),
        (json!({"outputSchema": remote}), "none is fetched"),
        (backend.as_tool(json!({"parameters": remote})), "none is fetched"),
        (backend.as_tool(json!({"parameters": r#"{"type": "object", "required": 1}"#})), "at /required"),
        (backend.as_tool(json!({"headers": {"Turnlog-Identity": "x"}})), "the runner sets"),
        (backend.as_tool(json!({"headers": {"a": "{{secret.x}}"}})), "placeholder"),
        (backend.as_tool(json!({"headers": {"a": "{{secrets.absent}}"}})), "absent"),
    ] {
        let refusal = apply("c", spec.clone()).await.unwrap_err();
        assert!(refusal.message().contains(cause), "{spec}: {refusal}");
    }
    let capped = json!({"agents": ["b"], "limits": {"maxCostUsd": 1}, "prices": {"input": 1, "output": 1}});
    assert!(apply("d", capped).await.unwrap_err().message().contains(r#"the sub-agent "b" has no prices"#));
    assert!(backend.received().is_empty());
}
