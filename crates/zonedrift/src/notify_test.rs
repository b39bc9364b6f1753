//! `zonedrift notify test`.

use std::path::Path;

use anyhow::ensure;
use zonedrift_config::{ApiConfig, Document, Inputs, destinations};
use zonedrift_notify::Notifier;

use crate::{Exit, print};

pub async fn run(name: Option<&str>, config: Option<&Path>) -> anyhow::Result<Exit> {
    let inputs = Inputs::default();
    let document = Document::read(config, &inputs)?;
    let mut chosen = destinations(&document)?;
    let public_url = ApiConfig::new(&document)?.public_url;
    ensure!(
        !chosen.is_empty(),
        "there is no destination; set SLACK_WEBHOOK_URL, or add [[notify]] to the config"
    );
    if let Some(name) = name {
        let names = Vec::from_iter(chosen.iter().map(|each| each.route.destination.clone()));
        chosen.retain(|each| each.route.destination == name);
        ensure!(
            !chosen.is_empty(),
            "no destination is named `{name}`; there are {}",
            names.join(", ")
        );
    }
    let mut exit = Exit::Clean;
    for destination in chosen {
        let Notifier { name, channel } =
            Notifier::new(destination, public_url.as_ref(), Default::default())?;
        match channel.send_test().await {
            Ok(()) => print(&format!("{name}: sent\n"))?,
            Err(cause) => {
                print(&format!("{name}: FAILED: {cause}\n"))?;
                exit = Exit::Error;
            }
        }
    }
    Ok(exit)
}
