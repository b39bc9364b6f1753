//! The only place where the engine's inputs are put together.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use zonedrift_engine::rules::RuleSet;
use zonedrift_engine::{Estate, Options};
use zonedrift_model::Settings;
use zonedrift_model::{
    Answer, Certificate, Cname, Content, Declared, DeclaredObject, DnsName, IgnoreChanges,
    Inventory, LiveObject, ObjectId, Observation, Part, Probe, Reading, RecordData, RecordKey,
    RecordSet, Records, Role, Signing, Snapshot, SourceId, State, StateSettings, Tags, Target,
    Tool, Validation, Zone, ZoneId,
};

use super::{Outcome, Resource, name};

/// 2030-01-01, midnight UTC.
pub const NOW: Timestamp = Timestamp::constant(1_893_456_000, 0);

pub fn in_days(days: i64) -> Option<Timestamp> {
    Some(NOW + SignedDuration::from_hours(days * 24))
}

/// Fake states and clouds. Anything that was never created is "not found". A live DNS query with no
/// configured answer times out, unless it is for a DS record.
#[derive(Clone, Default)]
pub struct World {
    states: BTreeMap<String, Vec<Resource>>,
    objects: BTreeMap<ObjectId, (LiveObject, Tags)>,
    records: BTreeMap<ZoneId, Vec<RecordSet>>,
    answers: BTreeMap<Probe, Answer>,
    signed: BTreeSet<ZoneId>,
    denied: BTreeSet<Part>,
    stale: BTreeSet<SourceId>,
    settings: BTreeMap<String, StateSettings>,
    modules: BTreeMap<Vec<String>, IgnoreChanges>,
    pub(super) options: Options,
}

impl World {
    /// A world in which these resources were applied, and nothing has happened since.
    pub fn of(resources: &[&Resource]) -> Self {
        resources
            .iter()
            .fold(Self::default(), |world, resource| world.apply(resource))
    }

    pub fn apply(self, resource: &Resource) -> Self {
        self.declare(resource).create(resource)
    }

    /// Puts the resource in the state `main`, and leaves the cloud alone.
    pub fn declare(self, resource: &Resource) -> Self {
        self.declare_in("main", resource)
    }

    pub fn declare_in(mut self, state: &str, resource: &Resource) -> Self {
        self.states
            .entry(state.into())
            .or_default()
            .push(resource.clone());
        self
    }

    /// Takes the resource of this address out of every state.
    pub fn forget(mut self, resource: &Resource) -> Self {
        let is_other = |other: &Resource| {
            ["type", "name"]
                .iter()
                .any(|key| other.json()[key] != resource.json()[key])
        };
        self.states
            .values_mut()
            .for_each(|resources| resources.retain(is_other));
        self
    }

    pub fn redeclare(self, resource: &Resource) -> Self {
        self.forget(resource).declare(resource)
    }

    pub fn without_state(mut self, state: &str) -> Self {
        self.states.remove(state);
        self
    }

    pub fn configure_state(mut self, state: &str, edit: impl FnOnce(&mut StateSettings)) -> Self {
        edit(self.settings.entry(state.into()).or_default());
        self
    }

    /// Gives the state `main` a configuration, of which this is the module that `calls` lead to.
    pub fn with_module(mut self, calls: &[&str], module: IgnoreChanges) -> Self {
        self.modules.insert(
            calls.iter().map(|call| (*call).to_owned()).collect(),
            module,
        );
        self.configure_state("main", |settings| {
            settings.terraform_dir = Some("infra".into());
        })
    }

    /// Takes the resource out of the cloud, and leaves the states alone.
    pub fn delete(mut self, resource: &Resource) -> Self {
        match declared(resource) {
            Declared::Record { zone, set, .. } => {
                self.records
                    .entry((*zone).clone())
                    .or_default()
                    .retain(|live| live.key != set.key);
            }
            _ => {
                if let ObjectId::Zone(zone) = resource.id() {
                    self.records.remove(&zone);
                }
                self.objects.remove(&resource.id());
            }
        }
        self
    }

    /// Makes the cloud hold what the resource describes, and leaves the states alone.
    pub fn create(mut self, resource: &Resource) -> Self {
        match declared(resource) {
            Declared::Record { zone, set, .. } => self.put((*zone).clone(), (*set).clone()),
            Declared::Object(object) => {
                let role = role(&object, resource);
                if let (ObjectId::Zone(id), Role::Zone(zone)) = (&object.id, &role) {
                    let soa = "ns1.example.net. admin.example.net. 1 7200 900 1209600 86400";
                    self.put(id.clone(), plain(&zone.name, "SOA", &[soa]));
                    self.put(
                        id.clone(),
                        plain(&zone.name, "NS", &resource.name_servers()),
                    );
                }
                let live = LiveObject {
                    settings: object.settings,
                    role,
                };
                self.objects
                    .insert(object.id, (live, object.tags.unwrap_or_default()));
            }
            other => panic!("{other:?} has no live object of its own"),
        }
        self
    }

    /// Adds a live set with a TTL of 300, spelled as the cloud's API spells it.
    pub fn serve(mut self, zone: &Resource, owner: &str, kind: &str, values: &[&str]) -> Self {
        let zone = zone.zone_id();
        let owner = DnsName::parse(owner, zone.provider().escapes()).expect("a valid name");
        self.put(zone, plain(&owner, kind, values));
        self
    }

    pub fn edit_record(mut self, record: &Resource, edit: impl FnOnce(&mut RecordSet)) -> Self {
        let Declared::Record { zone, set, .. } = declared(record) else {
            panic!("not a record")
        };
        let mut sets = self.records.entry((*zone).clone()).or_default().iter_mut();
        edit(
            sets.find(|live| live.key == set.key)
                .expect("a live record"),
        );
        self
    }

    pub fn edit_zone(mut self, zone: &Resource, edit: impl FnOnce(&mut Zone)) -> Self {
        let Role::Zone(live) = self.role_of(zone) else {
            panic!("not a zone")
        };
        edit(live);
        self
    }

    pub fn edit_certificate(mut self, of: &Resource, edit: impl FnOnce(&mut Certificate)) -> Self {
        let Role::Certificate(live) = self.role_of(of) else {
            panic!("not a certificate")
        };
        edit(live);
        self
    }

    /// Turns on DNSSEC signing for a Route 53 zone.
    pub fn sign(mut self, zone: &Resource) -> Self {
        self.signed.insert(zone.zone_id());
        self
    }

    pub fn answering(mut self, probe: Probe, answer: Answer) -> Self {
        self.answers.insert(probe, answer);
        self
    }

    /// Makes reading the part fail. A state that is denied has never been read.
    pub fn deny(mut self, part: Part) -> Self {
        self.denied.insert(part);
        self
    }

    pub fn allow(mut self, part: &Part) -> Self {
        self.denied.remove(part);
        self
    }

    /// Leaves the part's source with a snapshot that is out of date.
    pub fn stale(mut self, part: Part) -> Self {
        self.stale.insert(part.source());
        self
    }

    pub fn configure(mut self, edit: impl FnOnce(&mut Options)) -> Self {
        edit(&mut self.options);
        self
    }

    pub fn resolving(self) -> Self {
        self.configure(|options| options.resolve = true)
    }

    pub fn without_rule(self, id: &str) -> Self {
        let rules = RuleSet::try_from(vec![id.to_owned()]).expect("a rule with a switch");
        self.configure(|options| options.rules = rules)
    }

    pub fn scan(&self) -> Outcome {
        let inventory = self.read_clouds(self.read_states());
        Outcome::new(Estate::new(&inventory).evaluate(&self.options, NOW))
    }

    pub fn read_states(&self) -> Inventory {
        let mut inventory = Inventory::default();
        for target in self.state_targets() {
            let observation = if self.denied.contains(&target.wanted[0].part) {
                Observation::default()
            } else {
                self.observed(&target.source, self.snapshot(&target))
            };
            inventory.insert(target.source, observation);
        }
        self.put_settings(&mut inventory);
        inventory
    }

    pub(super) fn put_settings(&self, inventory: &mut Inventory) {
        self.settings
            .iter()
            .for_each(|(state, own)| inventory.configure(state, own.clone()));
    }

    /// Reads only what the engine asks for, as a scan does, until it asks for nothing more.
    pub fn read_clouds(&self, mut inventory: Inventory) -> Inventory {
        let mut read = Vec::new();
        loop {
            let targets = Estate::new(&inventory).targets(&self.options);
            if targets == read {
                return inventory;
            }
            for target in &targets {
                let observation = self.observed(&target.source, self.snapshot(target));
                inventory.insert(target.source.clone(), observation);
            }
            read = targets;
        }
    }

    pub(super) fn state_targets(&self) -> Vec<Target> {
        self.states
            .keys()
            .map(|name| Target::of(state(name)))
            .collect()
    }

    pub(super) fn snapshot(&self, target: &Target) -> Snapshot {
        target
            .wanted
            .iter()
            .map(|wanted| (wanted.part.clone(), self.read(&wanted.part)))
            .collect()
    }

    fn observed(&self, source: &SourceId, snapshot: Snapshot) -> Observation {
        let mut observation = Observation::current(snapshot, NOW);
        observation
            .condition
            .current_since
            .take_if(|_| self.stale.contains(source));
        observation
    }

    fn read(&self, part: &Part) -> Reading {
        let content = match part {
            _ if self.denied.contains(part) => return Reading::Unreadable("denied".into()),
            Part::Object(id) => self.objects.get(id).map(|(live, _)| live.clone().into()),
            Part::Tags(id) => self
                .objects
                .get(id)
                .map(|(_, tags)| Content::Tags(tags.clone())),
            Part::Records(zone) => self
                .records
                .get(zone)
                .map(|sets| Content::Records(Records::new(sets.clone()))),
            Part::State(name) => self
                .states
                .get(name)
                .map(|own| Content::State(read_state(own))),
            Part::Module(module) => Some(Content::IgnoreChanges(
                self.modules.get(&module.calls).cloned().unwrap_or_default(),
            )),
            Part::Tool(_) => Some(Content::Tool(Tool::default())),
            Part::Signing(zone) if self.signed.contains(zone) => {
                Some(Content::Signing(Signing::Signed))
            }
            Part::Signing(_) => Some(Content::Signing(Signing::Unsigned)),
            Part::Probe(probe) if let Some(answer) = self.answers.get(probe) => {
                Some(Content::Answer(answer.clone()))
            }
            Part::Probe(Probe::Ds(_)) => Some(Content::Answer(Answer::NoDs)),
            _ => return Reading::Unreadable("timed out".into()),
        };
        content.map_or(Reading::Gone, Reading::Found)
    }

    fn put(&mut self, zone: ZoneId, set: RecordSet) {
        let sets = self.records.entry(zone).or_default();
        sets.retain(|other| other.key != set.key);
        sets.push(set);
    }

    fn role_of(&mut self, resource: &Resource) -> &mut Role {
        &mut self
            .objects
            .get_mut(&resource.id())
            .expect("a live object")
            .0
            .role
    }
}

/// The parts that a resource is read in.
impl Resource {
    pub fn details(&self) -> Part {
        Part::Object(self.id())
    }

    pub fn tags(&self) -> Part {
        Part::Tags(self.id())
    }

    pub fn listing(&self) -> Part {
        Part::Records(self.zone_id())
    }

    pub fn signing(&self) -> Part {
        Part::Signing(self.zone_id())
    }

    fn id(&self) -> ObjectId {
        let Declared::Object(object) = declared(self) else {
            panic!("not an object")
        };
        object.id
    }

    fn zone_id(&self) -> ZoneId {
        let ObjectId::Zone(zone) = self.id() else {
            panic!("not a zone")
        };
        zone
    }
}

pub fn state(name: &str) -> Part {
    Part::State(name.into())
}

fn read_state(resources: &[Resource]) -> State {
    let resources: Vec<&Value> = resources.iter().map(Resource::json).collect();
    let text = json!({ "version": 4, "lineage": "test", "resources": resources }).to_string();
    zonedrift_terraform::read_state(text.as_bytes()).expect("a valid state")
}

fn declared(resource: &Resource) -> Declared {
    let mut state = read_state(std::slice::from_ref(resource));
    state
        .resources
        .pop()
        .expect("a supported resource")
        .declared
}

fn plain(name: &DnsName, record_type: &str, values: &[&str]) -> RecordSet {
    let values = values.iter().map(|value| (*value).into()).collect();
    let data = RecordData {
        ttl: Some(300),
        values,
        ..RecordData::default()
    };
    RecordSet::new(RecordKey::new(name.clone(), record_type, None), data)
}

/// The live details of a healthy object.
fn role(object: &DeclaredObject, resource: &Resource) -> Role {
    let name_at = |value: &Value| name(value.as_str().expect("text"));
    let certificate = |status: &str, domains: &[String], validations| {
        Role::Certificate(Certificate {
            domains: domains.iter().map(|domain| name(domain)).collect(),
            publicly_issued: true,
            status: status.into(),
            expires: in_days(200),
            validations,
            ..Certificate::default()
        })
    };
    match &object.settings {
        Settings::AcmCertificate(settings) => {
            let options = resource.get("domain_validation_options").as_array();
            let validations = options.into_iter().flatten().map(|option| Validation {
                domain: name_at(&option["domain_name"]),
                record: Cname {
                    name: name_at(&option["resource_record_name"]),
                    target: name_at(&option["resource_record_value"]),
                },
            });
            certificate(
                "ISSUED",
                &settings.subject_alternative_names,
                validations.collect(),
            )
        }
        Settings::GoogleCertificate(settings) => {
            certificate("ACTIVE", &settings.managed.domains, Vec::new())
        }
        Settings::DnsAuthorization(settings) => {
            let record = &resource.get("dns_resource_record")[0];
            let record = Cname {
                name: name_at(&record["name"]),
                target: name_at(&record["data"]),
            };
            Role::Authorization(Validation {
                domain: name(&settings.domain),
                record,
            })
        }
        _ => object.zone.clone().map_or(Role::None, Role::Zone),
    }
}
