//! JSON that can stand in a script element, and that a page can show as it is.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{CharEscape, CompactFormatter, Formatter, Serializer};
use shapecheck_types::printable;

/// The largest integer that JavaScript reads from JSON exactly.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

pub(super) fn embedded(data: &impl Serialize) -> String {
    let mut serializer = Serializer::with_formatter(Vec::new(), Presentable);
    data.serialize(&mut serializer).expect("the data has only strings as keys");
    String::from_utf8(serializer.into_inner()).expect("JSON is UTF-8")
}

/// Spells out control characters and direction marks, as on a terminal, and turns large integers into text.
struct Presentable;

impl Formatter for Presentable {
    fn write_string_fragment<W: Write + ?Sized>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        if fragment.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'<') {
            return writer.write_all(fragment.as_bytes());
        }
        // Without a `<`, nothing in a script element can end it or open a comment.
        writer.write_all(printable(fragment).replace('\\', "\\\\").replace('<', "\\u003c").as_bytes())
    }

    fn write_char_escape<W: Write + ?Sized>(&mut self, writer: &mut W, escape: CharEscape) -> io::Result<()> {
        let control = match escape {
            CharEscape::Backspace => 0x08,
            CharEscape::Tab => b'\t',
            CharEscape::LineFeed => b'\n',
            CharEscape::FormFeed => 0x0c,
            CharEscape::CarriageReturn => b'\r',
            CharEscape::AsciiControl(byte) => byte,
            _ => return CompactFormatter.write_char_escape(writer, escape),
        };
        self.write_string_fragment(writer, &char::from(control).to_string())
    }

    fn write_i64<W: Write + ?Sized>(&mut self, writer: &mut W, number: i64) -> io::Result<()> {
        if number.unsigned_abs() > MAX_SAFE_INTEGER {
            write!(writer, "\"{number}\"")
        } else {
            write!(writer, "{number}")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_reads_as_on_a_terminal_and_a_large_integer_stays_exact() {
        let text = "</script>\"\\\n\t\r\u{8}\u{c}\u{1}\u{7f}\u{202e}größe";
        let json = embedded(&(text, i64::MIN, 7i64));
        assert!(!json.contains('<'));
        assert_eq!(serde_json::from_str(&json).ok(), Some((printable(text), i64::MIN.to_string(), 7)));
    }
}
