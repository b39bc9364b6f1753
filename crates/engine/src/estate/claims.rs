//! An index of which resources declare each record in one zone.

use std::cmp::Ordering;
use std::ptr;
use std::sync::OnceLock;

use zonedrift_model::{DnsName, RecordData, RecordKey, RecordSet, Records, Resource, Shared};

use super::owner::{Claimed, Owner, claim};

/// A state's name, and consecutive resources in it that declare records in the same zone.
pub type ResourceGroup<'a> = (&'a str, &'a [Resource]);

/// The records that the states declare in one zone.
#[derive(Clone, Default)]
pub struct Claims<'a> {
    pub groups: Vec<ResourceGroup<'a>>,
    /// The zone's name, which is appended to relative record names.
    pub apex: Option<DnsName>,
    /// Sorted by key, then by state and address. Built lazily, since most evaluations compare few
    /// zones.
    index: OnceLock<Vec<Entry>>,
}

/// Stores indexes, since a reference inside `OnceLock` would make the estate's lifetime invariant.
#[derive(Clone)]
struct Entry {
    set: Shared<RecordSet>,
    group: u32,
    resource: u32,
}

impl<'a> Claims<'a> {
    pub fn of(&self, key: &RecordKey) -> Vec<Claimed<'_, RecordData>> {
        let index = self.index();
        let rest = &index[index.partition_point(|entry| entry.set.key < *key)..];
        self.owned(rest.iter().take_while(|entry| entry.set.key == *key))
    }

    /// The first declared key that has the name and the type of `key`.
    pub fn first_of_type(&self, key: &RecordKey) -> Option<&RecordKey> {
        let (index, bare) = (self.index(), key.name_and_type());
        let first = &index
            .get(index.partition_point(|entry| entry.set.key < bare))?
            .set
            .key;
        (first.name_and_type() == bare).then_some(first)
    }

    /// Each key once, with its owners.
    pub fn iter(&self) -> impl Iterator<Item = (&RecordKey, Vec<Claimed<'_, RecordData>>)> {
        self.by_key()
            .map(|entries| (&entries[0].set.key, self.owned(entries)))
    }

    /// Like [`Self::iter`], with the live record set for each key. Both sides are sorted, so this
    /// is a merge join.
    pub fn with_live<'r>(
        &self,
        records: Option<&'r Records>,
    ) -> impl Iterator<
        Item = (
            &RecordKey,
            Vec<Claimed<'_, RecordData>>,
            Option<&'r RecordSet>,
        ),
    > {
        let mut live = records.into_iter().flat_map(Records::iter).peekable();
        self.iter().map(move |(key, owners)| {
            while live.next_if(|set| order(&set.key, key).is_lt()).is_some() {}
            (
                key,
                owners,
                live.next_if(|set| order(&set.key, key).is_eq()),
            )
        })
    }

    /// The live sets that nobody declares.
    pub fn unclaimed<'r>(&self, records: &'r Records) -> impl Iterator<Item = &'r RecordSet> {
        let mut declared = self.index().iter().map(|entry| &entry.set.key).peekable();
        records.iter().filter(move |set| {
            while declared
                .next_if(|key| order(key, &set.key).is_lt())
                .is_some()
            {}
            declared
                .next_if(|key| order(key, &set.key).is_eq())
                .is_none()
        })
    }

    pub fn keys(&self) -> impl Iterator<Item = &RecordKey> {
        self.by_key().map(|entries| &entries[0].set.key)
    }

    fn by_key(&self) -> impl Iterator<Item = &[Entry]> {
        self.index().chunk_by(|a, b| a.set.key == b.set.key)
    }

    fn owned<'s>(
        &'s self,
        entries: impl IntoIterator<Item = &'s Entry>,
    ) -> Vec<Claimed<'s, RecordData>> {
        let mut claims = Vec::new();
        entries
            .into_iter()
            .for_each(|entry| claim(&mut claims, self.owner(entry), &entry.set.data));
        claims
    }

    fn owner(&self, entry: &Entry) -> Owner<'a> {
        let (state, resources) = self.groups[entry.group as usize];
        Owner::new(state, &resources[entry.resource as usize])
    }

    fn index(&self) -> &[Entry] {
        self.index.get_or_init(|| {
            let mut entries = Vec::new();
            for (group, (_, resources)) in (0..).zip(&self.groups) {
                for (resource, declaring) in (0..).zip(*resources) {
                    entries.extend(declaring.declared.qualified_sets(self.apex.as_ref()).map(
                        |set| Entry {
                            set,
                            group,
                            resource,
                        },
                    ));
                }
            }
            let sort_key = |entry: &Entry| self.owner(entry).sort_key();
            entries.sort_by(|a, b| {
                a.set
                    .key
                    .cmp(&b.set.key)
                    .then_with(|| sort_key(a).cmp(&sort_key(b)))
            });
            entries
        })
    }
}

/// Compares keys. An undrifted record is interned, so pointer equality is a fast path.
fn order(a: &RecordKey, b: &RecordKey) -> Ordering {
    if ptr::eq(a, b) {
        Ordering::Equal
    } else {
        a.cmp(b)
    }
}
