//! The history of records.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use zonedrift_model::providers::aws::zone_id;
use zonedrift_model::{
    Content, Memo, Outcome, Part, ReadResult, Reading, RecordData, RecordKey, RecordSet, Records,
    Snapshot, Target,
};
use zonedrift_store::{ChangeQuery, Lease, Schedule, SourceToRead, Store};

use super::{LEASE_DURATION, with_store};

const ZONE: &str = "Z1";

type Sets = BTreeMap<RecordKey, RecordData>;

struct Watched {
    store: Store,
    evaluator: Lease,
    reader: Lease,
}

fn part() -> Part {
    Part::Records(zone_id(ZONE))
}

fn set(
    name: &str,
    record_type: &str,
    set_identifier: Option<&str>,
    value: u32,
) -> (RecordKey, RecordData) {
    let data = RecordData {
        ttl: Some(300),
        values: [format!("value-{value}").into()].into(),
        ..RecordData::default()
    };
    (
        RecordKey::new(name.parse().expect("a name"), record_type, set_identifier),
        data,
    )
}

fn soa() -> Sets {
    [set("example.com", "SOA", None, 0)].into()
}

fn found(sets: &Sets) -> Reading {
    let sets = sets
        .iter()
        .map(|(key, data)| RecordSet::new(key.clone(), data.clone()));
    Reading::Found(Content::Records(Records::new(sets.collect::<Vec<_>>())))
}

impl Watched {
    async fn new(store: Store) -> Self {
        let acquire = async |job: &str| {
            store
                .acquire(job, LEASE_DURATION)
                .await
                .expect("Postgres")
                .expect("a free lease")
        };
        let (evaluator, reader) = (
            acquire("evaluate").await,
            acquire(&format!("read:{}", part().source())).await,
        );
        let watched = Self {
            store,
            evaluator,
            reader,
        };
        watched.watch(true).await;
        watched
    }

    async fn watch(&self, is_watched: bool) {
        let source = is_watched.then(|| SourceToRead {
            location: None,
            lane: "lane".into(),
            target: Target::of(part()),
            label_sets: Default::default(),
        });
        self.store
            .set_sources(&self.evaluator, source.as_slice())
            .await
            .expect("Postgres");
    }

    /// Returns a time just after the read.
    async fn read(&self, reading: Reading) -> Timestamp {
        let schedule = Schedule {
            interval: Duration::ZERO,
            slow_after: LEASE_DURATION,
            configured_at: Instant::now(),
            polling_since: Instant::now(),
            lease_term: LEASE_DURATION,
        };
        let read = self
            .store
            .begin_read(&self.reader, schedule)
            .await
            .expect("Postgres")
            .expect("a due source");
        let outcome = Outcome::new(
            ReadResult::Taken(Snapshot::of(part(), reading)),
            Memo::default(),
        );
        self.store
            .finish_read(&self.reader, &read, &outcome, schedule, |_, _| {
                "same".into()
            })
            .await
            .expect("Postgres");
        self.store.status().await.expect("Postgres").now
    }

    async fn at(&self, at: Timestamp) -> Sets {
        let records = self
            .store
            .records_at(&[ZONE.into()], None, Some(at))
            .await
            .expect("Postgres");
        records
            .into_iter()
            .map(|record| (record.key, record.version.data))
            .collect()
    }

    /// How many rows there are, and how many changes they stand for.
    async fn changes(&self) -> (i64, i32) {
        let query = ChangeQuery {
            zones: vec![ZONE.into()],
            limit: 1000,
            ..ChangeQuery::default()
        };
        let page = self.store.record_changes(&query).await.expect("Postgres");
        (
            page.total,
            page.items.iter().map(|change| change.changes).sum(),
        )
    }
}

#[tokio::test]
async fn the_history_at_any_time_equals_the_snapshot_that_was_read_then() {
    with_store(async |store| {
        let watched = Watched::new(store).await;
        let mut random = fastrand::Rng::with_seed(1);
        let mut live = soa();
        let mut reads = vec![(watched.read(found(&live)).await, live.clone())];
        for _ in 0..200 {
            for _ in 0..random.usize(0..4) {
                let name = [
                    "a.example.com",
                    "*.example.com",
                    r"b\040.example.com",
                    "example.com",
                ][random.usize(0..4)];
                let (key, data) = set(
                    name,
                    ["A", "TXT"][random.usize(0..2)],
                    [None, Some("x"), Some("X y")][random.usize(0..3)],
                    random.u32(0..3),
                );
                if random.u8(0..3) == 0 {
                    live.remove(&key)
                } else {
                    live.insert(key, data)
                };
            }
            let last = reads[reads.len() - 1].1.clone();
            let (reading, seen) = match random.u8(0..20) {
                0 => (Reading::Gone, Sets::new()),
                1 | 2 => (Reading::Unreadable("denied".into()), last),
                _ => (found(&live), live.clone()),
            };
            if random.u8(0..20) == 0 {
                watched.watch(false).await;
                watched.watch(true).await;
            }
            reads.push((watched.read(reading).await, seen));
        }
        for (number, (at, seen)) in reads.iter().enumerate() {
            assert_eq!(watched.at(*at).await, *seen, "read {number}");
        }
    })
    .await;
}

#[tokio::test]
async fn a_record_that_keeps_changing_stays_bounded_and_says_where_it_is_unsure() {
    with_store(async |store| {
        let watched = Watched::new(store).await;
        let mut times = Vec::new();
        for value in 0..=250 {
            let sets = soa()
                .into_iter()
                .chain([set("a.example.com", "A", None, value)])
                .collect();
            times.push(watched.read(found(&sets)).await);
        }
        let (rows, changes) = watched.changes().await;
        // The test may run across the end of an hour.
        assert!((101..=102).contains(&rows), "{rows}");
        assert_eq!(changes, 250);
        let name = "a.example.com".parse().unwrap();
        for (value, at) in (0..).zip(times) {
            let record = watched
                .store
                .records_at(&[ZONE.into()], Some(&name), Some(at))
                .await
                .unwrap()
                .remove(0);
            let is_right = record.version.data == set("a.example.com", "A", None, value).1;
            assert!(is_right || value < 150 && record.uncertain, "{value}");
        }
    })
    .await;
}

#[tokio::test]
async fn pruning_moves_the_start_of_the_history_and_forgets_only_unwatched_zones() {
    with_store(async |store| {
        let watched = Watched::new(store).await;
        let first = watched.read(found(&soa())).await;
        let live: Sets = soa()
            .into_iter()
            .chain([set("a.example.com", "A", None, 1)])
            .collect();
        let last = watched.read(found(&live)).await;
        let prune = async |retention| {
            while watched
                .store
                .prune_history(&watched.evaluator, retention)
                .await
                .unwrap()
            {}
            watched.store.zone_histories(None).await.unwrap()
        };
        assert!(prune(LEASE_DURATION).await[0].covers(first));

        let zones = prune(Duration::ZERO).await;
        assert!(!zones[0].covers(first) && zones[0].covers(last));
        assert_eq!(
            (watched.changes().await, watched.at(last).await),
            ((0, 0), live)
        );

        watched.watch(false).await;
        assert!(!prune(LEASE_DURATION).await[0].is_watched);
        assert!(prune(Duration::ZERO).await.is_empty() && watched.at(last).await.is_empty());
    })
    .await;
}
