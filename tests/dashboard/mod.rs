//! The dashboard over plain HTTP. What needs a browser is in `interop/test_dashboard.py`.

mod forms;
mod status;

use std::collections::BTreeSet;

use reqwest::redirect::Policy;
use reqwest::{Client, Method, RequestBuilder};
use url::form_urlencoded;

use crate::support::{
    Daemon, MAIN, Postgres, Record, Response, World, assert_contains, assert_lacks, eventually,
    items, state, text,
};

const WRITER: &str = "the-secret-that-writes";
const READER: &str = "the-secret-that-reads";
pub const OWN_PAGE: (&str, &str) = ("sec-fetch-site", "same-origin");
const LISTS: [&str; 8] = [
    "/",
    "/findings",
    "/certificates",
    "/zones",
    "/sources",
    "/silences",
    "/forgiven",
    "/ignored",
];

pub type Headers<'a> = &'a [(&'a str, &'a str)];

/// As a browser asks, except that no redirect is followed.
fn send(request: RequestBuilder, headers: Headers<'_>) -> Response {
    let request = (headers.iter().chain(&[("accept", "text/html")]))
        .fold(request, |request, (name, value)| {
            request.header(*name, *value)
        });
    let client = Client::builder()
        .no_proxy()
        .redirect(Policy::none())
        .build()
        .expect("a client");
    Response::to(RequestBuilder::from_parts(
        client,
        request.build().expect("a request"),
    ))
}

pub fn visit(daemon: &Daemon<'_>, path: &str, headers: Headers<'_>) -> Response {
    send(daemon.prepare(Method::GET, path), headers)
}

pub fn submit(
    daemon: &Daemon<'_>,
    path: &str,
    fields: Headers<'_>,
    headers: Headers<'_>,
) -> Response {
    let body = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(fields)
        .finish();
    send(daemon.prepare(Method::POST, path).body(body), headers)
}

#[track_caller]
fn header<'a>(response: &'a Response, name: &str) -> &'a str {
    response.headers[name].to_str().expect("text")
}

/// Returns the cookie as a browser sends it back.
#[track_caller]
fn sign_in(daemon: &Daemon<'_>, token: &str) -> String {
    let response = submit(daemon, "/sign-in", &[("token", token)], &[OWN_PAGE]);
    header(&response, "set-cookie")
        .split(';')
        .next()
        .expect("a cookie")
        .to_owned()
}

fn drifted() -> World {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "192.0.2.66"));
    world
}

fn guarded(world: &World) -> Daemon<'_> {
    (world
        .serve(&[MAIN])
        .env("ZONEDRIFT_API_TOKEN", WRITER)
        .env("READER", READER))
    .config(r#"api.token = [{ name = "viewer", secret = { env = "READER" } }]"#)
    .start()
}

/// The page of the one finding in [`drifted`].
#[track_caller]
fn finding_path(daemon: &Daemon<'_>) -> String {
    let open = daemon.wait_for_findings("open", &["changed www.example.com"]);
    format!("/findings/{}", text(&open["items"][0]["id"]))
}

/// Every page that links lead to, each of which must answer 200 under the strict policy.
pub fn crawl(daemon: &Daemon<'_>, headers: Headers<'_>) -> Vec<(String, String)> {
    let (mut waiting, mut seen, mut pages) = (vec!["/".to_owned()], BTreeSet::new(), Vec::new());
    while let Some(path) = waiting.pop() {
        if !seen.insert(path.clone()) {
            continue;
        }
        let response = visit(daemon, &path, headers);
        assert_eq!(response.status, 200, "{path}: {}", response.body);
        if !header(&response, "content-type").starts_with("text/html") {
            continue;
        }
        let policy = header(&response, "content-security-policy");
        assert_contains(policy, "default-src 'none'");
        assert_contains(policy, "frame-ancestors 'none'");
        assert_lacks(policy, "unsafe");
        for inline in ["<style", " style=\"", "<script>"] {
            assert_lacks(&response.body, inline);
        }
        for rest in [" href=\"", " src=\""]
            .iter()
            .flat_map(|mark| response.body.split(mark).skip(1))
        {
            let link = rest
                .split('"')
                .next()
                .expect("a link")
                .replace("&#38;", "&")
                .replace("&amp;", "&");
            assert!(
                link.starts_with(['/', '#']) && !link.starts_with("//"),
                "{link} on {path}"
            );
            waiting.extend(link.starts_with('/').then_some(link));
        }
        pages.push((path, response.body));
    }
    pages
}

/// Reloads a page until it has `wanted`, and returns it.
#[track_caller]
fn wait_for_page(daemon: &Daemon<'_>, path: &str, wanted: &str) -> String {
    eventually(&format!("{wanted:?} on {path}"), || {
        let page = visit(daemon, path, &[]).body;
        if page.contains(wanted) {
            Ok(page)
        } else {
            Err(page)
        }
    })
}

#[test]
fn every_link_in_the_demo_leads_to_a_page() {
    let world = World::empty();
    let daemon = world
        .zonedrift("demo")
        .args(["--listen", "127.0.0.1:0"])
        .start();
    daemon.wait_until_complete();
    daemon.wait_for_findings("pending", &[]);
    let pages = crawl(&daemon, &[]);
    let page = |path: &str| &pages.iter().find(|(own, _)| own == path).expect(path).1;
    for path in LISTS {
        assert_contains(page(path), "This is a demo");
    }
    for list in ["findings", "certificates", "zones"] {
        for each in items(&daemon.api(list)["items"]) {
            // The demo's story changes this one as the test runs.
            if each["name"] != "mail.example.com" {
                let id = text(&each["id"]).trim_start_matches('/');
                assert_contains(page(&format!("/{list}/{id}")), "<h1>");
            }
        }
    }
    let all = String::from_iter(pages.iter().map(|(_, body)| body.as_str()));
    for wanted in [
        "api-<mark>2222222222</mark>.us-east-1",
        "id = &#34;Z0DEMOEXAMPLECOM_app.example.com_A_test&#34;",
        "<li class=\"broken\">",
        "Domain verification, which IT adds by hand",
    ] {
        assert!(all.contains(wanted), "no page has {wanted}");
    }
}

#[test]
fn pages_need_a_token_or_the_cookie_that_signing_in_sets() {
    let world = drifted();
    let daemon = guarded(&world);
    let finding = finding_path(&daemon);
    let cookie = sign_in(&daemon, WRITER);
    let forged = sign_in(&daemon, READER).replace("viewer", "default");
    for path in LISTS
        .into_iter()
        .chain([&finding, "/findings.csv", "/findings?kind=changed"])
    {
        for headers in [
            &[][..],
            &[("cookie", &*forged)],
            &[("authorization", "Bearer wrong")],
        ] {
            let refusal = visit(&daemon, path, headers);
            assert_eq!(refusal.status, 401, "{path} with {headers:?}");
            assert_contains(&refusal.body, &format!(r#"name="next" value="{path}""#));
            assert_lacks(&refusal.body, "example.com");
        }
        assert_eq!(
            visit(&daemon, path, &[("cookie", &cookie)]).status,
            200,
            "{path}"
        );
        assert_eq!(daemon.get(path).status, 200, "{path} with the bearer token");
    }
    assert_eq!(
        visit(&daemon, "/api/v1/findings", &[("cookie", &cookie)]).status,
        401
    );
    assert_eq!(visit(&daemon, "/sign-in", &[]).status, 200);

    let wrong = submit(
        &daemon,
        "/sign-in",
        &[("token", "a-wrong-guess")],
        &[OWN_PAGE],
    );
    assert_eq!((wrong.status, wrong.headers.get("set-cookie")), (401, None));
    assert_lacks(&wrong.body, "a-wrong-guess");
    for (next, wanted) in [
        ("/findings?q=a&kind=changed", "/findings?q=a&kind=changed"),
        ("https://elsewhere.test/", "/"),
        ("//elsewhere.test", "/"),
        ("/\\elsewhere.test", "/"),
        ("/\t/elsewhere.test", "/"),
    ] {
        let response = submit(
            &daemon,
            "/sign-in",
            &[("token", WRITER), ("next", next)],
            &[OWN_PAGE],
        );
        assert_eq!(
            (response.status, header(&response, "location")),
            (303, wanted)
        );
    }

    for (origin, is_secure) in [("http://localhost", false), ("https://drift.test", true)] {
        let headers = [OWN_PAGE, ("origin", origin)];
        let response = submit(&daemon, "/sign-in", &[("token", WRITER)], &headers);
        let set = header(&response, "set-cookie");
        assert_contains(set, "; HttpOnly; SameSite=Lax");
        assert_lacks(set, WRITER);
        assert_eq!(set.contains("; Secure"), is_secure, "{set}");
    }
    let signed_out = submit(&daemon, "/sign-out", &[], &[OWN_PAGE]);
    assert_contains(header(&signed_out, "set-cookie"), "Max-Age=0");

    let other_world = World::example();
    let other = guarded(&other_world);
    other.wait_until_complete();
    assert_eq!(
        visit(&other, "/", &[("cookie", &cookie)]).status,
        200,
        "on another process"
    );
}

#[test]
fn a_form_needs_write_access_and_must_come_from_the_dashboard() {
    let world = drifted();
    let daemon = guarded(&world);
    let finding = finding_path(&daemon);
    let (writer, reader) = (sign_in(&daemon, WRITER), sign_in(&daemon, READER));
    let bearer = format!("Bearer {WRITER}");
    let of_finding =
        ["acknowledge", "unacknowledge", "silence"].map(|verb| format!("{finding}/{verb}"));
    let writes = of_finding.iter().map(String::as_str);
    let writes = writes.chain(["/silences/1/end", "/sources/poll", "/sources/retire"]);
    for path in writes.clone().chain(["/sign-in", "/sign-out", "/theme"]) {
        for sign in [
            ("sec-fetch-site", "cross-site"),
            ("sec-fetch-site", "same-site"),
            ("origin", "https://elsewhere.test"),
            ("origin", "null"),
            ("authorization", &bearer),
        ] {
            let response = submit(&daemon, path, &[], &[("cookie", &writer), sign]);
            assert_eq!(response.status, 403, "{path} with {sign:?}");
        }
    }
    for path in writes {
        let response = submit(&daemon, path, &[], &[("cookie", &reader), OWN_PAGE]);
        assert_eq!(response.status, 403, "{path}");
        assert_contains(&response.body, "may only read");
    }
    assert_lacks(
        &visit(&daemon, &finding, &[("cookie", &reader)]).body,
        &of_finding[0],
    );
    assert_eq!(daemon.api("actions")["total"], 0);

    let headers = [
        ("cookie", &*writer),
        ("host", "drift.test"),
        ("origin", "http://drift.test"),
    ];
    assert_eq!(submit(&daemon, &of_finding[0], &[], &headers).status, 303);
    assert_eq!(daemon.api(&finding[1..])["acknowledged_by"], "default");
}

#[test]
fn behind_a_proxy_each_form_does_its_work_in_the_users_name() {
    let world = drifted();
    let daemon = world
        .serve(&[MAIN])
        .config(r#"api.user_header = "X-Email""#)
        .start();
    let finding = finding_path(&daemon);
    let forged = submit(&daemon, &format!("{finding}/acknowledge"), &[], &[]);
    assert_eq!(forged.status, 403, "with no token set, too");
    let act = |path: &str, fields: Headers<'_>| {
        let response = submit(
            &daemon,
            path,
            fields,
            &[OWN_PAGE, ("x-email", "oncall@example.com")],
        );
        assert_eq!(response.status, 303, "{path}: {}", response.body);
        visit(&daemon, header(&response, "location"), &[]).body
    };
    let page = act(
        &format!("{finding}/acknowledge"),
        &[("comment", "Looking now")],
    );
    assert_contains(&page, "Looking now");
    assert_contains(&act(&format!("{finding}/unacknowledge"), &[]), "I am on it");

    let silence = [
        ("scope", "zone"),
        ("duration", "4h"),
        ("comment", "Moving house"),
    ];
    let unexplained = submit(
        &daemon,
        &format!("{finding}/silence"),
        &silence[..2],
        &[OWN_PAGE],
    );
    assert_eq!(unexplained.status, 400);
    assert_contains(
        &act(&format!("{finding}/silence"), &silence),
        "Moving house",
    );
    assert_contains(
        &visit(&daemon, "/silences", &[]).body,
        "every finding in the zone example.com (Z0EXAMPLECOM)",
    );
    let end = format!("/silences/{}/end", daemon.api("silences")["items"][0]["id"]);
    assert_contains(&act(&end, &[("next", "/silences")]), "Nothing is silenced");
    assert_contains(&act("/sources/poll", &[("source", MAIN)]), "was requested");

    world.write(MAIN, &state(Vec::new()));
    daemon.wait_for("an unhealthy state", "sources", |page| {
        page["items"][0]["healthy"] == false
    });
    assert_contains(
        &visit(&daemon, "/sources", &[]).body,
        "/sources/retire?source=main.tfstate",
    );
    let confirmation = visit(&daemon, "/sources/retire?source=main.tfstate", &[]).body;
    for consequence in [
        "3 resources of type <code>aws_route53_record</code> will no longer",
        "example.com (Z0EXAMPLECOM)</a> will no longer be watched",
        "1 open finding may close",
    ] {
        assert_contains(&confirmation, consequence);
    }
    act("/sources/retire", &[("source", MAIN)]);

    let actions = daemon.api("actions");
    let done = Vec::from_iter(items(&actions["items"]).iter().rev().map(|each| {
        assert_eq!(each["actor"], "oncall@example.com");
        text(&each["action"])
    }));
    assert_eq!(
        done,
        [
            "acknowledge",
            "unacknowledge",
            "silence",
            "end_silence",
            "poll",
            "retire"
        ]
    );
}

#[test]
fn filters_are_kept_across_pages_and_hostile_values_stay_text() {
    const HOSTILE: &str = "'><img src=x onerror=alert(1)>";
    let world = drifted();
    world.edit_record(Record::new("a.example.com", "TXT", HOSTILE).weighted(HOSTILE, 1));
    world.edit_record(Record::new("note.example.com", "TXT", HOSTILE));
    let daemon = world.serve(&[MAIN]).start();
    daemon.wait_for("three findings", "findings?status=open", |page| {
        page["total"] == 3
    });
    let mut pages = crawl(&daemon, &[]);
    for path in [
        "/findings?q=%22%3E%3Cimg+src%3Dx",
        "/findings?%3Cimg+src%3Dx=1",
    ] {
        pages.push((path.into(), visit(&daemon, path, &[]).body));
    }
    assert!(
        pages
            .iter()
            .any(|(_, body)| body.contains("&#60;img src=x onerror"))
    );
    pages
        .iter()
        .for_each(|(_, body)| assert_lacks(body, "<img src=x"));

    let tidied = visit(
        &daemon,
        "/findings?q=&kind=changed&sort=name&limit=1&zone=",
        &[],
    );
    assert_eq!(
        header(&tidied, "location"),
        "/findings?kind=changed&sort=name&limit=1"
    );
    let first = visit(&daemon, header(&tidied, "location"), &[]).body;
    let next = first
        .split("rel=\"next\" href=\"")
        .nth(1)
        .and_then(|rest| rest.split('"').next());
    let second = visit(&daemon, &next.unwrap().replace("&#38;", "&"), &[]).body;
    let names = |page: &str| {
        ["a.example.com", "note.example.com", "www.example.com"].map(|name| page.contains(name))
    };
    assert_eq!(
        [names(&first), names(&second)],
        [[false, true, false], [false, false, true]]
    );
    assert_contains(&second, "href=\"/findings.csv?kind=changed&#38;sort=name\"");
    assert_eq!(
        names(&visit(&daemon, "/findings.csv?kind=changed", &[]).body),
        [false, true, true]
    );
    assert_eq!(
        names(&visit(&daemon, "/findings?status=any&until=2020-01-01", &[]).body),
        [false; 3]
    );
}

#[test]
fn a_blind_daemon_never_looks_clean_and_errors_are_pages() {
    let (world, mut postgres) = (World::example(), Postgres::running());
    let daemon = world
        .serve(&[MAIN])
        .env("DATABASE_URL", postgres.url())
        .start();
    daemon.wait_until_complete();
    assert_contains(
        &visit(&daemon, "/", &[]).body,
        "Everything was read and compared",
    );
    assert_contains(&visit(&daemon, "/findings", &[]).body, "No open findings");

    for (path, status, wanted) in [
        ("/nowhere", 404, "Not found"),
        ("/findings/0123", 404, "There is no finding with this id"),
        ("/findings?severity=dire", 400, "<code>severity</code>"),
        ("/findings?severty=info", 400, "<code>severty</code>"),
        ("/sources/poll", 405, "does not take this method"),
    ] {
        let response = visit(&daemon, path, &[]);
        assert_eq!(response.status, status, "{path}");
        assert_contains(header(&response, "content-type"), "text/html");
        assert_contains(&response.body, wanted);
    }

    world.write(MAIN, "not a state");
    world.write("zonedrift.toml", "nonsense = 1");
    for admission in [
        "zonedrift cannot read 1 of",
        "The latest config was refused",
    ] {
        eventually(admission, || {
            let page = visit(&daemon, "/", &[]).body;
            page.contains(admission).then_some(()).ok_or(page)
        });
    }
    for path in LISTS {
        let page = visit(&daemon, path, &[]).body;
        assert_contains(&page, "Incomplete view");
        assert_lacks(&page, "No open findings");
    }

    postgres.stop();
    let response = visit(&daemon, "/findings", &[]);
    assert_eq!(response.status, 503);
    assert_contains(&response.body, "<h1>zonedrift cannot answer</h1>");
}

#[test]
fn pending_findings_are_no_all_clear() {
    let world = drifted();
    let daemon = world.serve(&[MAIN]).args(["--confirm-after", "1h"]).start();
    daemon.wait_for_findings("pending", &["changed www.example.com"]);
    for path in ["/", "/findings"] {
        let page = visit(&daemon, path, &[]).body;
        assert_contains(&page, "1 pending finding</a>");
        assert_lacks(&page, "match the states");
    }
    assert_contains(&visit(&daemon, "/zones", &[]).body, "1 pending</a>");
}
