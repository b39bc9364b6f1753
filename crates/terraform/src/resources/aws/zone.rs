//! `aws_route53_zone` and `aws_route53_zone_association`.

use serde_json::Value;
use zonedrift_model::plan::{DnsFacts, ResourceKind};
use zonedrift_model::providers::aws::{self, Route53Zone};
use zonedrift_model::{Declared, DeclaredObject, Escapes, ObjectId, Settings, Zone};

use crate::attributes::{Attributes, Result};
use crate::resources::resource_type::texts_at;
use crate::resources::resource_type::{DefaultValue, ResourceType, name_in, parseable_names};

pub const ZONE: ResourceType = ResourceType {
    decode: Some(zone),
    name_field: Some("name"),
    computed: &["name_servers", "primary_name_server", "zone_id"],
    computed_within: &[("vpc", &["vpc_region"])],
    defaulted: &[
        ("enable_accelerated_recovery", DefaultValue::Unchanged),
        ("vpc_region", DefaultValue::Unchanged),
    ],
    dns_facts,
    placeholder_id: Some(("zone_id", |token| format!("(new zone {token})"))),
    must_be_known: &["vpc"],
    ..ResourceType::new("aws_route53_zone", ResourceKind::Zone)
};

pub const ASSOCIATION: ResourceType = ResourceType {
    decode: Some(association),
    computed: &["owning_account"],
    defaulted: &[("vpc_region", DefaultValue::Unchanged)],
    ..ResourceType::new("aws_route53_zone_association", ResourceKind::Other)
};

fn zone(attributes: Attributes<'_>) -> Result<Declared> {
    let id = attributes
        .optional("zone_id")?
        .map_or_else(|| attributes.required("id"), Ok)?;
    let mut vpc = attributes.blocks("vpc", |block| block.text("vpc_id"))?;
    if vpc.is_empty() {
        // Providers before 2.0 had one VPC, as an attribute.
        vpc.extend(attributes.optional("vpc_id")?);
    }
    let zone = Zone::new(
        attributes.dns_name("name", Escapes::Octal)?,
        !vpc.is_empty(),
        parseable_names(&attributes.texts("name_servers")?, Escapes::Octal),
    );
    let settings = Settings::Route53Zone(Route53Zone {
        comment: attributes.text("comment")?,
        vpc,
    });
    Ok(Declared::from(DeclaredObject {
        tags: Some(attributes.tags("tags_all", "tags")?),
        name: Some(zone.name.clone()),
        zone: Some(zone),
        ..DeclaredObject::new(ObjectId::Zone(aws::zone_id(&id)), settings)
    }))
}

fn association(attributes: Attributes<'_>) -> Result<Declared> {
    Ok(Declared::VpcAssociation {
        zone: aws::zone_id(&attributes.required("zone_id")?).into(),
        vpc_id: attributes.required("vpc_id")?.into(),
    })
}

/// Reads the data source too, which has `private_zone` in place of `vpc`.
fn dns_facts(zone: &Value) -> DnsFacts {
    DnsFacts {
        zone_name: name_in(&zone["name"], Escapes::Octal),
        is_private: zone["private_zone"] == true || zone["vpc"][0].is_object(),
        name_server_set: texts_at(zone, "delegation_set_id").pop().map(str::to_owned),
        ..in_zone(zone)
    }
}

/// For any resource that has a `zone_id`.
pub fn in_zone(resource: &Value) -> DnsFacts {
    DnsFacts {
        zone: resource["zone_id"].as_str().map(aws::zone_id),
        ..DnsFacts::default()
    }
}
