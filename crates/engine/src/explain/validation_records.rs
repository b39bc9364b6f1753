//! Whether a plan has a validation record for each name of a new certificate.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;
use zonedrift_model::dialect::RecordValidation;
use zonedrift_model::plan::{ForeignValidation, PlannedResource, ResourceKind};
use zonedrift_model::{Address, DnsName, listed};

use super::plan_index::{PlanIndex, name_in};
use super::{Diagnostic, Remedy, code, errors, exclusive};

/// The names of a new certificate for which the plan has no record.
pub fn missing_validations(plan_index: &PlanIndex<'_>) -> Vec<Diagnostic> {
    RecordValidation::all()
        .flat_map(|(_, validation)| missing_for(plan_index, validation))
        .collect()
}

fn missing_for(
    plan_index: &PlanIndex<'_>,
    validation: &'static RecordValidation,
) -> Vec<Diagnostic> {
    let plan = plan_index.plan;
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
    let records = ValidationRecords::new(plan_index, validation);
    if records.has_unknown_list {
        return Vec::new();
    }
    let service = validation.service;
    let warn = |certificate: &PlannedResource| {
        // Domains of the certificate that is being replaced already have records, perhaps outside
        // this plan.
        let old = base_domains(certificate, validation, |argument| {
            certificate.before(argument)
        });
        let mut uncovered = base_domains(certificate, validation, |argument| {
            certificate.after(argument)
        });
        uncovered.retain(|name| !old.contains(name) && !records.has_one_for(name));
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
            format!("{} of its names", uncovered.len())
        } else {
            listed(uncovered.iter().map(|name| code(name.as_str())))
        };
        let found = if unnamed == 0 {
            "none".to_owned()
        } else {
            format!("only {unnamed}")
        };
        (uncovered.len() > unnamed).then(|| Diagnostic {
            id: "validation-record-missing",
            plan: plan_index.number,
            address: Some(certificate.address.clone()),
            title: "A new certificate has a name with no validation record",
            remedy: Remedy {
                text: format!(
                    "{service} needs a record for {names}, and the plan has {found}. Unless another state or DNS host \
                     has them, the certificate is never issued. Make one record for each name."
                ),
                edit: Some(errors::record_for_each_name(validation, Some(&block))),
            },
        })
    };
    new.filter_map(warn).collect()
}

/// The certificate's domains without `*.`, since a name and its wildcard share one record.
fn base_domains<'a>(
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

/// The possible validation records that will exist after the plan is applied.
struct ValidationRecords {
    validation: &'static RecordValidation,
    /// The domains that are known to have a record.
    named: HashSet<DnsName>,
    /// Domains with a record at another DNS provider. These may omit the zone's name.
    foreign: Vec<String>,
    /// The number of records with unknown names, keyed by the certificate that they refer to. Those
    /// under `None` could be for any certificate.
    unnamed: HashMap<Option<String>, usize>,
    /// The plan has an exclusive list with unknown records, which could include any validation
    /// record.
    has_unknown_list: bool,
}

impl ValidationRecords {
    fn new(plan_index: &PlanIndex<'_>, validation: &'static RecordValidation) -> Self {
        let mut records = Self {
            validation,
            named: HashSet::new(),
            foreign: Vec::new(),
            unnamed: HashMap::new(),
            has_unknown_list: false,
        };
        for record in plan_index
            .plan
            .resources
            .iter()
            .filter(|each| each.actions != ["delete"])
        {
            let has_unknown_name = record.is(ResourceKind::Record)
                && record.is_unknown("name")
                && (record.is_unknown("type") || record.plans_cname());
            if let Some(ForeignValidation::Domain(domain)) = &record.foreign_validation {
                records.foreign.push(domain.clone());
            } else if has_unknown_name || record.foreign_validation.is_some() {
                records.add_unnamed(plan_index, record);
            } else if record.is(ResourceKind::ExclusiveList) {
                let list = record
                    .dialect()
                    .and_then(|dialect| dialect.exclusive_list_field());
                records.has_unknown_list |= list.is_some_and(|field| record.is_unknown(field));
                for (name, target) in exclusive::planned_cnames(record) {
                    records.add_cname(&name, Some(&target));
                }
            } else if record.plans_cname()
                && let Some(place) = plan_index.after(record)
                && !plan_index.zone(&place).is_some_and(|zone| zone.private)
                && let Some(name) = &place.name
            {
                records.add_cname(name, place.target.as_ref());
                // Without its zone's name, the record's may be relative.
                let is_validation = name.as_str().starts_with('_')
                    && place.target.as_ref().is_none_or(validation.is_target);
                if is_validation
                    && plan_index.zone(&place).is_none()
                    && record.record_validation().is_none()
                {
                    records
                        .foreign
                        .extend(name.parent().map(|domain| domain.as_str().to_owned()));
                }
            }
        }
        records
    }

    fn has_one_for(&self, domain: &DnsName) -> bool {
        let is_prefix = |start: &String| {
            let rest = domain.as_str().strip_prefix(start);
            start.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        self.named.contains(domain) || self.foreign.iter().any(is_prefix)
    }

    fn add_cname(&mut self, name: &DnsName, target: Option<&DnsName>) {
        if name.as_str().starts_with('_') && target.is_none_or(self.validation.is_target) {
            self.named.extend(name.parent());
        }
    }

    fn add_unnamed(&mut self, plan_index: &PlanIndex<'_>, record: &PlannedResource) {
        // `for_each` over the validation options keys each record by its domain.
        let key = record.key.as_ref().filter(|key| key.contains('.'));
        if let Some(domain) = key.and_then(|key| key.parse::<DnsName>().ok()) {
            self.named.insert(domain.without_wildcard());
            return;
        }
        let references = plan_index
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
