//! The event feed, in pages and as a stream.

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::{
    answer, call, drifted, id_of, lines, listed, one_by_one, post, watch_drifted, with_tokens,
};
use crate::support::{Daemon, MAIN, Postgres, Record, Response, World, block_on};

pub struct Stream {
    response: reqwest::Response,
    unread: Vec<u8>,
    last_id: String,
}

impl Stream {
    /// Returns once the daemon has said where it starts.
    pub fn open(request: RequestBuilder) -> Self {
        let response = block_on(async { request.send().await }).expect("an answer");
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        let mut stream = Self {
            response,
            unread: Vec::new(),
            last_id: String::new(),
        };
        assert_eq!(stream.message(), Some(None));
        stream
    }

    /// The data of the next message, if it has any; `None` at the end of the stream.
    fn message(&mut self) -> Option<Option<Value>> {
        loop {
            if let Some(end) = self.unread.windows(2).position(|pair| pair == b"\n\n") {
                let message = String::from_utf8(self.unread.drain(..end + 2).collect());
                let message = message.expect("text");
                let field = |name| message.lines().find_map(|line| line.strip_prefix(name));
                self.last_id = field("id: ").unwrap_or(&self.last_id).to_owned();
                return Some(field("data: ").map(|data| data.parse().expect(data)));
            }
            self.unread
                .extend(block_on(self.response.chunk()).expect("a stream that moves")?);
        }
    }

    pub fn event(&mut self) -> Option<String> {
        let event = std::iter::from_fn(|| self.message()).flatten().next()?;
        assert_eq!(event["id"].to_string(), self.last_id);
        lines(&json!([event]), &["/event", "/finding/name"]).pop()
    }
}

fn follow(daemon: &Daemon<'_>, query: &str) -> RequestBuilder {
    call(daemon, Method::GET, &format!("events/stream{query}"))
}

#[test]
fn events_are_paged_in_either_order_and_by_finding() {
    let world = drifted();
    let daemon = watch_drifted(world.serve(&[]));
    let id = id_of(&daemon, "mail");
    answer(
        post(&daemon, &format!("findings/{id}/acknowledge"), json!({})),
        200,
    );

    let oldest = one_by_one(&daemon, "events?sort=oldest");
    assert_eq!(
        lines(&oldest, &["/event"]),
        ["opened", "opened", "opened", "opened", "acknowledged"]
    );
    let mut newest = lines(&one_by_one(&daemon, "events"), &["/id"]);
    newest.reverse();
    assert_eq!(newest, lines(&oldest, &["/id"]));
    let own = format!("events?finding={id}");
    assert_eq!(
        listed(&daemon, &own, &["/event"]),
        ["acknowledged", "opened"]
    );
    assert_eq!(daemon.api(&own)["total"], 2);
}

#[test]
fn a_stream_resumes_on_another_replica_with_nothing_lost_or_repeated() {
    let (world, postgres) = (World::example(), Postgres::running());
    let replica = || {
        world
            .serve(&[MAIN])
            .env("DATABASE_URL", postgres.url())
            .start()
    };
    let add = |name| world.edit_record(Record::a(name, "203.0.113.7"));
    let first = replica();
    add("a.example.com");
    first.wait_for_findings("open", &["unmanaged a.example.com"]);

    // The first replica evaluates, so the second can know of this only from the database.
    let second = replica();
    let mut streams = [&first, &second].map(|daemon| Stream::open(follow(daemon, "")));
    add("b.example.com");
    for stream in &mut streams {
        assert_eq!(stream.event().as_deref(), Some("opened b.example.com"));
    }
    let [_, mut cut_off] = streams;
    second.stop();
    assert_eq!(cut_off.event(), None);

    let id = id_of(&first, "a.example.com");
    answer(
        post(&first, &format!("findings/{id}/acknowledge"), json!({})),
        200,
    );
    let resume = follow(&first, "?after=0").header("last-event-id", &cut_off.last_id);
    let mut resumed = Stream::open(resume);
    assert_eq!(
        resumed.event().as_deref(),
        Some("acknowledged a.example.com")
    );

    let mut replay = Stream::open(follow(&first, "?after=0"));
    assert_eq!(replay.event().as_deref(), Some("opened a.example.com"));
    let mut from_another_database = Stream::open(follow(&first, "?after=5000"));
    add("c.example.com");
    for stream in [&mut resumed, &mut from_another_database] {
        assert_eq!(stream.event().as_deref(), Some("opened c.example.com"));
    }
}

#[test]
fn a_stream_does_not_outlive_its_token() {
    let world = World::example();
    let daemon = with_tokens(world.serve(&[MAIN])).start();
    let mut stream = Stream::open(follow(&daemon, ""));
    world.write("zonedrift.toml", "");
    assert_eq!(stream.event(), None);
    assert_eq!(Response::to(follow(&daemon, "")).status, 401);
}
