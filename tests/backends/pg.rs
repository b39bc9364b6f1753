//! A real Postgres, read by a user who may only select, with every statement of that user logged.

use std::io::Write;
use std::process::{Child, Stdio};

use super::contract::{Backend, contract};
use super::{assert_fails, state_with, states_read};
use crate::support::{Postgres, World, eventually};

const PASSWORD: &str = "planted-it's a password";
const IN_URL: &str = "planted-it's%20a%20password";

struct Pg {
    /// The session that holds the lock.
    holder: Option<Child>,
    server: Postgres,
}

contract!(Pg);

impl Pg {
    fn session(&self, sql: &str) -> Child {
        let mut psql = self.server.psql();
        let mut session = psql
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("psql");
        writeln!(session.stdin.as_mut().expect("a pipe"), "{sql};").expect("a running psql");
        session
    }

    fn run(&self, sql: &str) -> String {
        let output = self.session(sql).wait_with_output().expect("psql");
        assert!(output.status.success(), "{sql}");
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    /// The socket's folder, as a URL has it.
    fn host(&self) -> String {
        self.run("SHOW unix_socket_directories").replace('/', "%2F")
    }

    fn statements(&self) -> Vec<String> {
        let log = self.server.log();
        let entries = log
            .split("LOG:  ")
            .filter(|entry| entry.starts_with("execute") || entry.starts_with("statement"));
        entries
            .filter_map(|entry| Some(entry.split_once(": ")?.1.to_owned()))
            .collect()
    }
}

impl Backend for Pg {
    const DENIED: &str = "SELECT on terraform_remote_state.states";
    const ABSENT: &str = "no such workspace";

    fn start() -> Self {
        let pg = Self {
            holder: None,
            server: Postgres::running(),
        };
        pg.run(&format!(
            "CREATE SCHEMA terraform_remote_state;
             CREATE TABLE terraform_remote_state.states (id bigserial, name text UNIQUE, data text);
             CREATE USER reader PASSWORD $${PASSWORD}$$;
             ALTER USER reader SET log_statement = 'all';
             GRANT USAGE ON SCHEMA terraform_remote_state TO reader;
             GRANT SELECT ON terraform_remote_state.states TO reader"
        ));
        pg
    }

    fn config(&self) -> String {
        format!(r#"from = "pg://reader:{IN_URL}@{}/postgres""#, self.host())
    }

    fn name(&self, workspace: &str) -> String {
        format!(
            "pg://{}:5432/postgres/terraform_remote_state/{workspace}",
            self.host()
        )
    }

    fn put(&self, workspace: &str, state: &str) {
        self.run(&format!(
            "INSERT INTO terraform_remote_state.states (name, data) VALUES ('{workspace}', $${state}$$)
             ON CONFLICT (name) DO UPDATE SET data = excluded.data"
        ));
    }

    fn lock(&mut self, workspace: &str) {
        self.holder = Some(self.session(&format!(
            "SELECT pg_advisory_lock(id) FROM terraform_remote_state.states WHERE name = '{workspace}'"
        )));
        eventually("the lock", || {
            let held = self.run("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'");
            (held == "1").then_some(()).ok_or(held)
        });
    }

    fn unlock(&mut self, _: &str) {
        if let Some(mut holder) = self.holder.take() {
            // This closes its input, which ends it.
            holder.wait().expect("psql");
        }
    }

    fn deny(&self) {
        self.run("REVOKE SELECT ON terraform_remote_state.states FROM reader");
    }

    fn downloads(&self) -> usize {
        self.statements()
            .iter()
            .filter(|sql| sql.contains("convert_to(data"))
            .count()
    }

    fn writes(&self) -> Vec<String> {
        let reads = |sql: &String| sql.starts_with("SELECT") && !sql.contains("advisory_");
        self.statements()
            .into_iter()
            .filter(|sql| !reads(sql))
            .collect()
    }
}

impl Drop for Pg {
    fn drop(&mut self) {
        self.unlock("");
    }
}

#[test]
fn the_connection_is_a_url_or_pairs_or_variables() {
    let (world, pg) = (World::example(), Pg::start());
    pg.put("default", &state_with("gone"));
    let (host, folder) = (pg.host(), pg.host().replace("%2F", "/"));
    let pairs =
        format!(r"host={folder} user = reader dbname=postgres password='planted-it\'s a password'");
    for program in [
        world.scan(&["pg://"]).env("PG_CONN_STR", pairs),
        world.scan(&["pg://"]).env(
            "PG_CONN_STR",
            format!("postgres://reader:{IN_URL}@{host}/postgres"),
        ),
        (world.scan(&[&format!(
            "postgres://reader@{host}/postgres/terraform_remote_state/*"
        )]))
        .env("PGPASSWORD", PASSWORD),
    ] {
        assert_eq!(states_read(&program.json()), [pg.name("default")]);
    }
}

#[test]
fn each_wrong_part_of_the_url_is_named() {
    let (world, pg) = (World::example(), Pg::start());
    let host = pg.host();
    for (url, advice) in [
        (
            format!("pg://reader:planted-old@{host}/postgres"),
            "rejected the login",
        ),
        (
            format!("pg://reader:{IN_URL}@{host}/other"),
            "no such database",
        ),
        (
            format!("pg://reader:{IN_URL}@{host}/postgres/other"),
            "no table other.states",
        ),
        (
            format!("pg://reader:{IN_URL}@{host}:1/postgres"),
            "cannot reach Postgres",
        ),
        (
            format!("pg://reader:1/planted-rest@{host}/postgres"),
            "percent-encode",
        ),
    ] {
        assert_fails(world.scan(&[&url]), advice);
    }
}
