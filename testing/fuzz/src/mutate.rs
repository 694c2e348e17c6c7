//! Changes to a stream of JSON records that leave it JSON. Most changes to its bytes would stop at the syntax.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

/// The input with one record lost, repeated, moved or changed. Nothing, if libFuzzer is to change bytes instead.
pub fn records(input: &[u8], seed: u32) -> Option<String> {
    let mut random = StdRng::seed_from_u64(seed.into());
    let mut lines: Vec<String> = str::from_utf8(input).ok()?.split('\n').map(String::from).collect();
    let places: Vec<usize> = (0..lines.len()).filter(|place| lines[*place].ends_with('}')).collect();
    let (place, other) = (*places.choose(&mut random)?, *places.choose(&mut random)?);

    match random.random_range(0..10) {
        0 | 1 => return None,
        2 => lines[place].clear(),
        3 => lines.insert(other, format!("{}\n", lines[place])),
        4 => lines.swap(place, other),
        _ => {
            let (_, mut donor) = parse(&lines[other])?;
            let (prefix, mut record) = parse(&lines[place])?;
            let is_odd = random.random();
            let value = if is_odd { odd_value(&mut random) } else { pick(&mut donor, &mut random).take() };

            *pick(&mut record, &mut random) = value;
            lines[place] = format!("{prefix}{record}");
        }
    }
    Some(lines.join("\n"))
}

/// What comes before a line's JSON, such as `data: `, and the JSON.
fn parse(line: &str) -> Option<(&str, Value)> {
    let (prefix, json) = line.split_at(line.find('{')?);
    Some((prefix, serde_json::from_str(json).ok()?))
}

/// Some value inside this one, most often a leaf.
fn pick<'a>(value: &'a mut Value, random: &mut StdRng) -> &'a mut Value {
    let count = value.as_array().map(Vec::len).or(value.as_object().map(|fields| fields.len())).unwrap_or(0);
    if count == 0 || random.random_ratio(1, 10) {
        return value;
    }

    let place = random.random_range(0..count);
    let inner = match value {
        Value::Object(fields) => fields.values_mut().nth(place),
        list => list.get_mut(place),
    };
    pick(inner.unwrap(), random)
}

fn odd_value(random: &mut StdRng) -> Value {
    let long = "é".repeat(150);
    let mut values =
        json!([null, true, 0, -1, 1e308, i64::MIN, i64::MAX, u64::MAX, "", " ", "\0", long, [], {}]);
    let place = random.random_range(0..values.as_array().unwrap().len());
    values[place].take()
}
