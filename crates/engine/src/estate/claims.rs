//! Who declares each record of one zone.

use std::cmp::Ordering;
use std::ptr;
use std::sync::OnceLock;

use zonedrift_model::{
    Declared, DnsName, RecordData, RecordKey, RecordSet, Records, Resource, Shared,
};

use super::owner::{Owned, Owner, claim};

/// Resources that follow each other in one state, and declare records in one zone.
pub type Run<'a> = (&'a str, &'a [Resource]);

#[derive(Clone, Default)]
pub struct Claims<'a> {
    pub runs: Vec<Run<'a>>,
    /// Completes the names that a state holds relative to it.
    pub apex: Option<DnsName>,
    /// By key, then by state and address. Made when needed, since an evaluation looks into few zones.
    index: OnceLock<Vec<Entry>>,
}

/// It holds positions, since a reference in a cell would fix the lifetime of the whole estate.
#[derive(Clone)]
struct Entry {
    set: Shared<RecordSet>,
    run: u32,
    resource: u32,
}

impl<'a> Claims<'a> {
    pub fn of(&self, key: &RecordKey) -> Vec<Owned<'_, RecordData>> {
        let index = self.index();
        let rest = &index[index.partition_point(|entry| entry.set.key < *key)..];
        self.owned(rest.iter().take_while(|entry| entry.set.key == *key))
    }

    /// Each key once, with its owners.
    pub fn iter(&self) -> impl Iterator<Item = (&RecordKey, Vec<Owned<'_, RecordData>>)> {
        self.by_key()
            .map(|entries| (&entries[0].set.key, self.owned(entries)))
    }

    /// The same, each with the live set of that key. Both sides are sorted, so nothing is searched.
    pub fn beside<'r>(
        &self,
        records: Option<&'r Records>,
    ) -> impl Iterator<
        Item = (
            &RecordKey,
            Vec<Owned<'_, RecordData>>,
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
    ) -> Vec<Owned<'s, RecordData>> {
        let mut claims = Vec::new();
        entries
            .into_iter()
            .for_each(|entry| claim(&mut claims, self.owner(entry), &entry.set.data));
        claims
    }

    fn owner(&self, entry: &Entry) -> Owner<'a> {
        let (state, resources) = self.runs[entry.run as usize];
        Owner::new(state, &resources[entry.resource as usize])
    }

    fn index(&self) -> &[Entry] {
        self.index.get_or_init(|| {
            let mut entries = Vec::new();
            for (run, (_, resources)) in (0..).zip(&self.runs) {
                for (resource, declaring) in (0..).zip(*resources) {
                    entries.extend(
                        self.sets_of(declaring)
                            .map(|set| Entry { set, run, resource }),
                    );
                }
            }
            let rank = |entry: &Entry| self.owner(entry).rank();
            entries.sort_by(|a, b| {
                a.set
                    .key
                    .cmp(&b.set.key)
                    .then_with(|| rank(a).cmp(&rank(b)))
            });
            entries
        })
    }

    /// Under their full names.
    fn sets_of(&self, resource: &Resource) -> impl Iterator<Item = Shared<RecordSet>> {
        let (sets, relative) = match &resource.declared {
            Declared::Record { set, relative, .. } => (std::slice::from_ref(set), *relative),
            Declared::ExclusiveRecords { sets, .. } => (&sets[..], false),
            Declared::VpcAssociation { .. } | Declared::Object(_) => (&[][..], false),
        };
        sets.iter().map(move |set| match &self.apex {
            Some(apex) if relative && !set.key.name.is_within(apex) => {
                let key = RecordKey {
                    name: set.key.name.under(apex),
                    ..set.key.clone()
                };
                RecordSet::new(key, set.data.clone()).into()
            }
            _ => set.clone(),
        })
    }
}

/// A record that has not drifted is one allocation for both sides, and need not be looked into.
fn order(a: &RecordKey, b: &RecordKey) -> Ordering {
    if ptr::eq(a, b) {
        Ordering::Equal
    } else {
        a.cmp(b)
    }
}
