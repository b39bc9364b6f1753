//! Properties that hold for any record, tested on seeded random records.

use std::collections::BTreeSet;
use std::net::Ipv6Addr;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use zonedrift_model::{Escapes, Kind};

use crate::support::*;

const OWNER: &str = "x.example.com";

/// What one field of a value means, apart from any spelling.
#[derive(Clone, Debug)]
enum Field {
    Number(u16),
    Host(Vec<String>),
    Address(u128),
    Digest(Vec<u8>),
    Text(Vec<u8>),
    Parameters {
        port: u16,
        protocols: Vec<&'static str>,
    },
}

#[derive(Clone, Debug)]
struct Set {
    record_type: &'static str,
    values: Vec<Vec<Field>>,
}

/// The choices that make one spelling out of many.
#[derive(Clone, Debug)]
struct Style {
    choices: Vec<bool>,
    next: usize,
}

impl Style {
    fn flip(&mut self) -> bool {
        self.next += 1;
        self.choices[self.next % self.choices.len()]
    }

    fn any_case(&mut self, text: &str) -> String {
        text.chars()
            .map(|c| {
                if self.flip() {
                    c.to_ascii_uppercase()
                } else {
                    c
                }
            })
            .collect()
    }

    fn escaped(&mut self, escapes: Escapes, bytes: &[u8]) -> String {
        let spell = |&byte| escapes.encode(&[byte], &[b'"', if self.flip() { byte } else { 0 }]);
        bytes.iter().map(spell).collect()
    }
}

impl Field {
    fn spelled(&self, escapes: Escapes, style: &mut Style) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Host(labels) => {
                let mut spell = |label: &String| {
                    let cased = style.any_case(label);
                    style.escaped(escapes, cased.as_bytes())
                };
                let host = labels.iter().map(&mut spell).collect::<Vec<_>>().join(".");
                format!("{host}.test{}", if style.flip() { "." } else { "" })
            }
            Self::Address(bits) if style.flip() => {
                style.any_case(&Ipv6Addr::from(*bits).to_string())
            }
            Self::Address(bits) => Ipv6Addr::from(*bits)
                .segments()
                .map(|group| format!("{group:04x}"))
                .join(":"),
            Self::Digest(bytes) => style.any_case(
                &bytes
                    .iter()
                    .map(|byte| format!("{byte:02x}"))
                    .collect::<String>(),
            ),
            Self::Text(bytes) => {
                let spell = |byte: &u8| {
                    let cut = if style.flip() && style.flip() {
                        "\" \""
                    } else {
                        ""
                    };
                    style.escaped(escapes, &[*byte]) + cut
                };
                format!("\"{}\"", bytes.iter().map(spell).collect::<String>())
            }
            Self::Parameters { port, protocols } => {
                let quote = if style.flip() { "\"" } else { "" };
                let (alpn, port) = (
                    format!("alpn={quote}{}{quote}", protocols.join(",")),
                    format!("port={port}"),
                );
                if style.flip() {
                    format!("{alpn} {port}")
                } else {
                    format!("{port} {alpn}")
                }
            }
        }
    }

    /// The smallest change of meaning.
    fn edit(&mut self, at: Index) {
        match self {
            Self::Number(number) => *number ^= 1,
            Self::Host(labels) => at.get_mut(labels).push('x'),
            Self::Address(bits) => *bits ^= 1 << at.index(128),
            // For a letter this is its case.
            Self::Digest(bytes) | Self::Text(bytes) => *at.get_mut(bytes) ^= 0x20,
            Self::Parameters { protocols, .. } if protocols.len() > 1 => protocols.reverse(),
            Self::Parameters { port, .. } => *port ^= 1,
        }
    }
}

impl Set {
    fn spelled(&self, escapes: Escapes, style: &mut Style) -> Vec<String> {
        let mut spell = |fields: &Vec<Field>| {
            let gap = if style.flip() { " " } else { "  " };
            fields
                .iter()
                .map(|field| field.spelled(escapes, style))
                .collect::<Vec<_>>()
                .join(gap)
        };
        let mut values: Vec<String> = self.values.iter().map(&mut spell).collect();
        if style.flip() {
            values.reverse();
        }
        values
    }
}

fn set() -> impl Strategy<Value = Set> {
    let number = || any::<u16>().prop_map(Field::Number).boxed();
    let host = || {
        prop::collection::vec("[a-z0-9*_@-]{1,6}", 1..4)
            .prop_map(Field::Host)
            .boxed()
    };
    let bytes = || prop::collection::vec(any::<u8>(), 1..24);
    let digest = || bytes().prop_map(Field::Digest).boxed();
    let text = || bytes().prop_map(Field::Text).boxed();
    // Runs of zeros are what gives an address several spellings.
    let address = any::<(u128, u8)>()
        .prop_map(|(bits, gap)| Field::Address(bits & !(u128::from(u64::MAX) << (gap % 64))))
        .boxed();
    let parameters = (
        any::<u16>(),
        prop::sample::subsequence(vec!["h2", "h3", "dot"], 1..=3),
    )
        .prop_map(|(port, protocols)| Field::Parameters { port, protocols })
        .boxed();
    let layouts = vec![
        ("AAAA", vec![address]),
        ("CNAME", vec![host()]),
        ("NS", vec![host()]),
        ("MX", vec![number(), host()]),
        ("SRV", vec![number(), number(), number(), host()]),
        ("HTTPS", vec![number(), host(), parameters]),
        ("DS", vec![number(), number(), number(), digest()]),
        ("SSHFP", vec![number(), number(), digest()]),
        ("TXT", vec![text()]),
    ];
    select(layouts).prop_flat_map(|(record_type, fields)| {
        prop::collection::vec(fields, 1..4).prop_map(move |values| Set {
            record_type,
            values,
        })
    })
}

fn style() -> impl Strategy<Value = Style> {
    prop::collection::vec(any::<bool>(), 61).prop_map(|choices| Style { choices, next: 0 })
}

fn cloud() -> impl Strategy<Value = (Resource, Escapes)> {
    select(vec![
        (aws_zone(), Escapes::Octal),
        (google_zone(), Escapes::Decimal),
    ])
}

/// Text that is close enough to record data to get past the first steps of parsing.
fn junk() -> impl Strategy<Value = String> {
    let near = concat!(
        r"((1|0|257|65536|99999999999|issue|\.|::1|aB|alpn=|port=|mandatory=|ipv6hint=|ech=|key1=",
        r#"|h2,|AQID|=|"|\\|\\[0-9]{1,3}|;|\(|\$|@|\\#|é) ?){0,8}"#,
    );
    prop_oneof![4 => near, 1 => any::<String>(), 1 => r"[\x00-\x7f]{0,12}"]
}

fn borrowed(values: &[String]) -> Vec<&str> {
    values.iter().map(String::as_str).collect()
}

fn compare((zone, escapes): (Resource, Escapes), sets: [&Set; 2], mut style: Style) -> Compared {
    let [mut expected, actual] = sets.map(|set| set.spelled(escapes, &mut style));
    let record_type = sets[0].record_type;
    if record_type == "TXT" && escapes == Escapes::Octal {
        // A Route 53 state omits the outer quotes.
        expected = expected
            .iter()
            .map(|value| value[1..value.len() - 1].to_owned())
            .collect();
    }
    World::of(&[&zone])
        .declare(&zone.record(OWNER, record_type, &borrowed(&expected)))
        .serve(&zone, OWNER, record_type, &borrowed(&actual))
        .scan()
        .compared()
}

/// Declarations and live objects that between them give most kinds of finding.
fn estate() -> (Vec<(&'static str, Resource)>, Vec<Resource>) {
    let (zone, twin, child) = (
        aws_zone(),
        google_zone(),
        route53_zone("Z2", "sub.example.com"),
    );
    let certificate = acm_certificate(&["example.com", "*.example.com"]);
    let www = zone.record("www.example.com", "CNAME", &["gone.example.com"]);
    let api = zone.host("api.example.com");
    let mut live = vec![zone.clone(), twin.clone(), child.clone(), certificate];
    let mut declared: Vec<_> = live
        .iter()
        .map(|object| ("zones", object.clone()))
        .collect();
    declared.extend([
        ("one", www.clone()),
        (
            "one",
            www.with("records", ["Gone.example.com"]).named("twin"),
        ),
        ("one", api.weighted("blue", 1)),
        ("two", api.weighted("blue", 2)),
        ("two", child.host("a.sub.example.com")),
        ("two", twin.host("b.example.com")),
    ]);
    live.extend([
        www.with("records", ["gone.example.com."]).with("ttl", 1),
        api.weighted("blue", 1),
        api.weighted("green", 1),
        zone.record("example.com", "CAA", &[r#"0 issue ";""#]),
        twin.record("example.com", "CAA", &[r#"0 issue ";""#]),
    ]);
    (declared, live)
}

fn scan(declared: &[(&str, Resource)], live: &[Resource]) -> Outcome {
    let world = live.iter().fold(World::default(), World::create);
    declared
        .iter()
        .fold(world, |world, (state, resource)| {
            world.declare_in(state, resource)
        })
        .scan()
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn any_respelling_gives_no_finding(cloud in cloud(), set in set(), style in style()) {
        let compared = compare(cloud, [&set, &set], style);
        prop_assert!(matches!(compared, Compared::Equal(_)), "{compared:?}");
    }

    #[test]
    fn any_real_edit_gives_exactly_one_finding_however_it_is_spelled(
        cloud in cloud(), set in set(), style in style(), [value, field, at] in any::<[Index; 3]>(),
    ) {
        let mut edited = set.clone();
        field.get_mut(value.get_mut(&mut edited.values).as_mut_slice()).edit(at);
        let values = if cloud.1 == Escapes::Octal { "records" } else { "rrdatas" };
        prop_assert_eq!(compare(cloud, [&set, &edited], style), differs(&[values]));
    }

    #[test]
    fn the_canonical_spelling_of_an_owner_name_is_the_same_name(
        labels in prop::collection::vec(r"([a-cA-C*@é ]|\\[0-3][0-7][0-7]|\\[.\\]){1,6}", 1..4),
    ) {
        let (zone, written) = (aws_zone(), format!("{}.example.com.", labels.join(".")));
        let world = World::of(&[&zone]).create(&zone.host(&written));
        let shown = world.scan().only().name.as_ref().unwrap().to_string();
        prop_assert_eq!(name(&shown).to_string(), shown.clone());
        prop_assert_eq!(world.declare(&zone.host(&shown)).findings(), NOTHING);
    }

    #[test]
    fn arbitrary_text_never_panics_and_always_equals_itself(
        (zone, _) in cloud(),
        record_type in select(vec![
            "A", "AAAA", "CNAME", "NS", "MX", "SRV", "SOA", "NAPTR", "HTTPS", "SVCB", "CAA", "DS",
            "TLSA", "SSHFP", "TXT", "DNSKEY", "IPSECKEY", "LOC",
        ]),
        lead in select(vec!["", "1 ", "1 . ", "1 3 8 ", "10 1 2 192.0.2.1 ", "10 3 2 "]),
        (one, two) in (junk(), junk()),
    ) {
        let (one, two) = (format!("{lead}{one}"), format!("{lead}{two}"));
        // The certificate and the child zone make the checks that read live values read these.
        let outcome = World::of(&[&zone, &acm_certificate(&[OWNER]), &route53_zone("Z2", OWNER)])
            .declare(&zone.record(OWNER, record_type, &[&one, &two]))
            .create(&zone.record(OWNER, record_type, &[&two, &one]))
            .create(&zone.record("example.com", record_type, &[&one]))
            .scan();
        prop_assert_eq!(outcome.lines_of(Kind::Changed), NOTHING);
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn the_order_of_resources_and_of_live_sets_changes_nothing(
        declared in Just(estate().0).prop_shuffle(),
        live in Just(estate().1).prop_shuffle(),
    ) {
        let (in_order, shuffled) = (scan(&estate().0, &estate().1), scan(&declared, &live));
        let kinds: BTreeSet<_> = in_order.all().iter().map(|each| each.kind).collect();
        prop_assert_eq!(kinds.len(), 8, "{:?}", in_order.lines());
        prop_assert_eq!(shuffled.all(), in_order.all());
        prop_assert_eq!(&shuffled.0.equivalences, &in_order.0.equivalences);
    }
}
