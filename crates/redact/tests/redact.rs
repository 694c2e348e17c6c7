//! What the redactor masks, and that a part of a secret changes nothing.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use turnlog_redact::{MASK, Redactor, is_masked_json, is_masked_text, replace};

const KEY: &str = "sk-0123456789abcdef";
const PEM: &str = "-----BEGIN KEY-----\nAAAA1111BBBB2222CCCC3333\n\nZm9vYg==\n-----END KEY-----";

#[test]
fn whole_secrets_are_masked_as_they_are_and_inside_json() {
    let long = "0123456789".repeat(40);
    let redactor = Redactor::new([KEY, "pass\"word\\", &long, "none", ""]);

    assert_eq!(redactor.redact(&format!("{KEY}, none, {long}")), "[redacted], none, [redacted]");
    assert_eq!(redactor.redact(r#"{"a":"pass\"word\\"}"#), r#"{"a":"[redacted]"}"#);
}

#[test]
fn a_thousand_secrets_are_all_found() {
    let secrets: Vec<String> = (0..1_000).map(|number| format!("secret-{number:04}")).collect();
    assert_eq!(Redactor::new(&secrets).redact(&secrets.concat()), MASK.repeat(1_000));
}

#[test]
fn a_part_of_a_secret_is_left_alone_wherever_it_stands() {
    let redactor = Redactor::new([KEY, PEM]);
    for text in
        ["sk-0123456789[… 9 bytes cut …]6789abcdef", "AAAA1111BBBB2222CCCC3333", &PEM[..PEM.len() - 1]]
    {
        assert_eq!(redactor.redact(text), text);
    }
}

#[test]
fn a_secret_with_several_lines_is_found_with_either_ending_and_with_prefixes() {
    let redactor = Redactor::new([PEM]);
    let indented = format!("key: |\n  {}\nnext: 1", PEM.replace('\n', "\n  "));

    assert_eq!(redactor.redact(&PEM.replace('\n', "\r\n")), MASK);
    assert_eq!(redactor.redact(&indented), "key: |\n  [redacted]\nnext: 1");
    assert_eq!(redactor.redact_lines(PEM), "[redacted]\n[redacted]\n\n[redacted]\n[redacted]");

    let lines = PEM.lines().enumerate().filter(|(_, line)| !line.is_empty());
    let numbered: String = lines.map(|(index, line)| format!("key.pem:{index}:{line}\n")).collect();
    assert_eq!(redactor.redact(&numbered), "key.pem:0:[redacted]\n");
}

#[test]
fn an_excerpt_hides_its_share_of_a_secret_only_if_the_whole_is_there() {
    let (redactor, (head, tail)) = (Redactor::new([KEY]), KEY.split_at(9));

    assert_eq!(redactor.redact_excerpt("", &format!("a {head}"), tail), "a [redacted]");
    assert_eq!(redactor.redact_excerpt(head, &format!("{tail} z"), ""), "[redacted] z");
    assert_eq!(redactor.redact_excerpt(KEY, head, "and no more"), head);
}

#[test]
fn json_stays_json_and_is_known_for_what_it_was() {
    let redactor = Redactor::new(["sk-0123456789é", "12345678", "a/b<c>/d/e"]);
    for (json, masked) in [
        (
            r#"{"z": 1.0, "\\": "\u00e9", "k": "sk-0123456789\u00e9\ud83d"}"#,
            r#"{"z": 1.0, "\\": "\u00e9", "k": "[redacted]�"}"#,
        ),
        (r#"["\"", "\/ a\/b\u003cc\u003e\/d\/e"]"#, r#"["\"", "/ [redacted]"]"#),
        (r#"{"pin": 12345678}"#, r#""{\"pin\": [redacted]}""#),
        ("{12345678", "{[redacted]"),
    ] {
        assert_eq!(redactor.redact_json(json), masked);
        assert!(is_masked_json(masked, json) && !is_masked_json(masked, r#"["other", "12345678"]"#));
    }
}

#[test]
fn a_mask_stands_for_no_less_than_a_secret_and_the_rest_must_be_equal() {
    let masked = "a [redacted] b [redacted]";
    assert!(is_masked_text(masked, "a 12345678 b ééééé") && is_masked_text(masked, masked));

    for other in ["a 123 b 12345678", "a 12345678 b 123", "a 12345678 c 12345678", "A 12345678 b 12345678"] {
        assert!(!is_masked_text(masked, other), "{other}");
    }
}

#[test]
fn ranges_from_a_forged_log_cause_no_panic() {
    assert_eq!(replace("aéb", vec![2..2, 9..99]), "[redacted][redacted]");
}

#[test]
fn a_stream_holds_back_its_last_word_and_shows_a_short_plain_one_in_a_pause() {
    let mut stream = Redactor::new([KEY]).stream();
    let shown = ["It is sk-01", "23456789abcdef, or", " 日本語sk"].map(|delta| stream.push(delta));
    assert_eq!(shown, ["It is ", "[redacted], ", "or 日本語"]);

    assert_eq!(stream.pause(), "sk");
    assert_eq!([stream.push("-0"), stream.pause()], ["", ""]);
    assert_eq!([stream.push("12345678"), stream.pause()], ["", ""]);
    assert_eq!(stream.push("9abcdef sk-012345678"), "[redacted] ");
    assert_eq!(stream.finish(), "sk-012345678");
    assert_eq!(Redactor::default().stream().push("Hel"), "Hel");
}

#[test]
fn a_stream_masks_a_secret_whose_lines_are_indented_numbered_or_commented() {
    let lines = ["-----BEGIN KEY-----", "AAAAAAAA", "BBBBBBBB", "CCCCCCCC", "-----END KEY-----"];
    let redactor = Redactor::new([lines.join("\n")]);

    for prefix in ["    ", "\t\t", "    17\t", "  12 | ", "> ", "        # "] {
        let whole = format!("The key:\n{}Done.", lines.map(|line| format!("{prefix}{line}\n")).concat());
        let mut stream = redactor.stream();
        let shown: String = whole.chars().map(|letter| stream.push(&letter.to_string())).collect();
        assert_eq!(shown + &stream.finish(), format!("The key:\n{prefix}[redacted]\nDone."));
    }
}

fn text(random: &mut StdRng, piece_count: usize) -> String {
    (0..piece_count).map(|_| *["aaaa", "aab", "a", "éa", " a"].choose(random).unwrap_or(&"")).collect()
}

fn secrets_and_deltas(seed: u64) -> (Vec<String>, Vec<String>) {
    let mut random = StdRng::seed_from_u64(seed);
    let secrets: Vec<String> = (0..random.random_range(1..4)).map(|_| text(&mut random, 4)).collect();

    let deltas =
        (0..24).flat_map(|_| match secrets.choose(&mut random).filter(|_| random.random_ratio(1, 8)) {
            Some(secret) => secret.chars().map(String::from).collect(),
            None => vec![text(&mut random, 2)],
        });
    let deltas = deltas.collect();
    (secrets, deltas)
}

#[test]
fn deltas_give_what_the_whole_text_gives() {
    for seed in 0..500 {
        let (secrets, deltas) = secrets_and_deltas(seed);
        let (redactor, whole) = (Redactor::new(&secrets), deltas.concat());
        let mut stream = redactor.stream();

        let shown = deltas.iter().map(|delta| stream.push(delta)).collect::<String>() + &stream.finish();
        assert_eq!(shown, redactor.redact(&whole), "seed {seed}");
        assert!(is_masked_text(&shown, &whole), "seed {seed}");
    }
}

#[test]
fn no_step_of_a_stream_tells_how_much_of_a_secret_the_text_has() {
    for seed in 0..500 {
        let (secrets, deltas) = secrets_and_deltas(seed);
        let steps = |change: fn(&String) -> String| {
            let mut stream = Redactor::new(secrets.iter().map(|secret| change(secret) + "!")).stream();
            let steps: Vec<_> = deltas.iter().map(|delta| (stream.push(delta), stream.pause())).collect();
            (steps, stream.finish())
        };
        // The text has all but the last byte of the first secrets, and nothing of the second.
        assert_eq!(steps(String::clone), steps(|secret| secret.replace(['a', 'b'], "z")), "seed {seed}");
    }
}
