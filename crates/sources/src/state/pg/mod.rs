//! `pg://USER@HOST/DATABASE[/SCHEMA[/WORKSPACE]]`, or `pg://` for the database in the settings.
//! A key is a workspace's name.

mod conn_str;

use std::io::{self, Cursor};

use async_trait::async_trait;
use futures_util::{StreamExt, stream};
use percent_encoding::percent_decode_str;
use sqlx::postgres::{PgConnectOptions, PgRow};
use sqlx::{AssertSqlSafe, Connection, FromRow, PgConnection};
use tokio::sync::mpsc;
use tokio_util::io::{StreamReader, SyncIoBridge};
use zonedrift_model::Lock;

use super::backend::{Access, Backend, BackendAndKey, BackendType, Fetched, Url, with_timeout};
use super::body::Body;
use super::body::too_large;
use super::error::{BackendError, Result, error};
use super::settings::BackendSettings;
use crate::failure::root_cause;

const SERVICE: &str = "Postgres";
const DEFAULT_TABLE: &str = "states";
const PIECE_BYTES: usize = 1 << 20;

pub const BACKEND_TYPE: BackendType = BackendType {
    schemes: &["pg", "postgres", "postgresql"],
    blocks: &["pg"],
    settings: &["conn_str", "schema_name", "table_name"],
    url: |_| Ok("pg://".into()),
    connect,
};

/// Each read opens its own connection, so none stays open between polls.
#[derive(Clone)]
struct Pg {
    options: PgConnectOptions,
    schema: String,
    table: String,
    max_bytes: u64,
}

fn connect(url: Url<'_>, settings: &BackendSettings, access: &Access) -> Result<BackendAndKey> {
    let (address, query) = url.rest.split_once('?').unwrap_or((url.rest, ""));
    let parts: Vec<_> = address.splitn(4, '/').collect();
    // A `/` or `?` in a password would put the rest of it into the state's name.
    if parts.iter().skip(1).any(|part| part.contains('@'))
        || parts.len() == 1 && !address.contains('@') && query.contains('@')
    {
        return Err(conn_str::malformed());
    }
    let part = |index: usize| {
        let part = parts.get(index).filter(|part| !part.is_empty())?;
        Some(percent_decode_str(part).decode_utf8_lossy().into_owned())
    };
    let options = conn_str::parse(&match (part(0), part(1), query) {
        (None, None, "") => settings
            .get("conn_str", &["PG_CONN_STR"])
            .unwrap_or_default(),
        _ => format!(
            "postgres://{}?{query}",
            parts[..parts.len().min(2)].join("/")
        ),
    })?;
    let schema = part(2).or_else(|| settings.get("schema_name", &["PG_SCHEMA_NAME"]));
    let table = settings.get("table_name", &["PG_TABLE_NAME"]);
    let pg = Pg {
        options,
        schema: schema.unwrap_or_else(|| "terraform_remote_state".into()),
        table: table.unwrap_or_else(|| DEFAULT_TABLE.into()),
        max_bytes: access.max_state_bytes,
    };
    Ok((Box::new(pg), part(3).unwrap_or_else(|| "default".into())))
}

#[async_trait]
impl Backend for Pg {
    fn prefix(&self) -> String {
        let Self {
            options,
            schema,
            table,
            ..
        } = self;
        let socket = options
            .get_socket()
            .map(|folder| folder.display().to_string());
        let host = socket
            .as_deref()
            .unwrap_or(options.get_host())
            .replace('/', "%2F");
        let database = options.get_database().unwrap_or(options.get_username());
        let table = if table == DEFAULT_TABLE {
            String::new()
        } else {
            format!(".{table}")
        };
        format!(
            "pg://{host}:{}/{database}/{schema}{table}/",
            options.get_port()
        )
    }

    fn workspace_key(&self, _: &str, workspace: &str) -> Option<String> {
        Some(workspace.to_owned())
    }

    fn workspace_of<'k>(&self, key: &'k str) -> Option<&'k str> {
        Some(key)
    }

    async fn list(&self, start: &str, _: Option<usize>) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT name FROM {} WHERE strpos(name, $1) = 1",
            self.quoted_table()
        );
        Ok(self
            .rows(sql, start)
            .await?
            .into_iter()
            .map(|(name,)| name)
            .collect())
    }

    /// Terraform holds an advisory lock on the row's id. It is looked up in `pg_locks`, since
    /// trying to acquire it could make an apply fail.
    async fn lock(&self, key: &str) -> Result<Option<Lock>> {
        let sql = format!(
            "SELECT coalesce(held.pid, 0)::text, coalesce(holder.usename::text, '')
             FROM {} state
             JOIN pg_locks held ON (held.classid::bigint << 32 | held.objid::bigint) = state.id
             JOIN pg_database db ON db.oid = held.database AND db.datname = current_database()
             LEFT JOIN pg_stat_activity holder ON holder.pid = held.pid
             WHERE state.name = $1 AND held.locktype = 'advisory' AND held.objsubid = 1
                 AND held.granted",
            self.quoted_table()
        );
        Ok(self
            .rows(sql, key)
            .await?
            .pop()
            .map(|(id, who)| Lock { id, who }))
    }

    async fn fetch(&self, key: &str, known: Option<&str>) -> Result<Fetched> {
        let sql = format!(
            "SELECT md5(data), octet_length(data) FROM {} WHERE name = $1 AND data IS NOT NULL",
            self.quoted_table()
        );
        let Some((version, size)) = self.rows::<(String, i32)>(sql, key).await?.pop() else {
            return Ok(Fetched::Absent("no such workspace; check its name".into()));
        };
        if known == Some(&version) {
            return Ok(Fetched::Unchanged);
        }
        let size = u64::from(size.unsigned_abs());
        if size > self.max_bytes {
            return Err(error(too_large(self.max_bytes).to_string()));
        }
        let (sender, mut receiver) = mpsc::channel(1);
        let pg = self.clone();
        let key = key.to_owned();
        tokio::spawn(async move {
            if let Err(cause) = pg.send_pieces(&key, &sender).await {
                // The send fails only if the reader was dropped, and then the error no longer
                // matters.
                let _ = sender.send(Err(io::Error::other(cause))).await;
            }
        });
        let pieces = stream::poll_fn(move |context| receiver.poll_recv(context));
        let bytes = Box::new(SyncIoBridge::new(StreamReader::new(pieces)));
        Ok(Fetched::Body(Body {
            size: Some(size),
            version: Some(version),
            bytes,
        }))
    }
}

impl Pg {
    fn quoted_table(&self) -> String {
        [&self.schema, &self.table]
            .map(|name| format!("\"{}\"", name.replace('"', "\"\"")))
            .join(".")
    }

    async fn open(&self) -> Result<PgConnection> {
        let connection = with_timeout(SERVICE, PgConnection::connect_with(&self.options)).await?;
        connection.map_err(|cause| self.explain(&cause))
    }

    async fn rows<T>(&self, sql: String, parameter: &str) -> Result<Vec<T>>
    where
        T: for<'row> FromRow<'row, PgRow> + Send + Unpin,
    {
        let mut connection = self.open().await?;
        let query = sqlx::query_as(AssertSqlSafe(sql)).bind(parameter);
        let rows = with_timeout(SERVICE, query.fetch_all(&mut connection)).await?;
        // A failed close is harmless: closing cleanly only avoids a line in the server's log.
        let _ = with_timeout(SERVICE, connection.close()).await;
        rows.map_err(|cause| self.explain(&cause))
    }

    /// Streams the state as many small rows, since the driver holds each whole row in memory.
    async fn send_pieces(
        &self,
        key: &str,
        sender: &mpsc::Sender<io::Result<Cursor<Vec<u8>>>>,
    ) -> Result<()> {
        // `OFFSET 0` makes Postgres convert the text once instead of once per piece.
        let sql = format!(
            "SELECT substring(bytes FROM generate_series(1, length(bytes), {PIECE_BYTES}) FOR {PIECE_BYTES})
             FROM (SELECT convert_to(data, 'UTF8') AS bytes FROM {} WHERE name = $1 OFFSET 0) state",
            self.quoted_table()
        );
        let mut connection = self.open().await?;
        let mut pieces = sqlx::query_scalar(AssertSqlSafe(sql))
            .bind(key)
            .fetch(&mut connection);
        while let Some(piece) = with_timeout(SERVICE, pieces.next()).await? {
            let piece = piece.map_err(|cause| self.explain(&cause))?;
            if sender.send(Ok(Cursor::new(piece))).await.is_err() {
                return Ok(());
            }
        }
        drop(pieces);
        let _ = with_timeout(SERVICE, connection.close()).await;
        Ok(())
    }

    fn explain(&self, cause: &sqlx::Error) -> BackendError {
        let Self { schema, table, .. } = self;
        let Some(refusal) = cause.as_database_error() else {
            return error(format!(
                "cannot reach Postgres ({}); check the host, the port and `sslmode`",
                root_cause(cause)
            ));
        };
        error(match refusal.code().as_deref().unwrap_or_default() {
            "28P01" | "28000" => {
                "Postgres rejected the login; check the user, the password and pg_hba.conf".into()
            }
            "3D000" => "no such database; check its name".into(),
            "3F000" | "42P01" => format!("there is no table {schema}.{table}; check `schema_name`"),
            "42501" => format!(
                "access denied; grant CONNECT on the database, USAGE on the schema {schema} and SELECT on {schema}.{table}"
            ),
            code => format!("Postgres refused the query (SQLSTATE {code}); see its log"),
        })
    }
}
