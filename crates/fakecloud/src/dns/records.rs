//! The records that the DNS server knows.

use std::error::Error;
use std::io;

use hickory_proto::rr::{Name, RData, Record, RecordType};

pub(super) struct Records(Vec<Record>);

impl Records {
    pub fn parse(lines: &[&str]) -> io::Result<Self> {
        let records = lines.iter().map(|line| {
            parse_line(line).map_err(|why| {
                io::Error::new(
                    io::ErrorKind::InvalidInput,
                    format!("bad record `{line}`: {why}"),
                )
            })
        });
        records.collect::<io::Result<_>>().map(Self)
    }

    /// The records of exactly this name and type.
    pub fn exact(&self, name: &Name, record_type: RecordType) -> Vec<Record> {
        self.owned_by(name)
            .filter(|record| record.record_type() == record_type)
            .cloned()
            .collect()
    }

    /// The records of all types that answer for `name`, or `None` if it does not exist.
    pub fn lookup(&self, name: &Name) -> Option<Vec<Record>> {
        // RFC 4592: only a wildcard directly below the nearest existing ancestor applies.
        let nearest = ancestry(name).find(|ancestor| self.exists(ancestor))?;
        let owner = if nearest == *name {
            nearest
        } else {
            nearest.prepend_label("*").ok()?
        };
        let renamed =
            |record: &Record| Record::from_rdata(name.clone(), record.ttl, record.data.clone());
        self.exists(&owner)
            .then(|| self.owned_by(&owner).map(renamed).collect())
    }

    /// The SOA record of the zone that holds `name`, if it was given.
    pub fn enclosing_soa(&self, name: &Name) -> Option<Record> {
        ancestry(name).find_map(|ancestor| self.exact(&ancestor, RecordType::SOA).pop())
    }

    /// A name exists if it has records or descendants.
    fn exists(&self, name: &Name) -> bool {
        self.0.iter().any(|record| name.zone_of(&record.name))
    }

    fn owned_by(&self, name: &Name) -> impl Iterator<Item = &Record> {
        self.0.iter().filter(move |record| record.name == *name)
    }
}

/// `name`, its parent, and so on up to the root.
fn ancestry(name: &Name) -> impl Iterator<Item = Name> {
    (0..=name.iter().len())
        .rev()
        .map(|labels| name.trim_to(labels))
}

fn parse_line(line: &str) -> Result<Record, Box<dyn Error>> {
    let mut rest = line;
    let mut next_field = || {
        let (field, after) = rest.trim_start().split_once(char::is_whitespace)?;
        rest = after;
        Some(field)
    };
    let (Some(name), Some(ttl), Some("IN"), Some(record_type)) =
        (next_field(), next_field(), next_field(), next_field())
    else {
        return Err("expected `NAME TTL IN TYPE DATA`".into());
    };
    if !name.ends_with('.') {
        return Err("the name must end with a dot".into());
    }
    let data = RData::try_from_str(record_type.parse()?, rest.trim())?;
    Ok(Record::from_rdata(
        Name::from_ascii(name)?,
        ttl.parse()?,
        data,
    ))
}
