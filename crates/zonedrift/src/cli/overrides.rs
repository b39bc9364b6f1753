//! Converts the flags into the overrides of the config crate, which does not depend on clap.

use zonedrift_config::{
    BackendDefaults, Config, ConfigOverrides, Document, HostOverrides, WatchOverrides,
};

use super::invocation::invocation;
use super::{EstateArgs, HostArgs, ServeArgs};

impl EstateArgs {
    pub fn config(&self, document: &Document<'_>) -> anyhow::Result<Config> {
        let mut config = Config::new(&self.overrides(), document)?;
        config.invocation = invocation(self, &config.states);
        Ok(config)
    }

    pub fn overrides(&self) -> ConfigOverrides {
        let driftctl = &self.driftctl;
        ConfigOverrides {
            from: self.from.clone(),
            terraform_dir: self.terraform_dir.clone(),
            workspaces: self.workspaces.clone(),
            role_name: self.role_name.clone(),
            driftignore: self.driftignore.clone(),
            ignore_patterns: driftctl.ignore.clone(),
            resolve: self.resolve,
            discover: self.discover,
            check_targets: self.check_targets,
            resolver: self.resolver,
            log_format: self.log_format,
            log_level: self.log_level,
            backends: BackendDefaults {
                headers: driftctl.headers.clone(),
                tfc_token: driftctl.tfc_token.clone(),
                tfc_endpoint: driftctl.tfc_endpoint.clone(),
                azurerm_storage_account: driftctl.azurerm_storage_account.clone(),
                azurerm_account_key: driftctl.azurerm_account_key.clone(),
            },
        }
    }
}

impl HostArgs {
    pub fn overrides(&self) -> HostOverrides {
        HostOverrides {
            listen: self.listen,
            no_auth: self.no_auth,
            data_dir: self.data_dir.clone(),
            postgres_bin: self.postgres_bin.clone(),
        }
    }
}

impl ServeArgs {
    pub fn overrides(&self) -> WatchOverrides {
        WatchOverrides {
            interval: self.interval,
            confirm_after: self.confirm_after,
            attribution: self.audit.attribution,
        }
    }
}
