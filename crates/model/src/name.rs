use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use crate::{Escapes, Provider};

const MAX_LABEL_BYTES: usize = 63;
const MAX_NAME_BYTES: usize = 255;

/// An absolute name in canonical form, so that `==` is DNS equality.
///
/// Lower case, without the trailing dot. Unprintable bytes, and dots, spaces and backslashes inside
/// a label, are written as octal escapes. All other bytes, including `*`, are literal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(transparent)]
#[schema(value_type = String)]
pub struct DnsName(#[serde(deserialize_with = "of_limited_length")] Box<str>);

/// Names arrive in API requests too, and the work on one grows with the square of its length.
fn of_limited_length<'de, D: Deserializer<'de>>(input: D) -> Result<Box<str>, D::Error> {
    // Two names of 255 bytes, each byte escaped: a relative name and its zone's.
    const LONGEST: usize = 2 * 255 * 4;
    let name = Box::<str>::deserialize(input)?;
    if name.len() > LONGEST {
        return Err(serde::de::Error::custom("a DNS name is too long"));
    }
    Ok(name)
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NameError {
    #[error("it has an empty label")]
    EmptyLabel,
    #[error("it has a label of more than {MAX_LABEL_BYTES} bytes")]
    LongLabel,
    #[error("it is longer than {MAX_NAME_BYTES} bytes")]
    LongName,
    #[error("it has a broken escape")]
    Escape,
}

impl DnsName {
    pub fn root() -> Self {
        Self("".into())
    }

    pub fn parse(text: &str, escapes: Escapes) -> Result<Self, NameError> {
        if text == "." {
            return Ok(Self::root());
        }
        if let Some(name) = Self::parse_plain(text) {
            return Ok(name);
        }
        let mut name = String::with_capacity(text.len());
        let mut wire_length = 1;
        let mut labels = Escapes::labels(text).peekable();
        while let Some(label) = labels.next() {
            let is_final_dot = label.is_empty() && !name.is_empty() && labels.peek().is_none();
            if is_final_dot {
                break;
            }
            let mut bytes = escapes.decode(label).ok_or(NameError::Escape)?;
            wire_length += bytes.len() + 1;
            match bytes.len() {
                0 => return Err(NameError::EmptyLabel),
                length if length > MAX_LABEL_BYTES => return Err(NameError::LongLabel),
                _ if wire_length > MAX_NAME_BYTES => return Err(NameError::LongName),
                _ => bytes.make_ascii_lowercase(),
            }
            if !name.is_empty() {
                name.push('.');
            }
            name.push_str(&Escapes::Octal.encode(&bytes, b". "));
        }
        Ok(Self(name.into()))
    }

    /// The fast path, for a well-formed name that needs no escapes.
    fn parse_plain(text: &str) -> Option<Self> {
        let name = text.strip_suffix('.').unwrap_or(text);
        let is_plain = |label: &[u8]| {
            (1..=MAX_LABEL_BYTES).contains(&label.len())
                && label
                    .iter()
                    .all(|byte| byte.is_ascii_graphic() && *byte != b'\\')
        };
        (name.len() + 2 <= MAX_NAME_BYTES
            && name.as_bytes().split(|byte| *byte == b'.').all(is_plain))
        .then(|| Self(name.to_ascii_lowercase().into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name in the form that the provider's API expects, with the trailing dot.
    pub fn spelled_for(&self, provider: Provider) -> String {
        let needs_escape = provider.dialect().needs_escape;
        let special = Vec::from_iter((b' '..=b'~').filter(|byte| needs_escape(*byte)));
        let label = |label| {
            provider
                .escapes()
                .encode(&Escapes::Octal.decode(label).unwrap_or_default(), &special)
                + "."
        };
        self.0.split('.').map(label).collect()
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// The first label and the name above it; `None` for the root.
    pub fn split_first(&self) -> Option<(&str, Self)> {
        let (label, parent) = self.0.split_once('.').unwrap_or((&self.0, ""));
        (!self.is_root()).then(|| (label, Self(parent.into())))
    }

    pub fn parent(&self) -> Option<Self> {
        self.split_first().map(|(_, parent)| parent)
    }

    /// This name, then each name above it, without the root.
    pub fn self_and_ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), Self::parent).take_while(|name| !name.is_root())
    }

    /// Whether this is `zone` or a name below it.
    pub fn is_within(&self, zone: &Self) -> bool {
        let prefix = self.0.strip_suffix(zone.as_str());
        zone.is_root() || prefix.is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('.'))
    }

    /// Whether this name is strictly below `suffix`, which must be in canonical form.
    pub fn is_below(&self, suffix: &str) -> bool {
        self.0
            .strip_suffix(suffix)
            .is_some_and(|rest| rest.ends_with('.'))
    }

    /// This name with `zone` appended.
    pub fn under(&self, zone: &Self) -> Self {
        match (self.is_root(), zone.is_root()) {
            (true, _) => zone.clone(),
            (_, true) => self.clone(),
            _ => Self(format!("{self}.{zone}").into()),
        }
    }

    /// `*.` and this name.
    pub fn wildcard(&self) -> Self {
        Self("*".into()).under(self)
    }

    /// The name without a leading `*.`. A name and its wildcard share one validation record.
    pub fn without_wildcard(&self) -> Self {
        self.wildcard_base().unwrap_or_else(|| self.clone())
    }

    /// The name without its leading `*.`, or `None` if it is not a wildcard.
    pub fn wildcard_base(&self) -> Option<Self> {
        self.0.strip_prefix("*.").map(|base| Self(base.into()))
    }
}

impl FromStr for DnsName {
    type Err = NameError;

    fn from_str(text: &str) -> Result<Self, NameError> {
        Self::parse(text, Escapes::Octal)
    }
}

impl fmt::Display for DnsName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(if self.is_root() { "." } else { &self.0 })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn name(text: &str) -> DnsName {
        text.parse().unwrap()
    }

    #[test]
    fn respellings_share_one_canonical_form() {
        for (written, canonical) in [
            ("WWW.Example.com.", "www.example.com"),
            (r"\052.example.com", "*.example.com"),
            (r"\100.example.com", "@.example.com"),
            (r"\101.example.com", "a.example.com"),
            (r"a\.b.example.com", r"a\056b.example.com"),
            (r"dot\.", r"dot\056"),
            (r"slash\\.", r"slash\134"),
            ("é.example.com", r"\303\251.example.com"),
        ] {
            assert_eq!(name(written).as_str(), canonical, "{written}");
        }
        assert_eq!(
            DnsName::parse(r"\042.example.com", Escapes::Decimal),
            Ok(name("*.example.com"))
        );
    }

    #[test]
    fn malformed_names_are_refused() {
        for (written, error) in [
            (String::new(), NameError::EmptyLabel),
            ("a..b".into(), NameError::EmptyLabel),
            ("a.b..".into(), NameError::EmptyLabel),
            (r"\999.b".into(), NameError::Escape),
            (r"a\".into(), NameError::Escape),
            ("a".repeat(64), NameError::LongLabel),
            ("abcdefg.".repeat(32), NameError::LongName),
        ] {
            assert_eq!(written.parse::<DnsName>(), Err(error), "{written}");
        }
    }

    #[test]
    fn suffixes_match_on_label_boundaries() {
        let zone = name("example.com");
        assert!(zone.is_within(&zone));
        assert!(name("a.b.example.com").is_within(&zone));
        assert!(!name("notexample.com").is_within(&zone));
        assert!(!name(r"a\.example.com").is_within(&zone));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn parsing_is_idempotent(written in r"([a-cA-C*é .]|\\[0-3][0-7][0-7]|\\.){1,12}") {
            if let Ok(parsed) = written.parse::<DnsName>() {
                prop_assert_eq!(&name(&parsed.to_string()), &parsed);
                for provider in Provider::all() {
                    let read_back = DnsName::parse(&parsed.spelled_for(provider), provider.escapes());
                    prop_assert_eq!(read_back.as_ref(), Ok(&parsed));
                }
            }
        }

        #[test]
        fn escapes_round_trip(bytes: Vec<u8>) {
            for escapes in [Escapes::Octal, Escapes::Decimal] {
                prop_assert_eq!(escapes.decode(&escapes.encode(&bytes, b"\"")), Some(bytes.clone()));
            }
        }
    }
}
