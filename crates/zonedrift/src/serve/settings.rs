use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use zonedrift_config::{
    ApiConfig, Config, Document, HostSettings, ReconcileSettings, WatchSettings,
};
use zonedrift_engine::lifecycle::Policy;
use zonedrift_notify::{Heartbeat, Notifier};
use zonedrift_readers::Readers;
use zonedrift_server::{DestinationSettings, ServerSettings};

use crate::cli::ServeArgs;

/// Everything that a reload can change, fully validated.
pub struct DaemonSettings {
    pub config: Config,
    pub policy: Policy,
    pub retention: Duration,
    pub history_retention: Duration,
    pub notifiers: Vec<Arc<Notifier>>,
    pub heartbeat: Option<Heartbeat>,
    pub reconciling: ReconcileSettings,
    pub attribution_delay: Option<Duration>,
    pub server: Arc<ServerSettings>,
}

impl DaemonSettings {
    pub fn load(
        config: Config,
        args: &ServeArgs,
        document: &Document<'_>,
        host: &HostSettings,
    ) -> anyhow::Result<Self> {
        Self::new(
            config,
            WatchSettings::new(&args.overrides(), document)?,
            ApiConfig::new(document)?,
            host,
        )
    }

    pub fn new(
        config: Config,
        watch: WatchSettings,
        api: ApiConfig,
        host: &HostSettings,
    ) -> anyhow::Result<Self> {
        host.ensure_auth_if_exposed(&api)?;
        ensure!(
            !config.reads_standard_input(),
            "standard input can be read only once, so it cannot be watched; name the state's backend"
        );
        // This also validates the state locations. Each generation of workers builds its own readers.
        let catalog = Readers::for_scan(&config)?.catalog;
        let connect = |destination| {
            Notifier::new(
                destination,
                api.public_url.as_ref(),
                config.invocation.clone(),
            )
            .map(Arc::new)
        };
        let notifiers = watch
            .destinations
            .into_iter()
            .map(connect)
            .collect::<anyhow::Result<Vec<_>>>()?;
        let heartbeat = watch
            .heartbeat_url
            .map(|url| Heartbeat::new(url, watch.policy.interval.unsigned_abs()))
            .transpose()?;
        let destinations = notifiers
            .iter()
            .zip(&watch.policy.routes)
            .map(|(notifier, route)| DestinationSettings {
                name: notifier.name.clone(),
                matcher: route.matcher.clone(),
                follows_acknowledgements: notifier.channel.follows_acknowledgements(),
            })
            .collect();
        config.log_warnings();
        api.warnings()
            .for_each(|warning| tracing::warn!("{warning}"));
        let server = Arc::new(ServerSettings {
            access: api,
            destinations,
            invocation: config.invocation.clone(),
            options: config.options.clone().for_plans(),
            align_states: Box::new(move |inventory| drop(catalog.align(inventory))),
        });
        Ok(Self {
            config,
            policy: watch.policy,
            retention: watch.retention,
            history_retention: watch.history_retention,
            notifiers,
            heartbeat,
            reconciling: watch.reconciling,
            attribution_delay: watch.attribution_delay,
            server,
        })
    }
}
