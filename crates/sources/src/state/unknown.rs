//! A placeholder for a backend that could not be determined, so that its state is reported as
//! unreadable.

use async_trait::async_trait;
use zonedrift_model::Lock;

use super::backend::{Backend, Fetched};
use super::error::{Result, error};

pub struct Unknown {
    pub name: String,
    pub cause: String,
}

#[async_trait]
impl Backend for Unknown {
    fn prefix(&self) -> String {
        self.name.clone()
    }

    fn workspace_key(&self, _: &str, _: &str) -> Option<String> {
        None
    }

    async fn list(&self, _: &str, _: Option<usize>) -> Result<Vec<String>> {
        Err(error(&self.cause))
    }

    async fn lock(&self, _: &str) -> Result<Option<Lock>> {
        Err(error(&self.cause))
    }

    async fn fetch(&self, _: &str, _: Option<&str>) -> Result<Fetched> {
        Err(error(&self.cause))
    }
}
