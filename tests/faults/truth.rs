//! What really was so, and when. It shares nothing with the engine: a record is two numbers.

use std::collections::BTreeMap;

use jiff::Timestamp;

pub struct HostedZone {
    pub id: &'static str,
    pub name: &'static str,
    pub account: &'static str,
}

pub const HOME: &str = "123456789012";
pub const PROD: &str = "222222222222";
/// Each has a state of its own.
pub const ZONES: [HostedZone; 3] = [
    HostedZone {
        id: "Z0ALPHA",
        name: "alpha.test",
        account: HOME,
    },
    HostedZone {
        id: "Z0BETA",
        name: "beta.test",
        account: HOME,
    },
    HostedZone {
        id: "Z0GAMMA",
        name: "gamma.test",
        account: PROD,
    },
];
/// The first slots of each zone never change, so any news of them is false.
pub const UNTOUCHED_SLOTS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SlotId {
    pub zone: usize,
    pub index: usize,
}

impl SlotId {
    /// The last digit comes first, so that the untouched slots are spread over a listing's pages.
    pub fn name(self) -> String {
        format!(
            "r{}-{}.{}",
            self.index * 3 % 10,
            self.index,
            ZONES[self.zone].name
        )
    }
}

/// A name that may have a record in the state, and may have one in the cloud.
#[derive(Clone, Copy)]
pub struct Slot {
    pub declared: Option<u32>,
    pub live: Option<u32>,
}

impl Slot {
    pub fn initial(index: usize) -> Self {
        let (declared, live) = match index {
            1 | 4 => (Some(1), Some(2)),
            2 => (Some(1), None),
            3 => (None, Some(1)),
            _ if index % 4 == 3 => (None, None),
            _ => (Some(1), Some(1)),
        };
        Self { declared, live }
    }

    /// The kind of finding that it deserves.
    pub fn drift(self) -> Option<&'static str> {
        match (self.declared, self.live) {
            (declared, live) if declared == live => None,
            (Some(_), Some(_)) => Some("changed"),
            (Some(_), None) => Some("missing"),
            (None, _) => Some("unmanaged"),
        }
    }
}

/// Spans overlap for as long as a change takes. What an apply shows meanwhile is no drift.
#[derive(Debug)]
pub struct Span {
    drift: Option<&'static str>,
    from: Timestamp,
    until: Timestamp,
}

/// By record name.
#[derive(Default)]
pub struct Timeline(BTreeMap<String, Vec<Span>>);

impl Timeline {
    /// Call it before the change that leads to `drift` is made.
    pub fn begin_change(&mut self, id: SlotId, drift: Option<&'static str>) {
        let span = Span {
            drift,
            from: Timestamp::now(),
            until: Timestamp::MAX,
        };
        self.0.entry(id.name()).or_default().push(span);
    }

    pub fn end_change(&mut self, id: SlotId) {
        if let Some([.., before, _]) = self.0.get_mut(&id.name()).map(Vec::as_mut_slice) {
            before.until = Timestamp::now();
        }
    }

    pub fn spans(&self, name: &str) -> &[Span] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    /// Every condition that a record was in at some time between the two.
    pub fn between(
        &self,
        name: &str,
        from: Timestamp,
        until: Timestamp,
    ) -> impl Iterator<Item = Option<&'static str>> {
        let spans = self.spans(name).iter();
        spans
            .filter(move |span| span.from <= until && from <= span.until)
            .map(|span| span.drift)
    }

    /// Sorted lines such as `changed r3-1.alpha.test`.
    pub fn drift_now(&self) -> Vec<String> {
        self.drift_at(Timestamp::MAX)
    }

    pub fn drift_at(&self, time: Timestamp) -> Vec<String> {
        let heading = |(name, spans): (&String, &Vec<Span>)| {
            Some(format!(
                "{} {name}",
                spans.iter().rfind(|span| span.from <= time)?.drift?
            ))
        };
        let mut headings: Vec<_> = self.0.iter().filter_map(heading).collect();
        headings.sort();
        headings
    }
}
