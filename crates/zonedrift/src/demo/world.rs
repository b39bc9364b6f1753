//! The simulated estate. Each fault in it is described in `docs/demo.md`.

use zonedrift_engine::Options;
use zonedrift_fakecloud::{Estate, FakeCloud, FakeDns};
use zonedrift_sources::Budget;
use zonedrift_sources::aws::Aws;
use zonedrift_sources::google::GoogleAccess;

use crate::cli::EstateArgs;
use crate::config::{Config, File, Resolver};
use crate::readers::Readers;

const STATES: [(&str, &str); 3] = [
    ("demo/aws.tfstate", include_str!("estate/aws.tfstate")),
    ("demo/google.tfstate", include_str!("estate/google.tfstate")),
    ("demo/marketing.tfstate", include_str!("estate/marketing.tfstate")),
];

pub struct World {
    pub cloud: FakeCloud,
    dns: FakeDns,
}

impl World {
    pub async fn start() -> anyhow::Result<Self> {
        let mut estate: Estate = serde_json::from_str(include_str!("estate/clouds.json"))?;
        estate.objects.extend(STATES.map(|(key, state)| (key.to_owned(), state.to_owned())));
        let records: Vec<&str> = include_str!("estate/internet.zone").lines().collect();
        Ok(Self { cloud: FakeCloud::start(estate).await?, dns: FakeDns::start(&records).await? })
    }

    pub fn readers(&self) -> anyhow::Result<(Readers, Options)> {
        let args = EstateArgs {
            from: STATES.map(|(key, _)| format!("s3://{key}")).into(),
            resolve: Some(true),
            resolver: Some(Resolver(self.dns.address())),
            ..EstateArgs::default()
        };
        let config = Config::merge(
            &args,
            File { name_server_port: Some(self.dns.address().port()), ..File::default() },
        )?;
        let url = self.cloud.url();
        let google = GoogleAccess {
            access_token: Some("simulated".into()),
            dns_endpoint: Some(url.clone()),
            compute_endpoint: Some(url.clone()),
            certificate_manager_endpoint: Some(url.clone()),
        };
        Ok((
            Readers::with(&config, Aws::simulated(&url, Budget::new(50, 50)), google),
            config.options,
        ))
    }
}
