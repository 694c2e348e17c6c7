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
    /// The figure is only reported.
    None,
}

impl Figure {
    /// The target's number, and whether it is met.
    fn verdict(&self) -> Option<(f64, bool)> {
        match self.target {
            Target::AtLeast(target) => Some((target, self.value >= target)),
            Target::AtMost(target) => Some((target, self.value <= target)),
            Target::None => None,
        }
    }

    pub fn to_json(&self) -> Value {
        let (target, met) = self.verdict().unzip();
        let Figure { case, value, unit, detail, .. } = self;
        json!({ "case": case, "value": value, "target": target, "met": met, "unit": unit, "detail": detail })
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Figure { case, value, unit, detail, .. } = self;
        write!(formatter, "{case}: {value:.2} {unit}")?;

        if let Some((target, is_met)) = self.verdict() {
            let bound = if matches!(self.target, Target::AtLeast(_)) { "at least" } else { "at most" };
            write!(formatter, " (target {bound} {target}: {})", if is_met { "met" } else { "MISSED" })?;
        }
        write!(formatter, "\n    {detail}")
    }
}

pub fn median(values: Vec<f64>) -> f64 {
    percentile(values, 50)
}

pub fn percentile(mut values: Vec<f64>, percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() * percent / 100]
}
