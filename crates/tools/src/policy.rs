//! Whether a call may run. The decision is pure.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Effect, Output};

/// What to do with the calls to a tool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    /// Run them.
    Allow,
    /// Run each once a person approves it.
    #[default]
    Ask,
    /// Never run them.
    Deny,
}

/// The rules of an agent. By default it reads freely, and asks before a write or a command.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// Rules by tool name.
    pub tools: BTreeMap<String, Rule>,
    /// The rule for a tool that writes or runs commands, and has none of its own.
    pub changes: Rule,
    /// Refuse all but reads, whatever the rules allow.
    pub read_only: bool,
    /// Run only reads, and tell the model to carry on as if the rest had run.
    pub dry_run: bool,
}

/// What to do with one call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    /// Run it.
    Run,
    /// Run it once a person approves.
    Ask,
    /// Do not run it. This is its result.
    Skip(Output),
}

impl Policy {
    /// Decides on a call to any tool, built in or not.
    pub fn decide(&self, name: &str, effect: Effect) -> Decision {
        let rule = self.tools.get(name).copied().unwrap_or(match effect {
            Effect::Read | Effect::Note => Rule::Allow,
            Effect::Write | Effect::Command => self.changes,
        });
        let changes = effect != Effect::Read;

        match rule {
            Rule::Deny => Decision::Skip(Output::error(format!("Not executed: the policy denies `{name}`."))),
            _ if changes && self.read_only => {
                Decision::Skip(Output::error("Not executed: this run is read-only."))
            }
            _ if changes && self.dry_run => Decision::Skip(Output::success(
                "Not executed: this is a dry run, so nothing changed. Carry on as if the call had succeeded.",
            )),
            Rule::Ask => Decision::Ask,
            Rule::Allow => Decision::Run,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decisions(policy: &str) -> [&'static str; 4] {
        let policy: Policy = serde_json::from_str(policy).unwrap();
        ["read", "remember", "write", "shell"].map(|name| {
            match policy.decide(name, crate::find(name).unwrap().effect) {
                Decision::Run => "run",
                Decision::Ask => "ask",
                Decision::Skip(output) if output.is_error => "refuse",
                Decision::Skip(_) => "pretend",
            }
        })
    }

    #[test]
    fn a_tools_own_rule_wins_over_the_default() {
        assert_eq!(decisions("{}"), ["run", "run", "ask", "ask"]);
        assert_eq!(
            decisions(r#"{"changes": "allow", "tools": {"read": "ask", "shell": "deny"}}"#),
            ["ask", "run", "run", "refuse"]
        );
    }

    #[test]
    fn no_rule_lets_a_change_through_a_read_only_or_dry_run() {
        assert_eq!(
            decisions(r#"{"read_only": true, "dry_run": true, "tools": {"write": "allow"}}"#),
            ["run", "refuse", "refuse", "refuse"]
        );
        assert_eq!(
            decisions(r#"{"dry_run": true, "tools": {"write": "allow", "shell": "deny"}}"#),
            ["run", "pretend", "pretend", "refuse"]
        );
    }
}
