use zonedrift_model::settings::{Route53Zone, Settings};
use zonedrift_model::{Declared, DeclaredObject, Escapes, ObjectId, Zone, ZoneId};

use super::parseable_names;
use crate::attributes::{Attributes, Result};

pub fn zone(attributes: Attributes<'_>) -> Result<Declared> {
    let id = attributes
        .optional("zone_id")?
        .map_or_else(|| attributes.required("id"), Ok)?;
    let mut vpc = attributes.blocks("vpc", |block| block.text("vpc_id"))?;
    if vpc.is_empty() {
        // Providers before 2.0 had one VPC, as an attribute.
        vpc.extend(attributes.optional("vpc_id")?);
    }
    let zone = Zone {
        name: attributes.dns_name("name", Escapes::Octal)?,
        private: !vpc.is_empty(),
        name_servers: parseable_names(&attributes.texts("name_servers")?, Escapes::Octal),
        owned_by_service: false,
        id_and_name: None,
    };
    let settings = Settings::Route53Zone(Route53Zone {
        comment: attributes.text("comment")?,
        vpc,
    });
    Ok(Declared::from(DeclaredObject {
        tags: Some(attributes.tags("tags_all", "tags")?),
        name: Some(zone.name.clone()),
        zone: Some(zone),
        ..DeclaredObject::new(ObjectId::Zone(ZoneId::route53(&id)), settings)
    }))
}

pub fn association(attributes: Attributes<'_>) -> Result<Declared> {
    Ok(Declared::VpcAssociation {
        zone: ZoneId::route53(&attributes.required("zone_id")?).into(),
        vpc_id: attributes.required("vpc_id")?.into(),
    })
}
