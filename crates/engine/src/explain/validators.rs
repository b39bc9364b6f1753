//! Whether a plan has a validation record for each name of a new certificate.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;
use zonedrift_model::dialect::RecordValidation;
use zonedrift_model::plan::{ForeignValidation, PlannedResource, ResourceKind};
use zonedrift_model::{Address, DnsName, listed};

use super::layout::{Layout, name_in};
use super::{Diagnostic, Remedy, code, errors, exclusive};

/// The names of a new certificate for which the plan has no record.
pub fn missing_validations(layout: &Layout<'_>) -> Vec<Diagnostic> {
    RecordValidation::all()
        .flat_map(|(_, validation)| missing_for(layout, validation))
        .collect()
}

fn missing_for(layout: &Layout<'_>, validation: &'static RecordValidation) -> Vec<Diagnostic> {
    let plan = layout.plan;
    let is_new = |each: &&PlannedResource| {
        each.resource_type == validation.certificate_type
            && each.does("create")
            && each.after(validation.method_field) == "DNS"
    };
    // A partial plan lacks records for another reason.
    let mut new = plan
        .resources
        .iter()
        .filter(is_new)
        .filter(|_| !plan.errored)
        .peekable();
    if new.peek().is_none() {
        return Vec::new();
    }
    let records = Validators::new(layout, validation);
    if records.has_unknown_list {
        return Vec::new();
    }
    let service = validation.service;
    let warn = |certificate: &PlannedResource| {
        // The names of the certificate that it replaces keep their records, wherever those are.
        let old = bare_names(certificate, validation, |argument| {
            certificate.before(argument)
        });
        let mut bare = bare_names(certificate, validation, |argument| {
            certificate.after(argument)
        });
        bare.retain(|name| !old.contains(name) && !records.has_one_for(name));
        let block = Address::parse(&certificate.address).block();
        let unnamed: usize = [Some(block.clone()), None]
            .iter()
            .filter_map(|key| records.unnamed.get(key))
            .sum();
        let names = if validation
            .name_fields
            .iter()
            .any(|name| certificate.is_sensitive(name))
        {
            format!("{} of its names", bare.len())
        } else {
            listed(bare.iter().map(|name| code(name.as_str())))
        };
        let records = if unnamed == 0 {
            "none".to_owned()
        } else {
            format!("only {unnamed}")
        };
        (bare.len() > unnamed).then(|| Diagnostic {
            id: "validation-record-missing",
            plan: layout.number,
            address: Some(certificate.address.clone()),
            title: "A new certificate has a name with no validation record",
            remedy: Remedy {
                text: format!(
                    "{service} needs a record for {names}, and the plan has {records}. Unless another state or DNS host \
                     has them, the certificate is never issued. Make one record for each name."
                ),
                edit: Some(errors::record_for_each_name(validation, Some(&block))),
            },
        })
    };
    new.filter_map(warn).collect()
}

/// A name and its wildcard share one record.
fn bare_names<'a>(
    certificate: &PlannedResource,
    validation: &RecordValidation,
    argument: impl Fn(&str) -> &'a Value,
) -> BTreeSet<DnsName> {
    let [primary, others] = validation.name_fields;
    let alternatives = argument(others).as_array().into_iter().flatten();
    let names = alternatives.chain([argument(primary)]);
    names
        .filter_map(|name| Some(name_in(certificate, name)?.without_wildcard()))
        .collect()
}

/// The records that will exist after the plan, and that may validate something.
struct Validators {
    validation: &'static RecordValidation,
    /// The domains that one is known to be for.
    named: HashSet<DnsName>,
    /// The same at other DNS hosts, where the zone's name may be left off.
    foreign: Vec<String>,
    /// How many could be for any domain of the certificate that they refer to, or of any at all.
    unnamed: HashMap<Option<String>, usize>,
    /// An exclusive list whose records are not known yet could hold any number of them.
    has_unknown_list: bool,
}

impl Validators {
    fn new(layout: &Layout<'_>, validation: &'static RecordValidation) -> Self {
        let mut validators = Self {
            validation,
            named: HashSet::new(),
            foreign: Vec::new(),
            unnamed: HashMap::new(),
            has_unknown_list: false,
        };
        for record in layout
            .plan
            .resources
            .iter()
            .filter(|each| each.actions != ["delete"])
        {
            let is_nameless = record.is(ResourceKind::Record)
                && record.is_unknown("name")
                && (record.is_unknown("type") || record.after("type") == "CNAME");
            if let Some(ForeignValidation::Domain(domain)) = &record.foreign_validation {
                validators.foreign.push(domain.clone());
            } else if is_nameless || record.foreign_validation.is_some() {
                validators.add_nameless(layout, record);
            } else if record.is(ResourceKind::ExclusiveList) {
                let list = record
                    .dialect()
                    .and_then(|dialect| dialect.exclusive_list_field());
                validators.has_unknown_list |= list.is_some_and(|field| record.is_unknown(field));
                for (name, target) in exclusive::planned_cnames(record) {
                    validators.add_cname(&name, Some(&target));
                }
            } else if record.after("type") == "CNAME"
                && let Some(place) = layout.after(record)
                && !layout.zone(&place).is_some_and(|zone| zone.private)
                && let Some(name) = &place.name
            {
                validators.add_cname(name, place.target.as_ref());
            }
        }
        validators
    }

    fn has_one_for(&self, domain: &DnsName) -> bool {
        let fits = |start: &String| {
            let rest = domain.as_str().strip_prefix(start);
            start.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        self.named.contains(domain) || self.foreign.iter().any(fits)
    }

    fn add_cname(&mut self, name: &DnsName, target: Option<&DnsName>) {
        if name.as_str().starts_with('_') && target.is_none_or(self.validation.is_target) {
            self.named.extend(name.parent());
        }
    }

    fn add_nameless(&mut self, layout: &Layout<'_>, record: &PlannedResource) {
        // `for_each` over the validation options keys each record by its domain.
        let key = record.key.as_ref().filter(|key| key.contains('.'));
        if let Some(domain) = key.and_then(|key| key.parse::<DnsName>().ok()) {
            self.named.insert(domain.without_wildcard());
            return;
        }
        let references = layout
            .plan
            .block_of(record)
            .into_iter()
            .flat_map(|block| &block.references);
        let certificates = references
            .filter(|each| Address::parse(each).resource_type == self.validation.certificate_type);
        let mut certificates = Vec::from_iter(certificates.cloned().map(Some));
        // Through a module's output or a local, it could belong to any certificate.
        if certificates.is_empty() {
            certificates.push(None);
        }
        for certificate in certificates {
            *self.unnamed.entry(certificate).or_default() += 1;
        }
    }
}
