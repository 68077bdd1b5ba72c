//! Protobuf's mapping to JSON.

use std::collections::BTreeMap;

use prost::Message;
use prost_reflect::{DynamicMessage, SerializeOptions};
use serde::de::IgnoredAny;

use super::schema::{self, MAX_DEPTH};
use crate::ReadError;

/// A document with none of these keys is not meant as a model.
pub(super) const MODEL_KEYS: [&str; 3] = ["graph", "ir_version", "irVersion"];

pub(super) fn parse(text: &str) -> Result<Vec<u8>, ReadError> {
    let is_other_kind = match serde_json::from_str::<BTreeMap<String, IgnoredAny>>(text) {
        Ok(document) => !MODEL_KEYS.iter().any(|&key| document.contains_key(key)),
        Err(error) => error.is_data(),
    };
    if is_other_kind {
        return Err(ReadError::OTHER_JSON);
    }
    // prost-reflect refuses 3.4028235e38, the usual spelling of the largest float, as out of range. It also refuses
    // all fractions if any crate of a program turns on serde_json's `arbitrary_precision`. In quotes it reads both.
    let quoted = Quoted::new(text, |number| number.contains(['.', 'e', 'E']) || number == "-0")?;
    let mut reader = serde_json::Deserializer::from_str(&quoted.text);
    reader.disable_recursion_limit();
    match DynamicMessage::deserialize(schema::model(), &mut reader).and_then(|model| reader.end().and(Ok(model))) {
        Ok(model) => Ok(model.encode_to_vec()),
        Err(error) => {
            let (words, place) = (error.to_string(), format!(" at line {} column {}", error.line(), error.column()));
            Err(schema::error_at(text, quoted.source_offset(&error), words.strip_suffix(&place).unwrap_or(&words)))
        }
    }
}

pub(super) fn print(model: &DynamicMessage) -> String {
    let mut writer = serde_json::Serializer::pretty(Vec::new());
    let options = SerializeOptions::new().use_proto_field_name(true);
    model.serialize_with_options(&mut writer, &options).expect("every field of onnx.proto has a form in JSON");
    let text = String::from_utf8(writer.into_inner()).expect("JSON is UTF-8");
    // Python's protobuf refuses the largest float too, unless it is in quotes.
    let is_past_floats =
        |number: &str| number.parse().is_ok_and(|it: f64| it.abs() > f32::MAX.into() && it.abs() < 4e38);
    Quoted::new(&text, is_past_floats).expect("decoding has a lower limit on depth").text
}

/// A document with some numbers put in quotes, which means the same to protobuf. It is at most [`MAX_DEPTH`] deep.
struct Quoted {
    text: String,
    /// The offset of each quote that was added.
    added: Vec<usize>,
}

impl Quoted {
    fn new(source: &str, needs_quotes: impl Fn(&str) -> bool) -> Result<Self, ReadError> {
        let (mut text, mut added) = (String::with_capacity(source.len()), Vec::new());
        let (bytes, mut at, mut copied, mut depth) = (source.as_bytes(), 0, 0, 0usize);
        while let Some(&byte) = bytes.get(at) {
            let start = at;
            at += 1;
            match byte {
                b'{' if depth == MAX_DEPTH => return Err(schema::too_deep(source, start)),
                b'{' => depth += 1,
                b'}' => depth = depth.saturating_sub(1),
                b'"' => at = schema::string_end(bytes, start),
                b'-' | b'0'..=b'9' => {
                    at += bytes[at..].iter().take_while(|it| it.is_ascii_digit() || b"+-.eE".contains(it)).count();
                    let number = &source[start..at];
                    let whole = number.strip_suffix(".0").filter(|&it| it != "-0" && it.parse::<i64>().is_ok());
                    if whole.is_some() && needs_quotes(number) {
                        // An integer field takes 7.0 but not "7.0". Every field takes 7, and the spaces keep the offsets.
                        text.extend([&source[copied..at - 2], "  "]);
                        copied = at;
                    } else if needs_quotes(number) {
                        for part in [&source[copied..start], number] {
                            text.push_str(part);
                            added.push(text.len());
                            text.push('"');
                        }
                        copied = at;
                    }
                }
                _ => {}
            }
        }
        text.push_str(&source[copied..]);
        Ok(Self { text, added })
    }

    /// Where an error in this text lies in the source.
    fn source_offset(&self, error: &serde_json::Error) -> usize {
        let lines_before = self.text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let offset = lines_before.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        offset - self.added.partition_point(|&quote| quote < offset)
    }
}
