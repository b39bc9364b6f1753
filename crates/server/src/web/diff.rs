//! Expected beside actual, with the difference marked within each value.

use std::collections::BTreeSet;

use serde_json::Value;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use zonedrift_engine::display::rows::{Row, rows};
use zonedrift_model::{FieldDiff, Finding, Kind, printable};

use crate::service::history::Change as RecordChange;

/// Longer words, such as keys, are compared by the character.
const MAX_WORD_LENGTH: usize = 32;
/// The comparison is quadratic at worst.
const MAX_TOKENS: usize = 1000;
/// The longest value that the list of findings shows inline.
const MAX_INLINE_LENGTH: usize = 80;

#[derive(Debug, PartialEq)]
pub struct Piece {
    pub text: String,
    pub differs: bool,
}

/// One row of a diff. A side without a value has no pieces.
#[derive(Default)]
pub struct Line {
    pub expected: Vec<Piece>,
    pub actual: Vec<Piece>,
    pub is_same: bool,
}

pub struct Field {
    pub name: String,
    pub lines: Vec<Line>,
}

pub struct Change<'a> {
    pub field: &'a str,
    pub line: Line,
    pub others: usize,
}

pub fn fields(diffs: &[FieldDiff]) -> Vec<Field> {
    let field = |diff: &FieldDiff| Field {
        name: diff.field.clone(),
        lines: rows(diff).iter().map(line).collect(),
    };
    diffs.iter().map(field).collect()
}

/// The first changed value of a finding, for lists, since the finding's message only names the
/// fields.
pub fn first_change(finding: &Finding) -> Option<Change<'_>> {
    let diffs = finding
        .fields
        .iter()
        .filter(|_| finding.kind == Kind::Changed);
    let all = diffs.flat_map(|diff| rows(diff).into_iter().map(|row| (&diff.field, row)));
    let mut changes = all.filter(|(_, row)| !row.is_same());
    let (field, row) = changes.next()?;
    let fits = [&row.expected, &row.actual]
        .into_iter()
        .flatten()
        .all(|side| side.len() <= MAX_INLINE_LENGTH);
    fits.then(|| Change {
        field,
        line: line(&row),
        others: changes.count(),
    })
}

/// Compares two equivalent values as whole strings, since aligning their items would hide a change
/// of order.
pub fn respelling(expected: &Value, actual: &Value) -> Line {
    let text = |value: &Value| {
        let text = value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned);
        Some(printable(&text))
    };
    mark(&Row {
        expected: text(expected),
        actual: text(actual),
    })
}

/// Does not highlight a trailing dot when the value has another difference.
fn line(row: &Row) -> Line {
    let mut line = mark(row);
    for side in [&mut line.expected, &mut line.actual] {
        if let [before @ .., last] = &mut side[..] {
            last.differs &= last.text != "." || before.iter().all(|piece| !piece.differs);
        }
    }
    line
}

fn mark(row: &Row) -> Line {
    let [old, new] = [&row.expected, &row.actual].map(|side| tokens(side.as_deref().unwrap_or("")));
    let mut line = Line {
        is_same: row.is_same(),
        ..Line::default()
    };
    let is_small_enough = old.len() + new.len() <= 2 * MAX_TOKENS;
    let steps = if is_small_enough {
        capture_diff_slices(Algorithm::Myers, &old, &new)
    } else {
        Vec::new()
    };
    let kept = steps.iter().filter(|step| step.tag() == DiffTag::Equal);
    // If the values have little in common, highlight them whole instead of around coincidental
    // matches.
    if 3 * kept.map(|step| step.old_range().len()).sum::<usize>() < old.len().min(new.len()).max(1)
    {
        push(&mut line.expected, &old, !line.is_same);
        push(&mut line.actual, &new, !line.is_same);
        return line;
    }
    for (tag, in_old, in_new) in steps.iter().map(|step| step.as_tag_tuple()) {
        push(&mut line.expected, &old[in_old], tag != DiffTag::Equal);
        push(&mut line.actual, &new[in_new], tag != DiffTag::Equal);
    }
    line
}

fn push(side: &mut Vec<Piece>, tokens: &[&str], differs: bool) {
    if !tokens.is_empty() {
        side.push(Piece {
            text: tokens.concat(),
            differs,
        });
    }
}

/// Words, and each other character on its own.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let word = text
            .find(|each: char| !each.is_alphanumeric())
            .unwrap_or(text.len());
        let (token, rest) = text.split_at(word.max(first.len_utf8()));
        if token.len() > MAX_WORD_LENGTH {
            tokens.extend(token.split_inclusive(|_| true));
        } else {
            tokens.push(token);
        }
        text = rest;
    }
    tokens
}

/// The fields that differ between two versions of a record, the earlier one as `expected`.
pub fn of_change(change: &RecordChange) -> Vec<Field> {
    let sides = [&change.before, &change.after];
    let names = BTreeSet::from_iter(sides.into_iter().flatten().flat_map(|side| side.keys()));
    let diffs = names.into_iter().map(|field| {
        let [expected, actual] = sides.map(|side| {
            side.as_ref()
                .and_then(|side| side.get(field))
                .cloned()
                .unwrap_or_default()
        });
        FieldDiff {
            field: field.clone(),
            expected,
            actual,
        }
    });
    let (same, differing): (Vec<_>, Vec<_>) = diffs.partition(|diff| diff.expected == diff.actual);
    // Concealed values look the same on both sides.
    fields(if differing.is_empty() {
        &same
    } else {
        &differing
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_differs_is_marked() {
        let key = "k".repeat(40);
        for (expected, actual, wanted) in [
            (
                "192.0.2.25",
                "192.0.2.26",
                "192.0.2.[25] 192.0.2.[26]".to_owned(),
            ),
            (
                "lb.example",
                "lb.example.",
                "lb.example lb.example[.]".into(),
            ),
            ("a.example", "b.example.", "[a].example [b].example.".into()),
            ("300", "60", "[300] [60]".into()),
            ("é-ü", "", "[é-ü] ".into()),
            ("same", "same", "same same".into()),
            (
                &format!("{key}a"),
                &format!("{key}b"),
                format!("{key}[a] {key}[b]"),
            ),
        ] {
            let line = line(&Row {
                expected: Some(expected.into()),
                actual: Some(actual.into()),
            });
            let marked = [line.expected, line.actual].map(|side| {
                String::from_iter(side.into_iter().map(|piece| {
                    if piece.differs {
                        format!("[{}]", piece.text)
                    } else {
                        piece.text
                    }
                }))
            });
            assert_eq!(marked.join(" "), wanted);
        }
    }
}
