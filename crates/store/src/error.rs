use sqlx::migrate::MigrateError;

/// Why a database call failed.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(
        "DATABASE_URL is not a Postgres URL; write it as postgres://USER:PASSWORD@HOST/DATABASE"
    )]
    Url,
    #[error("database: {}", describe(.0))]
    Database(sqlx::Error),
    #[error(
        "the role in DATABASE_URL may not create tables; run `ALTER DATABASE … OWNER TO …`, or grant it CREATE on the schema"
    )]
    MayNotCreate,
    #[error("the database in DATABASE_URL is read-only; name the primary, and not a standby")]
    ReadOnly,
    #[error(
        "DATABASE_URL names a pooler in transaction mode, which loses the prepared statements and the locks that zonedrift needs; set `pool_mode = session` for this database, or name Postgres itself"
    )]
    TransactionPooling,
    #[error(
        "the database was written by a newer zonedrift (migration {0}); run that version or a later one"
    )]
    NewerSchema(i64),
    #[error("cannot migrate the database: {0}")]
    Migration(MigrateError),
    #[error("the database holds a row that cannot be understood: {0}")]
    Corrupt(String),
    #[error("another replica may have taken over this job")]
    LeaseLost,
}

impl StoreError {
    /// Whether the call failed for lack of a usable connection, and not because of its query.
    pub fn is_outage(&self) -> bool {
        matches!(
            self,
            Self::Database(sqlx::Error::PoolTimedOut) | Self::ReadOnly
        )
    }

    /// Whether a retry may succeed, unlike after an authentication or permission error.
    pub fn is_temporary(&self) -> bool {
        match self {
            Self::Database(sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut) => true,
            // The address may lead to the primary again once a failover is over.
            Self::ReadOnly => true,
            // SQLSTATE class 57 covers startup and shutdown, 53 insufficient resources, and 40
            // deadlocks, such as between a migration and a replica of the previous version.
            Self::Database(sqlx::Error::Database(error)) => error.code().is_some_and(|code| {
                ["57", "53", "40"]
                    .iter()
                    .any(|class| code.starts_with(class))
            }),
            _ => false,
        }
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(error)
    }
}

impl From<MigrateError> for StoreError {
    fn from(error: MigrateError) -> Self {
        match error {
            MigrateError::VersionMissing(version) => Self::NewerSchema(version),
            MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _) => {
                Self::Database(error)
            }
            error => Self::Migration(error),
        }
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Corrupt(error.to_string())
    }
}

impl From<strum::ParseError> for StoreError {
    fn from(error: strum::ParseError) -> Self {
        Self::Corrupt(error.to_string())
    }
}

fn describe(error: &sqlx::Error) -> String {
    match error {
        // sqlx would add a line number in Postgres's own source.
        sqlx::Error::Database(error) => error.message().to_owned(),
        sqlx::Error::PoolTimedOut => {
            "timed out waiting for a connection; the server, or a pooler in front of it, is down or has no free connections".into()
        }
        other => other.to_string(),
    }
}
