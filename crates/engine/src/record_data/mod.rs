//! Splits record data into typed fields.
//!
//! A zone-file parser is not suitable here: it lacks octal escapes, treats `;` as a comment, and
//! discards the original text, which is needed to report which rule applied.

pub mod wire;

use zonedrift_model::Escapes;
use zonedrift_model::rule::Term;

#[derive(Clone, Copy)]
enum Field {
    Number,
    Host,
    Address,
    String,
    /// A CAA property's name, which is case-insensitive.
    Tag,
    /// This and the following variants consume the rest of the value.
    Hex,
    Chunks,
    Parameters,
}

fn layout(record_type: &str) -> Option<&'static [Field]> {
    use Field::*;
    Some(match record_type {
        "A" | "AAAA" => &[Address],
        "CNAME" | "NS" | "PTR" | "DNAME" | "ALIAS" => &[Host],
        "MX" => &[Number, Host],
        "SRV" => &[Number, Number, Number, Host],
        "SOA" => &[Host, Host, Number, Number, Number, Number, Number],
        "NAPTR" => &[Number, Number, String, String, String, Host],
        "HTTPS" | "SVCB" => &[Number, Host, Parameters],
        "CAA" => &[Number, Tag, String],
        "DS" | "TLSA" => &[Number, Number, Number, Hex],
        "SSHFP" => &[Number, Number, Hex],
        "TXT" | "SPF" => &[Chunks],
        _ => return None,
    })
}

/// Parses one record value. One that is malformed or of an unknown type is compared as exact text.
pub fn parse(record_type: &str, value: &str, escapes: Escapes) -> Term {
    let parsed = match record_type {
        "DNSKEY" | "IPSECKEY" => wire::encode(record_type, value).map(Term::Wire),
        _ => layout(record_type)
            .and_then(|layout| fields(layout, value, escapes))
            .map(Term::Fields),
    };
    parsed.unwrap_or_else(|| Term::Text(value.to_owned()))
}

fn fields(layout: &[Field], value: &str, escapes: Escapes) -> Option<Vec<Term>> {
    escapes.decode(value)?;
    let mut words = words(value)?.into_iter();
    let mut fields = Vec::with_capacity(layout.len());
    for field in layout {
        fields.push(match field {
            Field::Number => Term::Text(words.next()?.parse::<u32>().ok()?.to_string()),
            Field::Host => Term::Host(words.next().filter(|word| !word.contains('"'))?.to_owned()),
            Field::Address => Term::Address(words.next()?.to_owned()),
            Field::Tag => Term::Text(words.next()?.to_ascii_lowercase()),
            Field::String => <[Term; 1]>::try_from(strings(words.next()?))
                .map(|[string]| string)
                .ok()?,
            Field::Chunks => Term::Chunks(words.by_ref().flat_map(strings).collect()),
            Field::Parameters => Term::Parameters(words.by_ref().map(str::to_owned).collect()),
            Field::Hex => {
                let digits: String = words.by_ref().collect();
                digits
                    .bytes()
                    .all(|byte| byte.is_ascii_hexdigit())
                    .then_some(Term::Hex(digits))?
            }
        });
    }
    words.next().is_none().then_some(fields)
}

/// Splits at white space that is neither quoted nor escaped; `None` if a quote is left open.
fn words(value: &str) -> Option<Vec<&str>> {
    let (mut quoted, mut escaped) = (false, false);
    let words = value.split(|character: char| {
        let separates = character.is_ascii_whitespace() && !quoted && !escaped;
        quoted ^= character == '"' && !escaped;
        escaped = character == '\\' && !escaped;
        separates
    });
    let words = words.filter(|word| !word.is_empty()).collect();
    (!quoted).then_some(words)
}

/// Splits a word into alternating unquoted and quoted segments, starting with an unquoted one.
pub fn split_at_quotes(word: &str) -> impl Iterator<Item = &str> {
    Escapes::split(word, '"')
}

/// `"a""b"` is one word but two strings.
fn strings(word: &str) -> Vec<Term> {
    let segments = split_at_quotes(word).zip([false, true].into_iter().cycle());
    segments
        .filter(|(text, quoted)| *quoted || !text.is_empty())
        .map(|(text, quoted)| Term::String {
            quoted,
            text: text.to_owned(),
        })
        .collect()
}

/// The text of a TXT value, as a program that reads the record would join it.
pub fn txt_text(value: &str, escapes: Escapes) -> Option<String> {
    let segments = words(value)?.into_iter().flat_map(split_at_quotes);
    let bytes = segments
        .map(|text| escapes.decode(text))
        .collect::<Option<Vec<_>>>()?
        .concat();
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

pub struct CaaProperty {
    /// An authority that does not know the tag must refuse to issue.
    pub is_critical: bool,
    /// In lower case.
    pub tag: String,
    pub text: String,
}

pub fn caa_property(value: &str, escapes: Escapes) -> Option<CaaProperty> {
    let [flags, tag, text] = words(value)?[..] else {
        return None;
    };
    Some(CaaProperty {
        is_critical: flags.parse::<u8>().is_ok_and(|flags| flags >= 128),
        tag: tag.to_ascii_lowercase(),
        text: txt_text(text, escapes)?,
    })
}
