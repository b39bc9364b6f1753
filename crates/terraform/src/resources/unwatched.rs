//! DNS and certificate resources that are not compared. They are counted, so that a state full of
//! them does not look clean.

/// DNS providers use similar type names, so these suffixes also cover providers that are not
/// listed.
const SUFFIXES: &[&str] = &[
    "_dns_domain",
    "_dns_records",
    "_dns_zone",
    "_dns_zone_v2",
    "_record",
    "_record_set",
    "_recordset",
    "_recordset_v2",
    "_rrset",
    "_ssl_certificate",
];

/// Types of unsupported providers. A supported provider lists its own.
const TYPES: &[&str] = &[
    "acme_certificate",
    "desec_domain",
    "digitalocean_certificate",
    "digitalocean_domain",
    "dnsimple_zone",
    "hcloud_managed_certificate",
    "hcloud_uploaded_certificate",
    "hcloud_zone",
    "hetznerdns_zone",
    "linode_domain",
    "namecheap_domain_records",
    "ns1_zone",
    "ovh_domain_zone",
    "powerdns_zone",
    "scaleway_domain_zone",
    "ultradns_zone",
];

pub fn has_unwatched_name(resource_type: &str) -> bool {
    SUFFIXES
        .iter()
        .any(|suffix| resource_type.ends_with(suffix))
        || TYPES.contains(&resource_type)
}
