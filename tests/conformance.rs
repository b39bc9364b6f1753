//! Runs every file in `tests/cases`, whose README describes them.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, panic, thread};

use serde_json::{Value, json};
use zonedrift_fakecloud::with_times;

use crate::support::{World, items, repository, text};

const AT_ONCE: usize = 4;

#[test]
fn every_case_gets_its_answer() {
    let files = fs::read_dir(repository("tests/cases"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let cases: Vec<_> = files
        .filter(|path| path.extension() == Some("json".as_ref()))
        .collect();
    assert!(!cases.is_empty());

    let results: BTreeSet<_> = thread::scope(|scope| {
        let workers: Vec<_> = (cases.chunks(cases.len().div_ceil(AT_ONCE)))
            .map(|share| scope.spawn(|| Vec::from_iter(share.iter().map(|case| run(case)))))
            .collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap())
            .collect()
    });
    let failed = Vec::from_iter(results.iter().filter_map(|result| result.clone().err()));
    assert!(
        failed.is_empty(),
        "failed cases:\n\n{}",
        failed.join("\n\n")
    );
    // An id may be added here, but never changed: acknowledgements, silences and baselines hold them.
    insta::assert_snapshot!(
        "finding_ids",
        String::from_iter(results.into_iter().flatten())
    );
}

/// A line for each finding's id or else what went wrong, so that one failure does not hide the others.
fn run(case: &Path) -> Result<String, String> {
    let name = case.file_stem().unwrap_or_default().display();
    let findings = panic::catch_unwind(|| judge(case)).map_err(|cause| {
        format!(
            "{name}: {}",
            cause
                .downcast_ref::<String>()
                .map_or("see above", String::as_str)
        )
    })?;
    let line = |finding: &Value| {
        let [id, provider, kind] = ["id", "provider", "kind"].map(|member| text(&finding[member]));
        format!("{name} {id} {provider} {kind}\n")
    };
    Ok(BTreeSet::from_iter(items(&findings).iter().map(line))
        .into_iter()
        .collect())
}

/// Returns the findings.
fn judge(path: &Path) -> Value {
    let case: Value = serde_json::from_slice(&fs::read(path).expect("a case")).expect("JSON");
    let world = World::new(serde_json::from_value(case.clone()).expect("an estate"));
    let mut files = Vec::new();
    for (name, state) in case["states"].as_object().expect("states") {
        let content = state
            .as_str()
            .map_or_else(|| with_times(state).to_string(), str::to_owned);
        let file = format!("{name}.tfstate");
        world.write(&file, &content);
        files.push(file);
    }
    let output = world
        .scan(&Vec::from_iter(files.iter().map(String::as_str)))
        .with_all_providers()
        .json();
    let report = output.report();

    assert_eq!(
        identities(&report["findings"], &case),
        identities(&case["expect"], &case),
        "found, and expected"
    );
    for wanted in case.get("expect_equivalent").map_or(&[][..], items) {
        let is_it = |got: &Value| {
            ["address", "rule"]
                .iter()
                .all(|key| got[key] == wanted[key])
        };
        assert!(
            items(&report["equivalences"]).iter().any(is_it),
            "not forgiven: {wanted}"
        );
    }
    let (blind, errors) = (case["expect_incomplete"] == true, output.errors());
    assert_eq!(
        report["complete"], !blind,
        "`complete`, with errors {errors:?}"
    );
    assert_eq!(!errors.is_empty(), blind, "errors {errors:?}");
    output.exits(if blind {
        2
    } else {
        i32::from(!items(&report["findings"]).is_empty())
    });
    report["findings"].clone()
}

fn identities(findings: &Value, case: &Value) -> Vec<String> {
    let is_judged =
        |finding: &&Value| finding["kind"] != "dangling" || case["judge"] == json!(["dangling"]);
    let mut identities: Vec<_> = items(findings)
        .iter()
        .filter(is_judged)
        .filter_map(identity)
        .collect();
    identities.sort();
    identities
}

/// `None` for a kind that the cases do not judge.
fn identity(finding: &Value) -> Option<String> {
    let kind = text(&finding["kind"]);
    let members: &[&str] = match kind {
        "changed" => &["address", "fields"],
        "missing" | "cert_status" | "cert_expiring" => &["address"],
        "unmanaged" | "conflict" | "dangling" => &["name", "type"],
        "delegation" => &["name"],
        "cert_validation" | "cert_caa" => &["address", "domain"],
        _ => return None,
    };
    let spelled = members.iter().map(|member| match &finding[member] {
        // A case lists bare names where a report has objects.
        Value::Array(fields) => {
            let names = fields
                .iter()
                .map(|field| text(field.get("field").unwrap_or(field)));
            Vec::from_iter(names.collect::<BTreeSet<_>>()).join(",")
        }
        value => value.as_str().unwrap_or("null").to_owned(),
    });
    Some(format!("{kind} {}", Vec::from_iter(spelled).join(" ")))
}
