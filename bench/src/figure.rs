//! A measured figure, beside its target.

use std::fmt;

use serde_json::{Value, json};

pub struct Figure {
    pub case: &'static str,
    pub value: f64,
    pub unit: &'static str,
    pub target: Target,
    /// What the value was made from, for people.
    pub detail: String,
}

#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
}

impl Figure {
    pub fn is_met(&self) -> bool {
        match self.target {
            Target::AtLeast(target) => self.value >= target,
            Target::AtMost(target) => self.value <= target,
        }
    }

    pub fn to_json(&self) -> Value {
        let (Target::AtLeast(target) | Target::AtMost(target)) = self.target;
        let Figure { case, value, unit, detail, .. } = self;
        json!({ "case": case, "value": value, "target": target, "met": self.is_met(), "unit": unit, "detail": detail })
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Figure { case, value, unit, detail, .. } = self;
        let verdict = if self.is_met() { "met" } else { "MISSED" };
        let target = match self.target {
            Target::AtLeast(target) => format!("at least {target}"),
            Target::AtMost(target) => format!("at most {target}"),
        };
        write!(formatter, "{case}: {value:.2} {unit} (target {target}: {verdict})\n    {detail}")
    }
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
