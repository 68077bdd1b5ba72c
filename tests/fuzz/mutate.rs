//! Changes to a text that mostly keep its syntax, so that they reach the code behind the parser.

use std::sync::LazyLock;

use fastrand::Rng;

const NUMBERS: [&str; 16] = [
    "0",
    "1",
    "2",
    "3",
    "-1",
    "-2",
    "7",
    "64",
    "65",
    "257",
    "65536",
    "2147483647",
    "4294967296",
    "4611686018427387904",
    "9223372036854775807",
    "-9223372036854775808",
];

const ELEMENTS: [&str; 10] =
    ["float", "int64", "int32", "bool", "uint8", "double", "float16", "string", "uint64", "int4"];

/// The operators' names, as the text syntax spells them.
static OPERATORS: LazyLock<Vec<&str>> =
    LazyLock::new(|| shapecheck::known_operators().into_iter().map(|operator| operator.name).collect());

/// Words, numbers with their sign, and single other characters.
fn split(text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut parts, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let tail = &rest[first.len_utf8()..];
        let continues = is_word(first) || first == '-' && tail.starts_with(|c: char| c.is_ascii_digit());
        let after = if continues { tail.trim_start_matches(is_word) } else { tail };
        parts.push(&rest[..rest.len() - after.len()]);
        rest = after;
    }
    parts
}

/// Replaces, drops or repeats a few words.
pub fn words(text: &str, random: &mut Rng) -> String {
    let original = split(text);
    let is_word = |part: &str| part.ends_with(|c: char| c.is_alphanumeric());
    let places: Vec<usize> = (0..original.len()).filter(|&at| is_word(original[at])).collect();
    let mut parts: Vec<String> = original.iter().map(|&part| part.into()).collect();
    for _ in 0..random.usize(1..4) {
        let (Some(&at), Some(&other)) = (random.choice(&places), random.choice(&places)) else { break };
        let word = original[at];
        let choose = |options: &[&str], random: &mut Rng| options[random.usize(..options.len())].to_owned();
        parts[at] = match random.u8(..10) {
            0 => format!("{word}, {word}"),
            1 if at >= 2 && original[at - 2] == "," => {
                parts[at - 2].clear();
                String::new()
            }
            2 => original[other].into(),
            _ if word.parse::<i64>().is_ok() => choose(&NUMBERS, random),
            _ if ELEMENTS.contains(&word) => choose(&ELEMENTS, random),
            _ if word.starts_with(char::is_uppercase) => choose(&OPERATORS, random),
            3 => choose(&NUMBERS, random),
            4 => "\"\"".into(),
            _ => original[other].into(),
        };
    }
    parts.concat()
}

/// Changes, adds or drops a few bytes.
pub fn bytes(original: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..random.usize(1..4) {
        let (Some(at), Some(&other)) = (random.choice(0..bytes.len()), random.choice(original)) else { break };
        match random.u8(..8) {
            0 => bytes.insert(at, other),
            1 => drop(bytes.remove(at)),
            2 | 3 => bytes[at] = other,
            4 | 5 => bytes[at] = random.u8(..),
            _ => bytes[at] ^= 1 << random.u8(..8),
        }
    }
    bytes
}
