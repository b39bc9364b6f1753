//! `cert_validation`: public DNS does not hold what the authority needs in order to issue or renew.

use zonedrift_model::settings::Settings;
use zonedrift_model::{Cname, DnsName, GoogleName, Kind, LiveObject, Need, ObjectId, Part, Role};

use super::certificates::{Managed, managed};
use super::{Pass, listed};
use crate::Estate;
use crate::draft::Problem;
use crate::estate::Seen;
use crate::public_dns::{PublicDns, Trail, Verdict};

/// ACM follows no longer a chain.
const MAX_CNAMES: usize = 5;

pub fn check(pass: &mut Pass<'_>) {
    for certificate in managed(pass.estate).filter(Managed::depends_on_dns) {
        for domain in &certificate.live.domains {
            let mut draft = certificate.draft(Kind::CertValidation, Some(domain));
            let trail = &mut draft.needs;
            let verdict = match (certificate.id, &authorization_ids(&certificate)[..]) {
                (ObjectId::AcmCertificate(_), _) => {
                    // A domain that is validated by email or HTTP has no record.
                    let validation =
                        certificate.live.validations.iter().find(|each| each.domain == *domain);
                    validation.map_or(Verdict::Pass, |each| {
                        by_cname(pass, &certificate, &each.record, trail)
                    })
                }
                (_, []) => by_address(pass, &certificate, domain, trail),
                (_, ids) => by_authorization(pass, &certificate, domain, ids, trail),
            };
            pass.conclude(draft, verdict);
        }
    }
}

/// The DNS authorizations that live certificates use, whether or not a state manages them.
pub fn authorizations(estate: &Estate<'_>) -> Vec<Part> {
    managed(estate)
        .flat_map(|certificate| authorization_ids(&certificate))
        .map(Part::Object)
        .collect()
}

fn authorization_ids(certificate: &Managed<'_>) -> Vec<ObjectId> {
    let (ObjectId::ManagerCertificate(own), Settings::GoogleCertificate(settings)) =
        (certificate.id, &certificate.object.settings)
    else {
        return Vec::new();
    };
    let beside = |name: &String| {
        ObjectId::DnsAuthorization(GoogleName { name: name.clone(), ..own.clone() })
    };
    settings.managed.dns_authorizations.iter().map(beside).collect()
}

/// An authorization covers its domain and that domain's wildcard.
fn by_authorization(
    pass: &Pass<'_>,
    certificate: &Managed<'_>,
    domain: &DnsName,
    ids: &[ObjectId],
    trail: &mut Trail,
) -> Verdict<Problem> {
    let base = domain.wildcard_base().unwrap_or_else(|| domain.clone());
    let mut unreadable = false;
    for id in ids {
        match pass.estate.object(id) {
            Seen::Found(LiveObject { role: Role::Authorization(validation), .. })
                if validation.domain == base =>
            {
                trail.insert(Need::Part(Part::Object(id.clone())));
                return by_cname(pass, certificate, &validation.record, trail);
            }
            Seen::Unknown => unreadable = true,
            Seen::Found(_) | Seen::Gone => {}
        }
    }
    if unreadable {
        return Verdict::Blind;
    }
    trail.extend(ids.iter().map(|id| Need::Part(Part::Object(id.clone()))));
    let cause = format!("none of its DNS authorizations covers {domain}");
    let remedy = format!("Create an authorization for {base}, and replace the certificate");
    Verdict::Fail(certificate.blocked(pass.now, &cause, &remedy))
}

fn by_cname(
    pass: &Pass<'_>,
    certificate: &Managed<'_>,
    wanted: &Cname,
    trail: &mut Trail,
) -> Verdict<Problem> {
    let Cname { name, target } = wanted;
    let is_acm = matches!(certificate.id, ObjectId::AcmCertificate(_));
    // ACM also accepts the value without its underscore, which some DNS hosts forbid.
    let accepts = |host: &DnsName| {
        host == target || (is_acm && target.as_str().strip_prefix('_') == Some(host.as_str()))
    };
    follow(pass.dns, name, &accepts, MAX_CNAMES, trail).map(|(zone, found)| {
        let (cause, verb) = match (&found[..], misplaced(pass.estate, name)) {
            ([], Some(place)) => (
                format!("its validation record is in {place}, but {zone} answers for it"),
                "Create",
            ),
            ([], None) => (format!("its validation record is not in the zone {zone}"), "Create"),
            _ => (format!("its validation record points at {}", listed(&found)), "Set"),
        };
        let remedy = format!("{verb} {name} CNAME {target} in the public zone {zone}");
        let actual = found.first().map(|host| format!("{name} CNAME {host}"));
        let problem = certificate.blocked(pass.now, &cause, &remedy);
        problem.comparing("validation_record", format!("{name} CNAME {target}"), actual)
    })
}

/// On failure, gives the zone that answers for `name` and the targets that it has there.
fn follow(
    dns: &PublicDns<'_>,
    name: &DnsName,
    accepts: &impl Fn(&DnsName) -> bool,
    cnames_left: usize,
    trail: &mut Trail,
) -> Verdict<(DnsName, Vec<DnsName>)> {
    dns.judge(name, trail, |zone, trail| {
        let hosts: Vec<DnsName> =
            zone.sets(name, "CNAME").flat_map(|set| zone.hosts(set)).collect();
        if hosts.iter().any(accepts) {
            return Verdict::Pass;
        }
        let onward = hosts.first().filter(|_| cnames_left > 1);
        match onward.map(|host| follow(dns, host, accepts, cnames_left - 1, trail)) {
            Some(Verdict::Pass) => Verdict::Pass,
            Some(Verdict::Blind) => Verdict::Blind,
            Some(Verdict::Elsewhere | Verdict::Fail(_)) | None => {
                Verdict::Fail((zone.name.clone(), hosts))
            }
        }
    })
}

/// A watched zone that holds the record to no effect: a private one, or a parent left behind.
fn misplaced(estate: &Estate<'_>, name: &DnsName) -> Option<String> {
    estate.zones.iter().find_map(|(&id, scope)| {
        let records = estate.records(id).found()?;
        records.at(name).iter().find(|set| set.key.is("CNAME"))?;
        let private = estate.zone(id).found().is_some_and(|zone| zone.private);
        Some(format!("the {}zone {}", if private { "private " } else { "" }, scope.name.as_ref()?))
    })
}

/// Without an authorization, Google validates by reaching the load balancer at the domain.
fn by_address(
    pass: &Pass<'_>,
    certificate: &Managed<'_>,
    domain: &DnsName,
    trail: &mut Trail,
) -> Verdict<Problem> {
    pass.dns.judge(domain, trail, |zone, _| {
        let leads_somewhere = ["A", "AAAA", "CNAME", "ALIAS"];
        if zone
            .answering(domain)
            .iter()
            .any(|set| leads_somewhere.contains(&set.key.record_type.as_str()))
        {
            return Verdict::Pass;
        }
        let cause = format!("{domain} has no A, AAAA or CNAME record");
        let remedy = format!(
            "Create {domain} A, with the load balancer's address, in the public zone {}",
            zone.name
        );
        Verdict::Fail(certificate.blocked(pass.now, &cause, &remedy))
    })
}
