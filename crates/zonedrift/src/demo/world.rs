//! The simulated estate. Each fault in it is described in `docs/demo.md`.

use std::path::Path;

use zonedrift_config::{Config, Document, Inputs, Resolver};
use zonedrift_engine::ignore::DriftIgnore;
use zonedrift_fakecloud::{Estate, FakeCloud, FakeDns};

use crate::cli::EstateArgs;

const STATES: [(&str, &str); 4] = [
    ("demo/aws.tfstate", include_str!("estate/aws.tfstate")),
    ("demo/europe.tfstate", include_str!("estate/europe.tfstate")),
    ("demo/google.tfstate", include_str!("estate/google.tfstate")),
    (
        "demo/marketing.tfstate",
        include_str!("estate/marketing.tfstate"),
    ),
];

/// A plan for `demo/marketing.tfstate` that harms another state.
pub const PLAN: &[u8] = include_bytes!("estate/marketing-plan.json");

pub struct Simulation {
    pub cloud: FakeCloud,
    dns: FakeDns,
}

impl Simulation {
    pub async fn start() -> anyhow::Result<Self> {
        let mut estate: Estate = serde_json::from_str(include_str!("estate/clouds.json"))?;
        estate
            .objects
            .extend(STATES.map(|(key, state)| (key.to_owned(), state.to_owned())));
        let records: Vec<&str> = include_str!("estate/internet.zone").lines().collect();
        Ok(Self {
            cloud: FakeCloud::start(estate).await?,
            dns: FakeDns::start(&records).await?,
        })
    }

    pub fn config<'a>(&self, inputs: &'a Inputs) -> anyhow::Result<(Document<'a>, Config)> {
        let document = Document::parse(
            include_str!("estate/zonedrift.toml"),
            Path::new("demo"),
            inputs,
        )?;
        let args = EstateArgs {
            from: STATES.map(|(key, _)| format!("s3://{key}")).into(),
            ..EstateArgs::default()
        };
        let mut config = args.config(&document)?;
        let url = self.cloud.url();
        config.options.driftignore = DriftIgnore::default();
        config.resolver = Some(Resolver(self.dns.address()));
        config.name_server_port = self.dns.address().port();
        config.clouds.simulate_at(&url);
        config.options.providers_off = config.clouds.providers_off();
        // Set it explicitly, so that it overrides the S3 backend's own environment variables.
        for state in &mut config.states {
            state
                .backend
                .values
                .insert("endpoints.s3".into(), url.clone());
        }
        Ok((document, config))
    }
}
