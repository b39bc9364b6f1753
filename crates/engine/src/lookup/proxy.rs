//! Where a provider that proxies traffic answers otherwise than its records say.

use zonedrift_model::{Need, Part, RecordSet, ZoneSetting};

use super::{CheckResult, ListedZone, Needs, Node};

/// The settings of such a zone. Each is `None` until it has been read.
#[derive(Clone, Copy)]
pub struct Proxy {
    pub is_paused: bool,
    pub flattens_cnames: Option<bool>,
    pub adds_caa: Option<bool>,
}

/// Why resolvers get addresses in place of a CNAME.
#[derive(Clone, Copy, PartialEq)]
pub enum Hiding {
    Apex,
    Proxied,
    Flattened,
    FlattenedByZone,
}

impl ListedZone<'_> {
    /// Picks the result that a setting of the zone leads to. The setting is needed, and so read, only if
    /// the check may fail.
    pub fn by_setting<P>(
        &self,
        setting: ZoneSetting,
        needs: &mut Needs,
        if_on: CheckResult<P>,
        if_off: CheckResult<P>,
    ) -> CheckResult<P> {
        use CheckResult::{Inconclusive, Pass, Unreadable};
        let Some(proxy) = self.proxy else {
            return if_off;
        };
        if let (Pass | Inconclusive, Pass | Inconclusive) | (Unreadable, Unreadable) =
            (&if_on, &if_off)
        {
            return if_off;
        }
        needs.insert(Need::Part(Part::ZoneSetting(self.id.clone(), setting)));
        let is_on = match setting {
            ZoneSetting::FlattensCnames => proxy.flattens_cnames,
            ZoneSetting::AddsCaa => proxy.adds_caa,
        };
        is_on.map_or(Unreadable, |is_on| if is_on { if_on } else { if_off })
    }
}

impl<'a> Node<'a> {
    /// The record that makes the name answer with the proxy's addresses, if any.
    pub fn proxied(self) -> Option<&'a RecordSet> {
        self.zone.proxy.filter(|proxy| !proxy.is_paused)?;
        self.sets().find(|set| set.data.is_proxied())
    }

    /// Calls `result` with the reason why resolvers do not get the name's CNAME, if there is one.
    pub fn by_cname<P>(
        self,
        needs: &mut Needs,
        mut result: impl FnMut(Option<Hiding>, &mut Needs) -> CheckResult<P>,
    ) -> CheckResult<P> {
        let Some(cname) = self
            .of_type("CNAME")
            .next()
            .filter(|_| self.zone.proxy.is_some())
        else {
            return result(None, needs);
        };
        let hiding = if cname.key.name == self.zone.name {
            Hiding::Apex
        } else if self.proxied().is_some() {
            Hiding::Proxied
        } else if cname.data.is_flattened() {
            Hiding::Flattened
        } else {
            let (if_on, if_off) = (
                result(Some(Hiding::FlattenedByZone), needs),
                result(None, needs),
            );
            return self
                .zone
                .by_setting(ZoneSetting::FlattensCnames, needs, if_on, if_off);
        };
        result(Some(hiding), needs)
    }
}
