//! The text that somebody has typed or pasted into a search.

use std::collections::BTreeSet;

use crate::{DnsName, Escapes};

/// Matches text in any case, and a name in any of the ways in which people write it.
#[derive(Clone, Debug)]
pub struct Search {
    /// The text as it was typed, and each name that it could stand for. All are in lower case.
    spellings: BTreeSet<String>,
}

impl Search {
    pub fn new(text: &str) -> Self {
        let typed = text.trim().to_lowercase();
        // Some providers write escapes in octal, and zone files write them in decimal.
        let names = [Escapes::Octal, Escapes::Decimal]
            .into_iter()
            .filter(|escapes| !escapes_a_letter_or_digit(&typed, *escapes))
            .filter_map(|escapes| DnsName::parse(&typed, escapes).ok());
        let punycode = idna::domain_to_ascii(&typed)
            .ok()
            .and_then(|ascii| ascii.parse().ok());
        let names = names
            .chain(punycode)
            .filter(|name: &DnsName| !name.is_root());
        let mut spellings = BTreeSet::from_iter(names.map(|name| name.to_string()));
        spellings.insert(typed);
        Self { spellings }
    }

    /// The name that the text most likely stands for.
    pub fn name(text: &str) -> Option<DnsName> {
        let text = text.trim();
        if !text.is_ascii() {
            return idna::domain_to_ascii(text).ok()?.parse().ok();
        }
        let escapes = [Escapes::Octal, Escapes::Decimal]
            .into_iter()
            .filter(|escapes| !escapes_a_letter_or_digit(text, *escapes));
        escapes
            .chain([Escapes::Octal])
            .find_map(|escapes| DnsName::parse(text, escapes).ok())
    }

    pub fn spellings(&self) -> impl Iterator<Item = &str> {
        self.spellings.iter().map(String::as_str)
    }

    pub fn is_in(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        self.spellings().any(|spelling| text.contains(spelling))
    }

    /// Whether the whole of `text` was searched for.
    pub fn is_exactly(&self, text: &str) -> bool {
        self.spellings.contains(&text.to_lowercase())
    }

    /// The text to look for a name in. It has the Unicode form too, since part of a label cannot be
    /// converted to Punycode.
    pub fn text_of(name: &DnsName) -> String {
        if name.as_str().contains("xn--") {
            format!("{name} {}", idna::domain_to_unicode(name.as_str()).0)
        } else {
            name.to_string()
        }
    }
}

/// Nobody escapes those, so the text must be in the other notation. `\052` is `*`, and not `4`.
fn escapes_a_letter_or_digit(text: &str, escapes: Escapes) -> bool {
    let mut numeric = text
        .match_indices('\\')
        .filter_map(|(at, _)| escapes.decode(text.get(at..at + 4)?));
    numeric.any(|bytes| matches!(bytes[..], [byte] if byte.is_ascii_alphanumeric()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_as_people_write_it() {
        assert!(!Search::new(r"\052.example.com").is_in("h14.example.com"));
        for (typed, name, is_exact) in [
            (" WWW.Example.com. ", "www.example.com", true),
            (r"\052.example.com.", "*.example.com", true),
            (r"\042.example.com", "*.example.com", true),
            ("Bücher.example", "xn--bcher-kva.example", true),
            ("*.bücher.example.", "*.xn--bcher-kva.example", true),
            ("bücher.example", r"b\303\274cher.example", true),
            ("büch", "xn--bcher-kva.example", false),
            ("example.com.", "www.example.com", false),
        ] {
            let (search, name) = (Search::new(typed), name.parse::<DnsName>().unwrap());
            assert!(search.is_in(&Search::text_of(&name)), "{typed}");
            assert_eq!(search.is_exactly(name.as_str()), is_exact, "{typed}");
        }
        assert!(!Search::new("www.example.org.").is_in("www.example.com"));
    }
}
