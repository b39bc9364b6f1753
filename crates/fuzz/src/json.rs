//! Checks the streaming JSON reader against serde_json.

use std::io::{self, Read};

use serde_json::Value;
use zonedrift_model::Declared;
use zonedrift_terraform::read_state;

const SKIPPED: [&str; 2] = [
    r#"{"version":4,"lineage":"a","resources":[],"outputs":"#,
    "}",
];
const KEPT: [&str; 2] = [
    r#"{"version":4,"lineage":"a","resources":[{"mode":"managed","type":"aws_route53_record","name":"a",
        "instances":[{"attributes":{"zone_id":"Z","name":"a","fqdn":"a","type":"MX","records":"#,
    "}}]}]}",
];

/// Returns a few bytes per read, so that tokens are split across reads.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let most = (1 + self.0.len() % 5).min(buffer.len());
        self.0.read(&mut buffer[..most])
    }
}

pub fn check(value: &[u8]) {
    let [skipped, kept] =
        [SKIPPED, KEPT].map(|[start, end]| [start.as_bytes(), value, end.as_bytes()].concat());
    for document in [&skipped, &kept] {
        let state = read_state(&document[..]).ok();
        assert_eq!(
            read_state(Trickle(document)).ok(),
            state,
            "the size of the reads matters"
        );
        assert!(
            state.is_none() || !is_certainly_invalid(document),
            "invalid JSON is accepted"
        );
    }
    let Ok(parsed) = serde_json::from_slice::<Value>(value) else {
        return;
    };
    assert!(read_state(&skipped[..]).is_ok(), "valid JSON is refused");
    assert!(
        read_state(&skipped[..skipped.len() - 1]).is_err(),
        "a state that is cut off is accepted"
    );

    let Ok(mut strings) = serde_json::from_value::<Vec<String>>(parsed) else {
        return;
    };
    let Ok(state) = read_state(&kept[..]) else {
        return assert!(
            strings.concat().contains('\0'),
            "a list of strings is refused"
        );
    };
    let Declared::Record { set, .. } = &state.resources[0].declared else {
        panic!("no record")
    };
    let mut values = Vec::from_iter(set.data.values.iter().map(ToString::to_string));
    for list in [&mut strings, &mut values] {
        list.sort();
        list.dedup();
    }
    assert_eq!(values, strings);
}

/// The reader does not validate numbers, `\u` escapes or the encoding in values that it skips, so
/// those cases are excluded.
fn is_certainly_invalid(document: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(document) else {
        return false;
    };
    let has_number = text
        .replacen(":4,", "", 1)
        .replace("route53", "")
        .contains(|c: char| c.is_ascii_digit() || c == '-');
    let error = serde_json::from_str::<Value>(text).err();
    !has_number
        && !text.contains("\\u")
        && error.is_some_and(|error| !error.to_string().contains("recursion"))
}
