//! Equivalence rules, and the parsed values that they rewrite.
//!
//! The engine has the rules that every provider needs, and a provider's dialect adds its own.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::{Escapes, Provider};

/// An equivalence rule, which rewrites a value into its canonical form.
///
/// The three texts are Markdown, from which `zonedrift rules` and the manual are generated.
#[derive(Debug)]
pub struct Rule {
    pub id: &'static str,
    pub role: Role,
    pub phase: Phase,
    /// The differences that the rule treats as cosmetic.
    pub forgives: &'static str,
    /// Similar differences that are still reported as drift.
    pub reports: &'static str,
    /// Why it is safe to ignore the difference.
    pub why: &'static str,
    /// Called for every node of a value, children first.
    pub rewrite: fn(&mut Term, &Context<'_>),
}

/// Whether a rule appears in reports, and whether it can be disabled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The differences that it accepts are listed in reports.
    Listed,
    /// It applies to nearly everything, so listing it would be noise.
    Silent,
    /// Not listed, and cannot be disabled because parsing depends on it.
    Fixed,
}

/// Rules are applied in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Adds or removes implicit default values.
    Defaults,
    /// Gives host names their canonical spelling.
    Names,
    Values,
    /// Sorts lists, once their items are canonical.
    Order,
}

/// The field and the resource that a term belongs to.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    pub provider: Provider,
    /// The top-level attribute.
    pub field: &'a str,
    /// Empty outside a record set.
    pub record_type: &'a str,
    /// All the resource's attributes, on the same side of the comparison.
    pub attributes: &'a Map<String, Value>,
    /// Those of the two sides, for the rules that depend on both.
    pub expected: &'a Map<String, Value>,
    pub actual: &'a Map<String, Value>,
}

impl Context<'_> {
    pub fn escapes(&self) -> Escapes {
        self.provider.escapes()
    }

    /// Another attribute of the resource. Empty if it is unset, or is not a string.
    pub fn attribute(&self, name: &str) -> &str {
        self.attributes
            .get(name)
            .and_then(Value::as_str)
            .unwrap_or_default()
    }
}

/// A value parsed into the pieces that rules operate on. Leaves keep their original text until a
/// rule rewrites them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Term {
    Unset,
    /// Compared exactly.
    Text(String),
    Host(String),
    Address(String),
    Hex(String),
    Link(String),
    /// One string of a TXT, CAA or NAPTR value, without its quotes.
    String {
        quoted: bool,
        text: String,
    },
    /// The strings of one TXT value.
    Chunks(Vec<Term>),
    /// The parameters of an HTTPS or SVCB value.
    Parameters(Vec<String>),
    /// Record data as it is sent in a DNS answer.
    Wire(Vec<u8>),
    /// The fields of one record value. Their order is significant.
    Fields(Vec<Term>),
    List(Vec<Term>),
    Tags(BTreeMap<String, String>),
    Block(BTreeMap<String, Term>),
}

impl Term {
    pub fn is_text(&self, text: &str) -> bool {
        matches!(self, Self::Text(own) if own == text)
    }

    /// Calls `visitor` on every node, children first.
    pub fn visit(&mut self, visitor: &mut impl FnMut(&mut Self)) {
        match self {
            Self::Chunks(terms) | Self::Fields(terms) | Self::List(terms) => {
                terms.iter_mut().for_each(|term| term.visit(visitor));
            }
            Self::Block(fields) => fields.values_mut().for_each(|term| term.visit(visitor)),
            _ => {}
        }
        visitor(self);
    }

    /// If two blocks differ in exactly one field, its name, so that a report can show only that
    /// field.
    pub fn only_differing_field(&self, other: &Self) -> Option<&str> {
        let (Self::Block(ours), Self::Block(theirs)) = (self, other) else {
            return None;
        };
        let mut differing = ours
            .iter()
            .filter(|(name, term)| theirs.get(*name) != Some(term));
        match (differing.next(), differing.next()) {
            (Some((name, _)), None) => Some(name),
            _ => None,
        }
    }
}
