//! Compares two versions of a resource field by field, after applying the equivalence rules.

mod fields;
mod parse;

use std::collections::{BTreeMap, BTreeSet};

pub use fields::{Fields, severity_of};
pub use parse::parse;
use serde_json::Value;
use zonedrift_model::rule::{Context, Term};
use zonedrift_model::{FieldDiff, Provider, RecordData, RecordKey};

use crate::rules::{Role, Rule, RuleSet};

#[derive(Debug, Default)]
pub struct Comparison {
    pub differences: Vec<FieldDiff>,
    /// The cosmetic differences, each with a rule that was needed to make the values equal.
    pub cosmetic_diffs: Vec<(&'static str, FieldDiff)>,
}

/// Separates real differences from cosmetic ones.
pub fn compare(expected: &Fields<'_>, actual: &Fields<'_>, rules: &RuleSet) -> Comparison {
    compare_listing(expected, actual, rules, |rule| rule.role == Role::Listed)
}

/// Whether the two sides have no real differences.
pub fn agree(a: &Fields<'_>, b: &Fields<'_>, rules: &RuleSet) -> bool {
    compare_listing(a, b, rules, |_| false)
        .differences
        .is_empty()
}

/// Whether two versions of one record have no real differences.
pub fn records_agree(
    provider: Provider,
    key: &RecordKey,
    [a, b]: [&RecordData; 2],
    rules: &RuleSet,
) -> bool {
    let [a, b] = Fields::of_records(provider, [(key, a), (key, b)]);
    agree(&a, &b, rules)
}

/// Whether two records of one name and type have the same value, whatever their other attributes.
pub fn have_same_value(
    provider: Provider,
    key: &RecordKey,
    [a, b]: [&RecordData; 2],
    rules: &RuleSet,
) -> bool {
    let has_values = !a.values.is_empty() && !b.values.is_empty();
    let [a, b] = Fields::of_records(provider, [(key, a), (key, b)]);
    let is_value = |diff: &FieldDiff| {
        provider
            .dialect()
            .records
            .answer_fields
            .contains(&&*diff.field)
    };
    has_values
        && !compare_listing(&a, &b, rules, |_| false)
            .differences
            .iter()
            .any(is_value)
}

/// Like [`compare`], but the caller chooses which rules are reported.
pub fn compare_listing(
    expected: &Fields<'_>,
    actual: &Fields<'_>,
    rules: &RuleSet,
    is_listed: impl Fn(&Rule) -> bool,
) -> Comparison {
    let rules = rules.of(expected.provider).iter().copied();
    let mut comparison = Comparison::default();
    for field in expected.differing(actual) {
        let (expected, actual) = Side::pair(expected, actual, field);
        let mut used = BTreeSet::new();
        let mut canonical = |side: &Side<'_>| side.rewritten(rules.clone(), &mut used);
        if canonical(&expected) != canonical(&actual) {
            comparison
                .differences
                .push(diff(field, expected.value, actual.value));
            continue;
        }
        for rule in rules
            .clone()
            .filter(|rule| is_listed(rule) && used.contains(rule.id))
        {
            let others = || rules.clone().filter(|other| other.id != rule.id);
            let without = |side: &Side<'_>| side.rewritten(others(), &mut BTreeSet::new());
            let (left, right) = (without(&expected), without(&actual));
            if left != right {
                let (expected, actual) = match left.only_differing_field(&right) {
                    Some(nested) => (&expected.value[nested], &actual.value[nested]),
                    None => (expected.value, actual.value),
                };
                comparison
                    .cosmetic_diffs
                    .push((rule.id, diff(field, expected, actual)));
            }
        }
    }
    comparison
}

/// Each field that is set, after every rule has been applied to it.
pub fn canonical(fields: &Fields<'_>, rules: &RuleSet) -> BTreeMap<String, Term> {
    let term = |field| {
        Side::of(fields, field).rewritten(
            rules.of(fields.provider).iter().copied(),
            &mut BTreeSet::new(),
        )
    };
    fields
        .names()
        .map(|field| (field.to_owned(), term(field)))
        .filter(|(_, term)| *term != Term::Unset)
        .collect()
}

fn diff(field: &str, expected: &Value, actual: &Value) -> FieldDiff {
    FieldDiff {
        field: field.to_owned(),
        expected: expected.clone(),
        actual: actual.clone(),
    }
}

/// One field on one side.
struct Side<'a> {
    value: &'a Value,
    context: Context<'a>,
}

impl<'a> Side<'a> {
    fn of(fields: &'a Fields<'_>, field: &'a str) -> Self {
        Self {
            value: fields.get(field),
            context: fields.context(field),
        }
    }

    fn pair(expected: &'a Fields<'_>, actual: &'a Fields<'_>, field: &'a str) -> (Self, Self) {
        let (mut expected, mut actual) = (Self::of(expected, field), Self::of(actual, field));
        expected.context.actual = actual.context.attributes;
        actual.context.expected = expected.context.attributes;
        (expected, actual)
    }

    /// Applies `rules` in order, and adds those that changed something to `used`.
    fn rewritten(
        &self,
        rules: impl Iterator<Item = &'static Rule>,
        used: &mut BTreeSet<&'static str>,
    ) -> Term {
        let mut term = parse(self.context.field, self.value, &self.context);
        let mut before = term.clone();
        for rule in rules {
            term.visit(&mut |node| (rule.rewrite)(node, &self.context));
            if term != before {
                used.insert(rule.id);
                before = term.clone();
            }
        }
        term
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;
    use zonedrift_model::Provider;

    use super::*;

    const TYPES: [&str; 13] = [
        "A", "AAAA", "CNAME", "MX", "SRV", "TXT", "CAA", "DS", "HTTPS", "NAPTR", "DNSKEY",
        "IPSECKEY", "LOC",
    ];
    const VALUE: &str = r#"((1|0|65535|issue|\.|::1|aB|Q\.b\.|alpn=|port=|h2,h3|AQID|"|"|\\[0-2][0-7][0-7]|\\.|;|\(|é) ?){0,7}"#;

    proptest! {
            #![proptest_config(ProptestConfig {
                rng_seed: RngSeed::Fixed(1), cases: 4096, ..ProptestConfig::default()
            })]

            #[test]
            fn canonical_forms_are_idempotent(
                record_type in prop::sample::select(&TYPES[..]),
                values in prop::collection::vec(VALUE, 1..3),
                provider in prop::sample::select(Vec::from_iter(Provider::all())),
            ) {
                let field = provider.dialect().records.values_field;
                let fields = Fields::new(provider, record_type);
    let context = fields.context(field);
                let rules = RuleSet::default();
                let side = Side { value: &json!(values), context };
                let once = side.rewritten(rules.of(provider).iter().copied(), &mut BTreeSet::new());
                let mut twice = once.clone();
                for rule in rules.of(provider).iter().copied() {
                    twice.visit(&mut |node| (rule.rewrite)(node, &context));
                }
                prop_assert_eq!(once, twice);
            }
        }
}
