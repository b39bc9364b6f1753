//! Equivalence rules, and the parsed values that they rewrite.
//!
//! The engine has the rules that every provider needs, and a provider's dialect adds its own.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::{Escapes, Provider};

/// Rewrites a spelling into its canonical form.
///
/// The three texts are Markdown, from which `zonedrift rules` and the manual are generated.
#[derive(Debug)]
pub struct Rule {
    pub id: &'static str,
    pub role: Role,
    pub phase: Phase,
    pub forgives: &'static str,
    /// The near misses: a rule that is too generous hides real drift.
    pub reports: &'static str,
    pub why: &'static str,
    /// Called for every node of a value, children first.
    pub rewrite: fn(&mut Term, &Context<'_>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// What it forgives is listed in reports.
    Listed,
    /// It applies to nearly everything, so listing it would be noise.
    Silent,
    /// Silent, and part of how values are read, so it cannot be switched off.
    Fixed,
}

/// Rules are applied in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Adds or removes what is only implied.
    Defaults,
    /// Gives host names their canonical spelling.
    Names,
    Values,
    /// Sorts lists, once their items are canonical.
    Order,
}

/// Where a term stands.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    pub provider: Provider,
    /// The top-level attribute.
    pub field: &'a str,
    /// Empty outside a record set.
    pub record_type: &'a str,
    /// All the resource's attributes, on the same side of the comparison.
    pub attributes: &'a Map<String, Value>,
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

/// A value, parsed far enough that each rule can see the pieces that concern it. Leaves keep their
/// spelling until a rule rewrites it.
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
    /// The fields of one value, whose order is their meaning.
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
            Self::Block(members) => members.values_mut().for_each(|term| term.visit(visitor)),
            _ => {}
        }
        visitor(self);
    }

    /// The member to show in place of two whole blocks that differ in nothing else.
    pub fn only_differing_member(&self, other: &Self) -> Option<&str> {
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
