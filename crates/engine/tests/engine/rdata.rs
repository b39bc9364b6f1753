//! Record values, compared by what each type's fields mean.

use crate::support::*;

/// Each row is a type, a value in the state and a value as the API spells it.
type Rows<'a> = &'a [(&'a str, &'a str, &'a str)];

fn compare(zone: &Resource, record_type: &str, expected: &[&str], actual: &[&str]) -> Compared {
    World::of(&[zone])
        .declare(&zone.record("x.example.com", record_type, expected))
        .serve(zone, "x.example.com", record_type, actual)
        .scan()
        .compared()
}

#[track_caller]
fn check(zone: &Resource, wanted: Compared, rows: Rows<'_>) {
    for (record_type, expected, actual) in rows {
        let compared = compare(zone, record_type, &[expected], &[actual]);
        assert_eq!(
            compared, wanted,
            "{record_type}: {expected} against {actual}"
        );
    }
}

/// In both clouds, and either way round.
#[track_caller]
fn forgiven(rules: &[&'static str], rows: Rows<'_>) {
    for zone in [aws_zone(), google_zone()] {
        for &(record_type, a, b) in rows {
            check(
                &zone,
                equal(rules),
                &[(record_type, a, b), (record_type, b, a)],
            );
        }
    }
}

#[track_caller]
fn reported(rows: Rows<'_>) {
    check(&aws_zone(), differs(&["records"]), rows);
    check(&google_zone(), differs(&["rrdatas"]), rows);
}

/// Every place in record data that holds a host name.
const HOST_FIELDS: &[(&str, &str)] = &[
    ("CNAME", "HOST"),
    ("NS", "HOST"),
    ("PTR", "HOST"),
    ("DNAME", "HOST"),
    ("MX", "10 HOST"),
    ("SRV", "10 60 5060 HOST"),
    ("SOA", "HOST admin.example.net. 1 2 3 4 5"),
    ("SOA", "ns.example.net. HOST 1 2 3 4 5"),
    ("NAPTR", r#"100 10 "S" "SIP+D2U" "" HOST"#),
    ("HTTPS", "1 HOST alpn=h2"),
    ("SVCB", "0 HOST"),
];

fn in_every_host_field(a: &str, b: &str, check: impl Fn(Rows<'_>)) {
    for (record_type, layout) in HOST_FIELDS {
        check(&[(
            record_type,
            &layout.replace("HOST", a),
            &layout.replace("HOST", b),
        )]);
    }
}

#[test]
fn a_host_may_gain_or_lose_its_final_dot() {
    in_every_host_field("a.example.net", "a.example.net.", |rows| {
        forgiven(&["trailing-dot"], rows);
    });
}

#[test]
fn a_host_may_be_in_any_ascii_case() {
    in_every_host_field("A.Example.NET", "a.example.net", |rows| {
        forgiven(&["name-case"], rows);
    });
    reported(&[("CNAME", "É.example.net", "é.example.net")]);
}

#[test]
fn escapes_in_a_host_are_octal_in_route_53_and_decimal_in_cloud_dns() {
    for (zone, escaped) in [
        (aws_zone(), r"\052.example.net"),
        (google_zone(), r"\042.example.net"),
    ] {
        in_every_host_field("*.example.net", escaped, |rows| {
            check(&zone, equal(&["name-escape"]), rows);
        });
    }
    check(
        &aws_zone(),
        differs(&["records"]),
        &[("CNAME", "*.example.net", r"\042.example.net")],
    );
    check(
        &google_zone(),
        differs(&["rrdatas"]),
        &[("CNAME", "*.example.net", r"\052.example.net")],
    );
}

#[test]
fn another_host_is_a_change() {
    in_every_host_field("a.example.net", "b.example.net", reported);
}

#[test]
fn an_escaped_dot_separates_nothing() {
    let rows = [
        ("CNAME", "a.b.example.net", r"a\056b.example.net"),
        ("CNAME", "a.b.example.net", r"a\.b.example.net"),
        ("CNAME", "a.example.net", r"a.example.net\."),
    ];
    check(&aws_zone(), differs(&["records"]), &rows);
    let rows = [("CNAME", r"a\.b.example.net", r"a\056b.example.net")];
    check(&aws_zone(), equal(&["name-escape"]), &rows);
}

#[test]
fn every_rule_that_a_field_needs_is_listed_and_no_other() {
    let rows = [("CNAME", "*.Example.net", r"\052.example.net.")];
    check(
        &aws_zone(),
        equal(&["name-case", "name-escape", "trailing-dot"]),
        &rows,
    );
    forgiven(
        &["trailing-dot"],
        &[("CNAME", "A.Example.net", "A.Example.net.")],
    );
}

#[test]
fn addresses_are_compared_as_addresses() {
    forgiven(
        &["ip-spelling"],
        &[
            ("AAAA", "2001:db8::1", "2001:0DB8:0:0:0:0:0:1"),
            ("AAAA", "::ffff:192.0.2.1", "::ffff:c000:201"),
        ],
    );
    reported(&[
        ("AAAA", "2001:db8::1:0", "2001:db8:1::0"),
        ("A", "192.0.2.1", "192.0.2.10"),
    ]);
}

#[test]
fn digests_may_be_in_either_case() {
    let pairs = |other: &str, check: &dyn Fn(Rows<'_>)| {
        for (record_type, numbers) in [("DS", "2371 13 2"), ("TLSA", "3 1 1"), ("SSHFP", "4 2")] {
            check(&[(
                record_type,
                &format!("{numbers} ABCDEF01"),
                &format!("{numbers} {other}"),
            )]);
        }
    };
    pairs("abcdef01", &|rows| forgiven(&["hex-case"], rows));
    pairs("abcdef02", &reported);
}

#[test]
fn every_number_in_a_value_counts_in_its_place() {
    reported(&[
        ("MX", "10 a.example.net", "20 a.example.net."),
        (
            "SRV",
            "10 60 5060 a.example.net",
            "60 10 5060 a.example.net",
        ),
        (
            "SRV",
            "10 60 5060 a.example.net",
            "10 60 5061 a.example.net",
        ),
        (
            "SOA",
            "a.example.net b.example.net 1 2 3 4 5",
            "a.example.net b.example.net 1 2 3 4 6",
        ),
        (
            "SOA",
            "a.example.net b.example.net 1 2 3 4 5",
            "b.example.net a.example.net 1 2 3 4 5",
        ),
        ("NAPTR", r#"100 10 "S" "" "" ."#, r#"10 100 "S" "" "" ."#),
        ("HTTPS", "1 . alpn=h2", "2 . alpn=h2"),
        (
            "CAA",
            r#"0 issue "amazon.com""#,
            r#"128 issue "amazon.com""#,
        ),
        ("DS", "2371 13 2 AB", "2371 13 1 AB"),
        ("TLSA", "3 1 1 AB", "3 0 1 AB"),
        ("SSHFP", "4 2 AB", "2 4 AB"),
    ]);
}

#[test]
fn white_space_between_fields_and_the_case_of_a_caa_tag_mean_nothing() {
    forgiven(
        &[],
        &[
            ("MX", "10 a.example.net", "10 \t a.example.net"),
            ("DS", "2371 13 2 ABCDEF01", "2371 13 2 ABCD EF01"),
            ("CAA", r#"0 issue "amazon.com""#, r#"0 ISSUE "amazon.com""#),
        ],
    );
}

#[test]
fn caa_and_naptr_strings_are_exact() {
    forgiven(
        &["txt-quoting"],
        &[("CAA", "0 issue amazon.com", r#"0 issue "amazon.com""#)],
    );
    reported(&[
        ("CAA", r#"0 issue "amazon.com""#, r#"0 issue "Amazon.com""#),
        ("CAA", r#"0 issue "amazon.com""#, r#"0 issue "amazon.com.""#),
        (
            "CAA",
            r#"0 issue "amazon.com""#,
            r#"0 issuewild "amazon.com""#,
        ),
        (
            "CAA",
            r#"0 issue "ca.example; id=1""#,
            r#"0 issue "ca.example; id=2""#,
        ),
        (
            "NAPTR",
            r#"1 1 "S" "SIP+D2U" "" ."#,
            r#"1 1 "s" "SIP+D2U" "" ."#,
        ),
        (
            "NAPTR",
            r#"1 1 "S" "SIP+D2U" "" ."#,
            r#"1 1 "SSIP" "+D2U" "" ."#,
        ),
        (
            "NAPTR",
            r#"1 1 "U" "" "!a!b!" ."#,
            r#"1 1 "U" "" "!a!B!" ."#,
        ),
    ]);
}

#[test]
fn service_parameters_may_be_reordered_or_quoted() {
    forgiven(
        &["svc-params"],
        &[
            (
                "HTTPS",
                "1 . alpn=h2,h3 port=443",
                "1 . port=443 alpn=h2,h3",
            ),
            ("HTTPS", "1 . alpn=h2,h3", r#"1 . alpn="h2,h3""#),
            (
                "SVCB",
                "1 . port=53 key667=hello",
                r#"1 . key667="hello" port="53""#,
            ),
            ("SVCB", "1 . future=1 port=53", "1 . port=53 future=1"),
        ],
    );
}

#[test]
fn a_service_parameter_or_member_that_is_added_altered_or_moved_is_a_change() {
    reported(&[
        ("HTTPS", "1 . alpn=h2", "1 . alpn=h2 port=443"),
        ("HTTPS", "1 . alpn=h2 no-default-alpn", "1 . alpn=h2"),
        ("HTTPS", "1 . port=443", "1 . port=8443"),
        ("HTTPS", "1 . alpn=h2", "1 . alpn=h2,h3"),
        ("HTTPS", "1 . alpn=h2,h3", "1 . alpn=h3,h2"),
        (
            "HTTPS",
            "1 . ipv4hint=192.0.2.1,192.0.2.2",
            "1 . ipv4hint=192.0.2.2,192.0.2.1",
        ),
        (
            "HTTPS",
            "1 . mandatory=alpn,port alpn=h2 port=1",
            "1 . mandatory=port,alpn alpn=h2 port=1",
        ),
        ("SVCB", "1 . key667=a;b", "1 . key667=a;c"),
        ("SVCB", "1 . alpn=h2", "1 a.example.net alpn=h2"),
    ]);
}

#[test]
fn a_route_53_state_omits_the_outer_quotes_of_text() {
    let rows = [
        ("TXT", "v=spf1 -all", r#""v=spf1 -all""#),
        ("SPF", "a b", r#""a b""#),
    ];
    check(&aws_zone(), equal(&[]), &rows);
    check(
        &aws_zone(),
        differs(&["records"]),
        &[("TXT", r#"\"a\""#, r#""a""#)],
    );
}

#[test]
fn text_may_be_cut_anywhere() {
    let rows = [
        ("TXT", r#"abc""def"#, r#""abcdef""#),
        ("TXT", r#"abc" "def"#, r#""a" "bcdef""#),
        ("SPF", "v=spf1 -all", r#""v=spf1 " "-all""#),
    ];
    check(&aws_zone(), equal(&["txt-chunks"]), &rows);
    check(
        &aws_zone(),
        equal(&[]),
        &[("TXT", r#"abc""def"#, r#""abc" "def""#)],
    );
    check(
        &google_zone(),
        equal(&["txt-chunks"]),
        &[("TXT", r#""ab" "cd""#, r#""a" "bcd""#)],
    );
}

#[test]
fn a_space_lost_at_a_cut_is_a_change() {
    check(
        &aws_zone(),
        differs(&["records"]),
        &[("TXT", "v=spf1 -all", r#""v=spf1" "-all""#)],
    );
}

#[test]
fn the_strings_of_one_value_are_not_separate_values() {
    let compared = compare(
        &aws_zone(),
        "TXT",
        &[r#"abc""def"#],
        &[r#""abc""#, r#""def""#],
    );
    assert_eq!(compared, differs(&["records"]));
}

#[test]
fn bare_words_in_cloud_dns_are_separate_strings() {
    let zone = google_zone();
    check(
        &zone,
        equal(&["txt-quoting"]),
        &[("TXT", "v=spf1 -all", r#""v=spf1" "-all""#)],
    );
    check(
        &zone,
        equal(&["txt-chunks", "txt-quoting"]),
        &[("TXT", "a b", r#""ab""#)],
    );
    check(
        &zone,
        differs(&["rrdatas"]),
        &[("TXT", "v=spf1 -all", r#""v=spf1 -all""#)],
    );
}

#[test]
fn quotes_and_escapes_that_stand_for_the_same_bytes_are_forgiven() {
    let rows = [
        ("TXT", "a;b", r#""a\;b""#),
        ("TXT", "a@b", r#""a\100b""#),
        ("TXT", "é", r#""\303\251""#),
        ("TXT", r#"a\"b"#, r#""a\042b""#),
    ];
    check(&aws_zone(), equal(&["txt-quoting"]), &rows);
    let rows = [
        ("TXT", "token", r#""token""#),
        ("TXT", r#""a@b""#, r#""a\064b""#),
    ];
    check(&google_zone(), equal(&["txt-quoting"]), &rows);
}

#[test]
fn any_other_byte_of_text_is_a_change() {
    let rows = [
        ("TXT", "a.example.net", r#""a.example.net.""#),
        ("TXT", "Token", r#""token""#),
        ("TXT", "a b", r#""a  b""#),
        ("TXT", "a;b", r#""a;c""#),
        ("TXT", "a@b", r#""a\064b""#),
        ("TXT", r"a\\b", r#""ab""#),
    ];
    check(&aws_zone(), differs(&["records"]), &rows);
}

#[test]
fn values_are_a_set_of_wholes() {
    let (expected, zone) = (["10 a.example.net", "20 b.example.net"], aws_zone());
    for (actual, wanted) in [
        (&["20 b.example.net", "10 a.example.net"][..], equal(&[])),
        (
            &["20 B.example.net", "10 a.example.net"],
            equal(&["name-case"]),
        ),
        (
            &["10 b.example.net", "20 a.example.net"],
            differs(&["records"]),
        ),
        (&["10 a.example.net"], differs(&["records"])),
        (
            &["10 a.example.net", "20 b.example.net", "30 c.example.net"],
            differs(&["records"]),
        ),
    ] {
        assert_eq!(
            compare(&zone, "MX", &expected, actual),
            wanted,
            "{actual:?}"
        );
    }
}

#[test]
fn a_value_that_does_not_parse_or_is_of_an_unknown_type_is_exact_text() {
    for (record_type, value, respelled) in [
        ("A", "not-an-address", "NOT-an-address"),
        ("MX", "a.example.net", "a.example.net."),
        ("MX", "ten a.example.net", "ten A.example.net"),
        ("MX", "10 a.example.net extra", "10 a.example.net. extra"),
        (
            "SOA",
            "{'Value': 'a.example.net'}",
            "{'value': 'a.example.net'}",
        ),
        ("CNAME", r"a\999.example.net", r"A\999.example.net"),
        ("CAA", r#"0 issue "open"#, r#"0 ISSUE "open"#),
        ("DS", "1 2 3 XYZ", "1 2 3 xyz"),
        ("LOC", "52 22 23.000 N", "52 22  23.000 N"),
    ] {
        // A second value in another order keeps the two sides from being equal as they stand.
        let compared = compare(&aws_zone(), record_type, &[value, "?"], &["?", value]);
        assert_eq!(compared, equal(&[]), "{value}");
        reported(&[(record_type, value, respelled)]);
    }
}

#[test]
fn keys_are_compared_by_their_bytes() {
    let zone = google_zone();
    let rows = [
        ("DNSKEY", "257 3 13 AQIDBAUG", "257 3 13 AQID BAUG"),
        (
            "IPSECKEY",
            "10 1 2 192.0.2.1 AQIDBAUG",
            "10 1 2 192.0.2.1 AQID BAUG",
        ),
    ];
    check(&zone, equal(&[]), &rows);
    let rows = [
        ("DNSKEY", "257 3 13 AQIDBAUG", "257 3 13 aQIDBAUG"),
        ("DNSKEY", "257 3 13 AQID ;a", "257 3 13 AQID ;b"),
        (
            "IPSECKEY",
            "10 1 2 192.0.2.1 AQIDBAUG",
            "10 1 2 192.0.2.2 AQIDBAUG",
        ),
    ];
    check(&zone, differs(&["rrdatas"]), &rows);
}

#[test]
fn a_cloud_dns_alias_record_holds_a_host() {
    let zone = google_zone();
    check(
        &zone,
        equal(&["name-case"]),
        &[("ALIAS", "A.example.net.", "a.example.net.")],
    );
    check(
        &zone,
        differs(&["rrdatas"]),
        &[("ALIAS", "a.example.net.", "b.example.net.")],
    );
}

#[test]
fn numbers_and_strings_too_large_for_the_wire_neither_wrap_nor_panic() {
    let (long, huge) = ("a".repeat(300), "a".repeat(70_000));
    let ending = |start: &str, filler: &str| ["b", "c"].map(|end| format!("{start}{filler}{end}"));
    for (record_type, [expected, actual]) in [
        (
            "DNSKEY",
            ["0 3 13 AQID", "65536 3 13 AQID"].map(String::from),
        ),
        (
            "DNSKEY",
            ["257 0 13 AQID", "257 256 13 AQID"].map(String::from),
        ),
        (
            "IPSECKEY",
            ["1 0 2 . AQID", "257 0 2 . AQID"].map(String::from),
        ),
        ("HTTPS", ["1 . port=0", "1 . port=65536"].map(String::from)),
        (
            "HTTPS",
            ["1 . port=1", "1 . port=1 port=2"].map(String::from),
        ),
        ("HTTPS", ["1 . key7=a", "1 . key65543=a"].map(String::from)),
        ("HTTPS", ending("1 . alpn=", &long)),
        ("HTTPS", ending("1 . key667=", &huge)),
        ("IPSECKEY", ending("10 3 0 ", &long)),
        ("DNSKEY", ending("257 3 13 aaa", &huge.repeat(2))),
    ] {
        let compared = compare(&google_zone(), record_type, &[&expected], &[&actual]);
        assert_eq!(
            compared,
            differs(&["rrdatas"]),
            "{record_type} {actual:.40}"
        );
    }
}
