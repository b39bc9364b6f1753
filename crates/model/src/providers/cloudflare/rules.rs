//! The equivalence rules for Cloudflare.

use super::record::repeats_name;
use crate::rule::{Context, Phase, Role, Rule, Term};

pub const ALL: &[Rule] = &[
    Rule {
        id: "data-members",
        role: Role::Fixed,
        phase: Phase::Defaults,
        forgives: "In a Cloudflare record's `data`, 0 for an unset member, and the `service`, `proto` and `name` of an SRV record.",
        reports: "Any other member.",
        why: "Each version of the provider fills the unused members differently, and those three only repeat the record's name.",
        rewrite: data_members,
    },
    Rule {
        id: "proxied-ttl",
        role: Role::Listed,
        phase: Phase::Values,
        forgives: "Any TTL of a Cloudflare record, while the live record is proxied.",
        reports: "1, which means automatic, against another TTL on a record that is not proxied.",
        why: "The proxy forces the automatic TTL.",
        rewrite: proxied_ttl,
    },
    Rule {
        id: "tag-name-case",
        role: Role::Silent,
        phase: Phase::Values,
        forgives: "Any case before the `:` of a Cloudflare record's tag.",
        reports: "Case after the `:`, and in a comment.",
        why: "Cloudflare ignores case in the names of tags.",
        rewrite: tag_name_case,
    },
];

pub fn remove_default(term: &mut Term, context: &Context<'_>) {
    if context.field == "priority" && !matches!(context.record_type, "MX" | "URI") {
        *term = Term::Unset;
    }
}

fn data_members(term: &mut Term, context: &Context<'_>) {
    if let ("data", Term::Block(members)) = (context.field, term) {
        members.retain(|name, member| {
            !member.is_text("0") && !repeats_name(context.record_type, name)
        });
    }
}

fn proxied_ttl(term: &mut Term, context: &Context<'_>) {
    if context.field == "ttl"
        && context
            .actual
            .get("proxied")
            .is_some_and(|proxied| proxied == true)
    {
        *term = Term::Unset;
    }
}

fn tag_name_case(term: &mut Term, context: &Context<'_>) {
    if let ("tags", Term::Text(tag)) = (context.field, term) {
        let name_length = tag.find(':').unwrap_or(tag.len());
        tag[..name_length].make_ascii_lowercase();
    }
}
