use std::io::ErrorKind;
use std::net::Ipv4Addr;
use std::time::Duration;

use hickory_proto::op::{Message, Query};
use hickory_proto::rr::{Name, Record};
use tokio::net::UdpSocket;
use zonedrift_fakecloud::{DnsFault, FakeDns};

const RECORDS: &[&str] = &[
    "example.com. 60 IN SOA ns.example.net. admin.example.com. 1 7200 900 86400 60",
    "lame.example.com. 60 IN NS ns.example.net.",
    "www.example.com.  60  IN  CNAME  lb.eu.example.net.",
    "_token.example.com. 60 IN CNAME _gone.example.net.",
    "loop.example.com. 60 IN CNAME loop.example.com.",
    r#"*.apps.example.com. 60 IN TXT "two  words""#,
    "lb.eu.example.net. 60 IN A 192.0.2.1",
    "lb.eu.example.net. 60 IN AAAA 2001:db8::1",
];

/// Asks `NAME TYPE`, and sums up the response as `code [answers] [authorities]`, then `aa` if set.
async fn ask(dns: &FakeDns, question: &str, recurse: bool) -> String {
    let (name, record_type) = question.split_once(' ').unwrap();
    let mut request = Message::query();
    request.metadata.recursion_desired = recurse;
    request.add_query(Query::query(
        Name::from_ascii(name).unwrap(),
        record_type.parse().unwrap(),
    ));

    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
    socket
        .send_to(&request.to_vec().unwrap(), dns.address())
        .await
        .unwrap();
    let mut buffer = [0; 4096];
    let length = socket.recv(&mut buffer).await.unwrap();
    let Message {
        metadata,
        queries,
        answers,
        authorities,
        ..
    } = Message::from_vec(&buffer[..length]).unwrap();
    assert_eq!(
        (metadata.id, queries),
        (request.metadata.id, request.queries)
    );

    let authorities: Vec<_> = authorities.iter().map(Record::record_type).collect();
    let answers: Vec<_> = answers
        .iter()
        .map(|record| record.data.to_string())
        .collect();
    let flag = if metadata.authoritative { " aa" } else { "" };
    format!(
        "{:?} [{}] {authorities:?}{flag}",
        metadata.response_code,
        answers.join(", ")
    )
}

#[tokio::test]
async fn with_recursion_it_is_a_resolver() {
    let dns = FakeDns::start(RECORDS).await.unwrap();
    for (question, expected) in [
        (
            "WWW.example.com. A",
            "NoError [lb.eu.example.net., 192.0.2.1] []",
        ),
        ("www.example.com. CNAME", "NoError [lb.eu.example.net.] []"),
        ("www.example.com. TXT", "NoError [lb.eu.example.net.] []"),
        ("_token.example.com. A", "NXDomain [_gone.example.net.] []"),
        ("loop.example.com. A", "ServFail [] []"),
        ("lame.example.com. NS", "NoError [ns.example.net.] []"),
        ("lame.example.com. A", "NoError [] [SOA]"),
        ("eu.example.net. A", "NoError [] []"),
        ("absent.example.com. A", "NXDomain [] [SOA]"),
        ("a.b.apps.example.com. TXT", "NoError [two  words] []"),
        ("example.org. A", "NXDomain [] []"),
    ] {
        assert_eq!(ask(&dns, question, true).await, expected, "{question}");
    }
    assert_eq!(dns.queries(), 11);
}

#[tokio::test]
async fn without_recursion_it_is_both_sides_of_a_delegation() {
    let dns = FakeDns::start(RECORDS).await.unwrap();
    let soa = "NoError [ns.example.net. admin.example.com. 1 7200 900 86400 60] [] aa";
    for (question, expected) in [
        ("lame.example.com. NS", "NoError [] [NS]"),
        ("absent.example.com. NS", "NXDomain [] [SOA]"),
        ("example.com. SOA", soa),
        ("lame.example.com. SOA", "Refused [] []"),
        ("lb.eu.example.net. AAAA", "NoError [2001:db8::1] []"),
    ] {
        assert_eq!(ask(&dns, question, false).await, expected, "{question}");
    }
}

#[tokio::test]
async fn a_fault_covers_whole_labels_and_follows_cnames() {
    let dns = FakeDns::start(RECORDS).await.unwrap();
    dns.fail("Example.NET", DnsFault::ServFail);
    assert_eq!(
        ask(&dns, "www.example.com. A", true).await,
        "ServFail [] []"
    );
    assert_eq!(
        ask(&dns, "counterexample.net. A", true).await,
        "NXDomain [] []"
    );

    dns.fail("eu.example.net.", DnsFault::Refused);
    assert_eq!(ask(&dns, "eu.example.net. A", true).await, "Refused [] []");

    dns.fail(".", DnsFault::Silent);
    let unanswered = ask(&dns, "example.com. SOA", false);
    assert!(
        tokio::time::timeout(Duration::from_millis(200), unanswered)
            .await
            .is_err()
    );
}

#[tokio::test]
async fn a_malformed_record_is_rejected() {
    for line in [
        "a. IN A 192.0.2.1",
        "a 60 IN A 192.0.2.1",
        "a. 60 IN A nowhere",
    ] {
        let error = FakeDns::start(&[line]).await.err().unwrap();
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
        assert!(error.to_string().contains(line), "{error}");
    }
}
