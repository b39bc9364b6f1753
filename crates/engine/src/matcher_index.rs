//! Narrows thousands of matchers down to the few that could match a finding.
//!
//! A pattern can only match text that contains all its literal substrings. Each matcher is indexed
//! by its rarest substring, and one search of the finding's text finds every substring that occurs.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use aho_corasick::AhoCorasick;
use zonedrift_model::{AnyOf, DnsName, Finding, FindingId, Matcher};

#[derive(Clone, Debug, Default)]
pub struct MatcherIndex {
    /// The substring search, and the positions of the matchers that are indexed by each substring.
    search: Option<(AhoCorasick, Vec<Vec<usize>>)>,
    /// The matchers that have no literal substring, and so are always candidates.
    unindexed: Vec<usize>,
}

impl MatcherIndex {
    pub fn new<'a>(matchers: impl Iterator<Item = &'a Matcher> + Clone) -> Self {
        let mut uses: HashMap<String, usize> = HashMap::new();
        let patterns = matchers.clone().flat_map(text_keys).flat_map(|key| &key.0);
        for literal in patterns.flat_map(|pattern| literals(pattern)) {
            *uses.entry(literal).or_default() += 1;
        }
        // Prefer longer substrings, since short ones occur in many findings.
        let commonness = |literal: &String| (uses[literal], std::cmp::Reverse(literal.len()));
        let rarest_of_each = |key: &AnyOf<String>| -> Option<Vec<String>> {
            key.0
                .iter()
                .map(|pattern| literals(pattern).min_by_key(commonness))
                .collect()
        };
        let mut indexed = BTreeMap::<_, Vec<_>>::new();
        let mut unindexed = Vec::new();
        for (position, matcher) in matchers.enumerate() {
            let choices = text_keys(matcher).filter_map(rarest_of_each);
            match choices.min_by_key(|literals| literals.iter().map(commonness).max()) {
                Some(literals) => {
                    literals
                        .into_iter()
                        .for_each(|each| indexed.entry(each).or_default().push(position));
                }
                None => unindexed.push(position),
            }
        }
        let search = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(indexed.keys());
        match search {
            Ok(search) if !indexed.is_empty() => Self {
                search: Some((search, indexed.into_values().collect())),
                unindexed,
            },
            _ => Self {
                search: None,
                unindexed: indexed.into_values().flatten().chain(unindexed).collect(),
            },
        }
    }

    /// The positions of the matchers that might match, in order. Includes every one that does.
    pub fn candidates(&self, finding: &Finding) -> BTreeSet<usize> {
        let mut candidates = BTreeSet::from_iter(self.unindexed.iter().copied());
        let Some((search, indexed)) = &self.search else {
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
        let ids = finding.caused_by.iter().chain([&finding.id]);
        for text in texts.chain(ids.map(FindingId::as_str)) {
            candidates.extend(
                search
                    .find_overlapping_iter(text)
                    .flat_map(|at| &indexed[at.pattern()]),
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

/// The pattern's literal substrings. A trailing dot is dropped, since names are stored without one.
fn literals(pattern: &str) -> impl Iterator<Item = String> {
    let literals = pattern.trim_end_matches('.').split(['*', '?']);
    literals
        .filter(|literal| !literal.is_empty())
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
