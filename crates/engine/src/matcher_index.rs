//! Finds the few matchers, of thousands, that could match a finding.
//!
//! A pattern matches only text that holds each of its literal pieces. Each matcher is filed under
//! its rarest piece, and one search of the finding's text finds all the pieces that occur in it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use aho_corasick::AhoCorasick;
use zonedrift_model::{AnyOf, DnsName, Finding, Matcher};

#[derive(Clone, Debug, Default)]
pub struct MatcherIndex {
    /// With the positions of the matchers that are filed under each of its pieces.
    search: Option<(AhoCorasick, Vec<Vec<usize>>)>,
    /// Those that need no particular text.
    unfiled: Vec<usize>,
}

impl MatcherIndex {
    pub fn new<'a>(matchers: impl Iterator<Item = &'a Matcher> + Clone) -> Self {
        let mut uses: HashMap<String, usize> = HashMap::new();
        let patterns = matchers.clone().flat_map(text_keys).flat_map(|key| &key.0);
        for piece in patterns.flat_map(|pattern| pieces(pattern)) {
            *uses.entry(piece).or_default() += 1;
        }
        // A short piece occurs in many findings, however few matchers have it.
        let commonness = |piece: &String| (uses[piece], std::cmp::Reverse(piece.len()));
        let rarest_of_each = |key: &AnyOf<String>| -> Option<Vec<String>> {
            key.0
                .iter()
                .map(|pattern| pieces(pattern).min_by_key(commonness))
                .collect()
        };
        let (mut filed, mut unfiled) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for (position, matcher) in matchers.enumerate() {
            let choices = text_keys(matcher).filter_map(rarest_of_each);
            match choices.min_by_key(|pieces| pieces.iter().map(commonness).max()) {
                Some(pieces) => {
                    pieces
                        .into_iter()
                        .for_each(|each| filed.entry(each).or_default().push(position));
                }
                None => unfiled.push(position),
            }
        }
        let search = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(filed.keys());
        match search {
            Ok(search) if !filed.is_empty() => Self {
                search: Some((search, filed.into_values().collect())),
                unfiled,
            },
            _ => Self {
                search: None,
                unfiled: filed.into_values().flatten().chain(unfiled).collect(),
            },
        }
    }

    /// The positions of at least the matchers that match, in order.
    pub fn candidates(&self, finding: &Finding) -> BTreeSet<usize> {
        let mut candidates = BTreeSet::from_iter(self.unfiled.iter().copied());
        let Some((search, filed)) = &self.search else {
            return candidates;
        };
        let zone = finding.zone.as_ref().map(ToString::to_string);
        let names = [&finding.name, &finding.domain, &finding.zone_name]
            .into_iter()
            .flatten();
        let others = [&finding.address, &zone, &finding.state]
            .into_iter()
            .flatten();
        let texts = names.map(DnsName::as_str).chain(others.map(String::as_str));
        for text in texts.chain([finding.id.as_str()]) {
            candidates.extend(
                search
                    .find_overlapping_iter(text)
                    .flat_map(|at| &filed[at.pattern()]),
            );
        }
        candidates
    }
}

fn text_keys(matcher: &Matcher) -> impl Iterator<Item = &AnyOf<String>> {
    let keys = [
        &matcher.id,
        &matcher.name,
        &matcher.address,
        &matcher.zone,
        &matcher.state,
    ];
    keys.into_iter().filter(|key| !key.is_unset())
}

/// Without a final dot, which the pattern of a name may have and the name does not.
fn pieces(pattern: &str) -> impl Iterator<Item = String> {
    let pieces = pattern.trim_end_matches('.').split(['*', '?']);
    pieces
        .filter(|piece| !piece.is_empty())
        .map(str::to_ascii_lowercase)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::json;
    use zonedrift_model::Provider;

    use super::*;

    fn finding(name: &str, address: &str) -> Finding {
        let finding = json!({
            "id": "0123", "kind": "changed", "severity": "info", "message": "", "provider": Provider::all().next(),
            "name": name, "address": address, "zone": "Zab", "zone_name": "b.a", "state": "a/B", "fields": [],
        });
        serde_json::from_value(finding).unwrap()
    }

    #[test]
    fn of_many_similar_rules_only_the_right_one_is_tried() {
        let rule =
            |number| json!({"name": format!("svc-{number}-*.example.com"), "zone": "example.com"});
        let matchers =
            Vec::from_iter((0..1000).map(|each| serde_json::from_value(rule(each)).unwrap()));
        let found =
            MatcherIndex::new(matchers.iter()).candidates(&finding("svc-12-a.example.com", "a.b"));
        assert_eq!(found, [12].into());
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn no_matcher_that_matches_is_left_out(
            rules in prop::collection::vec(
                prop::collection::btree_map("name|address|zone|state", prop::collection::vec("[aB.*?]{0,4}", 1..3), 0..3),
                0..30,
            ),
            name in "[ab]{1,2}(\\.[ab])?",
            address in "[aB]\\.[aB](\\.a)?",
        ) {
            let matchers: Vec<Matcher> = serde_json::from_value(json!(rules)).unwrap();
            let finding = finding(&name, &address);
            let candidates = MatcherIndex::new(matchers.iter()).candidates(&finding);
            for (position, matcher) in matchers.iter().enumerate() {
                prop_assert!(!matcher.matches(&finding) || candidates.contains(&position), "{matcher:?}");
            }
        }
    }
}
