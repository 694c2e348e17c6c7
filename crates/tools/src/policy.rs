//! Whether a call may run. The decision is pure.

use std::collections::BTreeMap;

use crate::{Effect, Output};

/// What to do with the calls to a tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// Run them.
    Allow,
    /// Run each once a person approves it.
    Ask,
    /// Run each once staff approve it.
    AskStaff,
    /// Never run them.
    Deny,
}

/// The rules of an agent. By default it reads freely, and asks before a write or a command.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Policy {
    /// Rules by tool name.
    pub tools: BTreeMap<String, Rule>,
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
    /// Run it once staff approve.
    AskStaff,
    /// Do not run it. This is its result.
    Skip(Output),
}

impl Policy {
    /// Decides on a call to any tool, built in or not.
    pub fn decide(&self, name: &str, effect: Effect) -> Decision {
        let rule = self.tools.get(name).copied().unwrap_or(match effect {
            Effect::Read | Effect::Note => Rule::Allow,
            Effect::Write | Effect::Command => Rule::Ask,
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
            Rule::AskStaff => Decision::AskStaff,
            Rule::Allow => Decision::Run,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decisions(mode: Policy, rules: &[(&str, Rule)]) -> [&'static str; 4] {
        let tools = rules.iter().map(|(name, rule)| (name.to_string(), *rule)).collect();
        let policy = Policy { tools, ..mode };

        ["read", "remember", "write", "shell"].map(|name| {
            match policy.decide(name, crate::find(name).unwrap().effect) {
                Decision::Run => "run",
                Decision::Ask | Decision::AskStaff => "ask",
                Decision::Skip(output) if output.is_error => "refuse",
                Decision::Skip(_) => "pretend",
            }
        })
    }

    #[test]
    fn a_tools_own_rule_wins_over_the_default() {
        let rules = [("read", Rule::Ask), ("write", Rule::Allow), ("shell", Rule::Deny)];

        assert_eq!(decisions(Policy::default(), &[]), ["run", "run", "ask", "ask"]);
        assert_eq!(decisions(Policy::default(), &rules), ["ask", "run", "run", "refuse"]);
    }

    #[test]
    fn no_rule_lets_a_change_through_a_read_only_or_dry_run() {
        let rules = [("write", Rule::Allow), ("shell", Rule::Deny)];
        let dry_run = Policy { dry_run: true, ..Policy::default() };
        let both = Policy { read_only: true, ..dry_run.clone() };

        assert_eq!(decisions(both, &rules[..1]), ["run", "refuse", "refuse", "refuse"]);
        assert_eq!(decisions(dry_run, &rules), ["run", "pretend", "pretend", "refuse"]);
    }
}
