//! `zonedrift explain`, on plans that real Terraform wrote and on small edits of them.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Output, World, assert_contains, assert_lacks, items, repository, text};

const SECRET: &str = "fixture-secret-do-not-leak";

fn fixture(name: &str) -> String {
    fs::read_to_string(repository("tests/fixtures/plans").join(name)).expect("a fixture")
}

fn plan(name: &str) -> Value {
    serde_json::from_str(&fixture(name)).expect("JSON")
}

fn explain_as(content: &str, format: &str) -> Output {
    let world = World::empty();
    world.write("plan", content);
    let output = world
        .zonedrift("explain")
        .args(["-", "--format", format])
        .stdin("plan")
        .run();
    assert!(world.cloud.log().is_empty(), "a cloud was contacted");
    output
}

fn explain(plan: &Value) -> Output {
    explain_as(&plan.to_string(), "json")
}

fn entry<'a>(list: &'a mut Value, address: &str) -> &'a mut Value {
    list.as_array_mut()
        .expect("a list")
        .iter_mut()
        .find(|each| each["address"] == address)
        .expect("the address")
}

fn change<'a>(plan: &'a mut Value, address: &str) -> &'a mut Value {
    &mut entry(&mut plan["resource_changes"], address)["change"]
}

fn judged(plan: &Value, address: &str) -> Value {
    entry(&mut explain(plan).report()["changes"], address).clone()
}

fn diagnostics(output: &Output) -> Vec<String> {
    let line = |each: &Value| {
        format!(
            "{} {}",
            text(&each["id"]),
            each["address"].as_str().unwrap_or("-")
        )
    };
    items(&output.report()["diagnostics"])
        .iter()
        .map(line)
        .collect()
}

/// Marks what a provider leaves unknown when it replaces the resource.
fn replace(change: &mut Value, unknown: &[&str]) {
    change["actions"] = json!(["delete", "create"]);
    for name in unknown {
        change["after"]
            .as_object_mut()
            .expect("an object")
            .remove(*name);
        change["after_unknown"][name] = true.into();
    }
}

#[test]
fn every_change_gets_its_labelled_verdict_and_no_format_shows_the_secret() {
    for (name, expected) in plan("expected.json").as_object().unwrap() {
        let output = explain(&plan(name)).exits((name != "aws-clean.json").into());
        let report = output.report();
        let verdicts = items(&report["changes"])
            .iter()
            .map(|each| (text(&each["address"]), each["verdict"].clone()));
        assert_eq!(&Value::from_iter(verdicts), expected, "{name}");
        for format in ["json", "text", "markdown"] {
            assert_lacks(&explain_as(&fixture(name), format).all(), SECRET);
        }
    }
}

#[test]
fn a_cosmetic_change_names_its_rules_and_the_edit_that_ends_it() {
    let (aws, google) = (plan("aws-cosmetic.json"), plan("google-cosmetic.json"));
    for (plan, address, rules, hint, edit) in [
        (
            &aws,
            "aws_route53_record.www",
            json!(["trailing-dot"]),
            "trimsuffix(",
            r#"records = ["example.com"]"#,
        ),
        (
            &aws,
            "aws_route53_record.docs",
            json!(["name-case"]),
            "lower(",
            r#"["pages.example.net."]"#,
        ),
        (
            &aws,
            "aws_route53_record.legacy",
            json!(["alias-zone-id"]),
            "`Z35SXDOTRQ7X7K`",
            r#"= "Z35SXDOTRQ7X7K""#,
        ),
        (
            &aws,
            "aws_route53_record.status",
            json!(["relative-name"]),
            "Do not apply",
            r#"name = "status.example.com""#,
        ),
        (
            &google,
            "google_compute_managed_ssl_certificate.iam",
            json!(["trailing-dot", "value-order"]),
            "order",
            r#"domains = ["iam.example.org", "login.example.org"]"#,
        ),
    ] {
        let change = judged(plan, address);
        assert_eq!(change["rules"], rules);
        assert_contains(text(&change["advice"]), hint);
        assert_contains(text(&change["edit"]), edit);
    }
}

#[test]
fn only_cosmetic_changes_in_place_exit_with_zero() {
    let mut plan = plan("aws-cosmetic.json");
    change(&mut plan, "aws_route53_record.status")["actions"] = json!(["no-op"]);
    explain(&plan).exits(0);
    plan["errored"] = true.into();
    assert_eq!(diagnostics(&explain(&plan).exits(1)), ["plan-errored -"]);
}

#[test]
fn a_respelling_that_replaces_a_certificate_is_called_an_outage() {
    let output = explain(&plan("google-cosmetic.json"));
    let replaced = ["api", "iam"]
        .map(|name| format!("certificate-replaced google_compute_managed_ssl_certificate.{name}"));
    assert_eq!(diagnostics(&output), replaced);
    let markdown = explain_as(&fixture("google-cosmetic.json"), "markdown").stdout;
    assert_contains(
        &markdown,
        "> [!CAUTION]\n> **A respelling replaces a certificate, which risks an outage**",
    );
}

#[test]
fn what_a_scan_does_not_compare_is_real_and_so_is_an_unknown_argument() {
    const CERTIFICATE: &str = "google_compute_managed_ssl_certificate.iam";
    let edits: [fn(&mut Value); 4] = [
        |entry| entry["change"]["after"]["name"] = "other".into(),
        |entry| entry["change"]["after"]["deletion_policy"] = "ABANDON".into(),
        |entry| entry["change"]["after_unknown"]["managed"][0]["domains"][1] = true.into(),
        |entry| entry["action_reason"] = "replace_because_tainted".into(),
    ];
    for edit in edits {
        let mut plan = plan("google-cosmetic.json");
        edit(entry(&mut plan["resource_changes"], CERTIFICATE));
        assert_eq!(judged(&plan, CERTIFICATE)["verdict"], "real");
    }
    // `allow_overwrite` is the provider's to fill in only where the configuration leaves it out.
    let mut plan = plan("aws-cosmetic.json");
    let blocks = &mut plan["configuration"]["root_module"]["resources"];
    entry(blocks, "aws_route53_record.status")["expressions"]["allow_overwrite"] =
        json!({"references": ["var.x"]});
    assert_eq!(
        judged(&plan, "aws_route53_record.status")["verdict"],
        "real"
    );
}

#[test]
fn a_short_name_is_cosmetic_only_in_the_zone_that_makes_it_the_same() {
    let mut plan = plan("aws-cosmetic.json");
    let status = change(&mut plan, "aws_route53_record.status");
    (status["before"]["name"], status["before"]["fqdn"]) = (
        "status.eu.example.com".into(),
        "status.eu.example.com".into(),
    );
    assert_eq!(
        judged(&plan, "aws_route53_record.status")["verdict"],
        "real"
    );
}

#[test]
fn a_validation_takes_the_verdict_of_what_it_waits_for() {
    const VALIDATION: &str = "aws_acm_certificate_validation.site";
    let mut plan = plan("aws-clean.json");
    replace(change(&mut plan, VALIDATION), &["id", "certificate_arn"]);
    assert_eq!(judged(&plan, VALIDATION)["verdict"], "real");

    let certificate = change(&mut plan, "aws_acm_certificate.site");
    replace(
        certificate,
        &[
            "arn",
            "id",
            "status",
            "type",
            "key_algorithm",
            "options",
            "domain_validation_options",
            "pending_renewal",
        ],
    );
    certificate["after"]["domain_name"] = "Example.com".into();
    let validation = judged(&plan, VALIDATION);
    assert_eq!(
        (&validation["verdict"], &validation["disruptive"]),
        (&json!("cosmetic"), &json!(true))
    );
    assert_contains(text(&validation["advice"]), "`aws_acm_certificate.site`");

    let record = change(&mut plan, r#"aws_route53_record.validation["example.com"]"#);
    (record["actions"], record["after"]["ttl"]) = (json!(["update"]), 5.into());
    assert_eq!(judged(&plan, VALIDATION)["verdict"], "real");
}

#[test]
fn taking_away_a_validation_record_is_warned_of_while_its_certificate_stays() {
    assert_eq!(
        diagnostics(&explain(&plan("zone-move.json"))),
        [
            "validation-record-moved aws_route53_record.elastichq_cert_validation",
            "validation-record-removed aws_route53_record.shop_cert_validation",
        ]
    );
    // The apex's resource declares the same record, which goes all the same.
    let (mut plan, wildcard) = (
        plan("aws-clean.json"),
        r#"aws_route53_record.validation["*.example.com"]"#,
    );
    let delete = |change: &mut Value| {
        (change["actions"], change["after"]) = (json!(["delete"]), Value::Null);
    };
    delete(change(&mut plan, wildcard));
    let warning = [format!("validation-record-removed {wildcard}")];
    assert_eq!(diagnostics(&explain(&plan)), warning);

    let mut targeted = plan.clone();
    targeted["resource_changes"]
        .as_array_mut()
        .unwrap()
        .retain(|each| each["address"] == wildcard);
    assert_eq!(diagnostics(&explain(&targeted)), warning);

    let mut rekeyed = plan.clone();
    let mut twin = entry(&mut rekeyed["resource_changes"], wildcard).clone();
    twin["address"] = "aws_route53_record.renamed".into();
    twin["change"] = json!({"actions": ["create"], "after": twin["change"]["before"]});
    rekeyed["resource_changes"]
        .as_array_mut()
        .unwrap()
        .push(twin);
    assert_contains(
        text(&explain(&rekeyed).report()["diagnostics"][0]["advice"]),
        "`moved`",
    );

    delete(change(&mut plan, "aws_acm_certificate.site"));
    assert_eq!(diagnostics(&explain(&plan)), [""; 0]);
}

/// The clean plan with one more update.
fn updating(address: &str, before: Value, after: Value) -> Value {
    let mut plan = plan("aws-clean.json");
    plan["resource_changes"]
        .as_array_mut()
        .expect("a list")
        .push(json!({
            "address": address,
            "mode": "managed",
            "type": address.split('.').next(),
            "change": {"actions": ["update"], "before": before, "after": after},
        }));
    plan
}

#[test]
fn nothing_real_hides_in_an_exclusive_list() {
    const LIST: &str = "aws_route53_records_exclusive.all";
    let set = |name: &Value, kind, value: &Value| json!({"name": name, "type": kind, "ttl": 60, "resource_records": [{"value": value}]});
    let list = |sets: &[&Value]| json!({"zone_id": "Z1", "resource_record_set": sets});
    let address = |value: &str| set(&"a.example.com".into(), "A", &value.into());
    let (first, mut steered) = (address("192.0.2.1"), address("192.0.2.1"));
    steered["traffic_policy_instance_id"] = "policy".into();
    for after in [list(&[&first, &address("192.0.2.2")]), list(&[&steered])] {
        assert_eq!(
            judged(&updating(LIST, list(&[&first]), after), LIST)["verdict"],
            "real"
        );
    }
    let mut clean = plan("aws-clean.json");
    let option =
        &change(&mut clean, "aws_acm_certificate.site")["before"]["domain_validation_options"][0];
    let proof = set(
        &option["resource_record_name"],
        "CNAME",
        &option["resource_record_value"],
    );
    let output = explain(&updating(LIST, list(&[&first, &proof]), list(&[&first])));
    assert_eq!(
        diagnostics(&output),
        [format!("validation-record-removed {LIST}")]
    );
}

#[test]
fn a_new_exclusive_list_deletes_the_records_that_it_omits() {
    const LIST: &str = "aws_route53_records_exclusive.all";
    let clean = plan("aws-clean.json");
    let changes = items(&clean["resource_changes"]).iter();
    let proofs =
        changes.filter(|each| text(&each["address"]).starts_with("aws_route53_record.validation"));
    let proofs = Vec::from_iter(proofs.map(|each| &each["change"]["before"]));
    let listed = Value::from_iter(proofs.iter().map(|proof| {
        json!({"name": proof["fqdn"], "type": "CNAME", "ttl": 60, "resource_records": [{"value": proof["records"][0]}]})
    }));
    let zone = &proofs[0]["zone_id"];
    let creating = |zone: &Value, sets: Value| {
        let mut plan = updating(
            LIST,
            Value::Null,
            json!({"zone_id": zone, "resource_record_set": sets}),
        );
        change(&mut plan, LIST)["actions"] = json!(["create"]);
        plan
    };
    let empty = creating(zone, json!([]));
    assert_eq!(
        diagnostics(&explain(&empty)),
        [format!("validation-record-removed {LIST}")]
    );
    assert_contains(
        text(&judged(&empty, LIST)["advice"]),
        "it leaves out `aws_route53_record.",
    );
    assert_eq!(
        diagnostics(&explain(&creating(&"Z0OTHER".into(), json!([])))),
        [""; 0]
    );
    assert_eq!(diagnostics(&explain(&creating(zone, listed))), [""; 0]);
}

#[test]
fn a_deletion_names_its_record_in_every_format_unless_that_is_sensitive() {
    const WWW: &str = "aws_route53_record.www";
    let mut plan = plan("aws-clean.json");
    let www = change(&mut plan, WWW);
    (www["actions"], www["after"]) = (json!(["delete"]), Value::Null);
    let named = judged(&plan, WWW);
    assert_eq!(
        [&named["name"], &named["type"]],
        ["www.example.com", "CNAME"]
    );
    for format in ["json", "text", "markdown"] {
        assert_contains(
            &explain_as(&plan.to_string(), format).stdout,
            "www.example.com CNAME",
        );
    }
    change(&mut plan, WWW)["before_sensitive"]["name"] = true.into();
    assert_lacks(&explain(&plan).stdout, "www.example.com");
}

#[test]
fn an_unknown_value_is_not_told_as_a_change() {
    const RECORD: &str = "aws_route53_record.a";
    let alias = json!([{"name": "a.example.net", "zone_id": "Z1"}]);
    let after = json!({"ttl": 60, "alias": [{"name": "a.example.net"}]});
    let mut plan = updating(RECORD, json!({"ttl": 300, "alias": alias}), after);
    change(&mut plan, RECORD)["after_unknown"] = json!({"alias": [{"zone_id": true}]});
    let change = judged(&plan, RECORD);
    assert_eq!(
        change["advice"],
        "Applying changes `ttl`. `alias` is not known until the apply, and may or may not change."
    );
    let shown = json!({"name": "a.example.net", "zone_id": "(known after apply)"});
    assert_eq!(
        [
            &change["fields"][0]["after"],
            &change["fields"][0]["unknown"]
        ],
        [&shown, &json!(true)]
    );
}

#[test]
fn default_tags_that_become_unknown_are_not_cosmetic() {
    for (address, merged) in [
        ("aws_route53_zone.a", "tags_all"),
        ("google_dns_managed_zone.a", "effective_labels"),
    ] {
        let mut plan = updating(address, json!({merged: {}}), json!({}));
        change(&mut plan, address)["after_unknown"] = json!({merged: true});
        assert_eq!(judged(&plan, address)["verdict"], "real");
    }
}

#[test]
fn a_service_default_is_cosmetic() {
    const CHECK: &str = "aws_route53_health_check.a";
    for (port, verdict) in [(443, "cosmetic"), (80, "real")] {
        let plan = updating(
            CHECK,
            json!({"type": "HTTPS", "port": port}),
            json!({"type": "HTTPS"}),
        );
        assert_eq!(judged(&plan, CHECK)["verdict"], verdict);
    }
    const ZONE: &str = "google_dns_managed_zone.a";
    for (state, verdict) in [("off", "cosmetic"), ("on", "real")] {
        let before = json!({"dnssec_config": [{"state": state, "non_existence": "nsec3"}]});
        let plan = updating(ZONE, before, json!({"dnssec_config": []}));
        assert_eq!(judged(&plan, ZONE)["verdict"], verdict);
    }
}

#[test]
fn refresh_drift_is_shown_although_no_change_is_planned() {
    let mut plan = plan("aws-drift.json");
    plan.as_object_mut().unwrap().remove("resource_changes");
    let mut report = explain(&plan).exits(0).report();
    let address = "aws_route53_record.apex_txt";
    assert_eq!(entry(&mut report["drift"], address)["verdict"], "real");
    assert_eq!(
        items(&report["drift"]).len(),
        items(&plan["resource_drift"]).len()
    );
    for format in ["text", "markdown"] {
        let shown = explain_as(&plan.to_string(), format).stdout;
        items(&report["drift"])
            .iter()
            .for_each(|each| assert_contains(&shown, text(&each["address"])));
        assert_contains(&shown, "changed outside Terraform");
    }
    let resource = json!({"addr": address, "resource_type": "aws_route53_record"});
    let line = json!({"@level": "info", "type": "resource_drift", "change": {"resource": resource, "action": "update"}});
    assert_contains(&explain_as(&line.to_string(), "text").stdout, address);
}

#[test]
fn several_plans_are_read_from_among_other_lines() {
    let [first, second] = ["aws-cosmetic.json", "aws-drift.json"].map(plan);
    let count = |plan: &Value| items(&explain(plan).report()["changes"]).len();
    let log = format!(
        "INFO starting\n{first}\r\n12:00 STDOUT [b] tofu: {second}\n::debug::stdout: {second}\n"
    );
    let report = explain_as(&log, "json").exits(1).report();
    let numbers = Vec::from_iter(
        items(&report["changes"])
            .iter()
            .map(|each| each["plan"].as_u64().unwrap()),
    );
    assert_eq!(
        numbers,
        [vec![1; count(&first)], vec![2; count(&second)]].concat()
    );
    assert_contains(&explain_as(&log, "text").stdout, "(plan 2)");

    let clean = plan("aws-clean.json").to_string();
    let failed = format!("{clean}\nError: No valid credential sources found\n");
    assert_eq!(
        diagnostics(&explain_as(&failed, "json").exits(1)),
        ["plan-error -"]
    );
    let cut = format!(
        "{clean}\n{}\n{clean}\n",
        &clean[..clean.find(",\"planned_values\"").unwrap()]
    );
    assert_contains(
        &explain_as(&cut, "json").exits(2).stderr,
        "cut off at line 2",
    );
}

#[test]
fn changes_that_follow_a_plan_in_another_layout_are_not_lost() {
    let empty = json!({"format_version": "1.2", "planned_values": {}, "resource_changes": []});
    let indented = updating(
        "aws_route53_record.gone",
        json!({"ttl": 1}),
        json!({"ttl": 2}),
    );
    let refused = explain_as(&format!("{empty}\n{indented:#}"), "json").exits(2);
    assert_contains(&refused.stderr, "each must be on a single line");

    let resource =
        json!({"addr": "aws_route53_record.gone", "resource_type": "aws_route53_record"});
    let change = json!({"resource": resource, "action": "delete"});
    let message = json!({"@level": "info", "type": "planned_change", "change": change});
    let report = explain_as(&format!("{empty}\n{message}\n"), "json")
        .exits(1)
        .report();
    assert_eq!(report["changes"][0]["address"], "aws_route53_record.gone");
}

#[test]
fn a_zone_id_with_its_path_is_the_same_zone() {
    let record = |zone: &str| json!({"zone_id": zone, "name": "a.example.com", "type": "A"});
    let verdict = |zone| {
        judged(
            &updating("aws_route53_record.a", record("Z1"), record(zone)),
            "aws_route53_record.a",
        )
    };
    assert_eq!(verdict("/hostedzone/Z1")["rules"], json!(["zone-path"]));
    assert_eq!(verdict("/hostedzone/Z2")["verdict"], "real");
}

#[test]
fn case_counts_in_the_name_of_a_google_resource() {
    const CERTIFICATE: &str = "google_certificate_manager_certificate.web";
    let plan = updating(CERTIFICATE, json!({"name": "Web"}), json!({"name": "web"}));
    assert_eq!(judged(&plan, CERTIFICATE)["verdict"], "real");
}

#[test]
fn a_new_certificate_needs_a_record_for_each_name() {
    let mut plan = plan("aws-clean.json");
    let certificate = change(&mut plan, "aws_acm_certificate.site");
    replace(certificate, &["arn", "id", "domain_validation_options"]);
    let names = certificate["after"]["subject_alternative_names"]
        .as_array_mut()
        .unwrap();
    names.push("shop.example.com".into());
    let output = explain(&plan);
    assert_eq!(
        diagnostics(&output),
        ["validation-record-missing aws_acm_certificate.site"]
    );
    assert_contains(
        text(&output.report()["diagnostics"][0]["advice"]),
        "a record for `shop.example.com`, and",
    );

    plan["resource_changes"].as_array_mut().unwrap().push(json!({
        "address": r#"aws_route53_record.validation["shop.example.com"]"#,
        "mode": "managed",
        "type": "aws_route53_record",
        "index": "shop.example.com",
        "change": {"actions": ["create"], "after": {"ttl": 60}, "after_unknown": {"name": true, "type": true}},
    }));
    assert_eq!(diagnostics(&explain(&plan)), [""; 0]);
}

#[test]
fn a_record_at_another_dns_host_counts_if_it_could_be_the_validation_record() {
    const RECORD: &str = "dnsimple_zone_record.proof";
    for (after, warnings) in [
        (json!({"type": "CNAME"}), 0),
        (
            json!({"type": "CNAME", "name": "_a.shop", "content": "_b.acm-validations.aws"}),
            0,
        ),
        (
            json!({"type": "CNAME", "name": "_a.blog", "content": "_b.acm-validations.aws"}),
            1,
        ),
        (
            json!({"type": "CNAME", "name": "_domainconnect.shop", "content": "example.net"}),
            1,
        ),
        (json!({"type": "CNAME", "name": "www"}), 1),
        (json!({"type": "TXT"}), 1),
    ] {
        let mut plan = updating(RECORD, Value::Null, after.clone());
        change(&mut plan, RECORD)["actions"] = json!(["create"]);
        let certificate = change(&mut plan, "aws_acm_certificate.site");
        replace(certificate, &["arn", "id", "domain_validation_options"]);
        let names = certificate["after"]["subject_alternative_names"]
            .as_array_mut()
            .unwrap();
        names.push("shop.example.com".into());
        assert_eq!(diagnostics(&explain(&plan)).len(), warnings, "{after}");
    }
}

#[test]
fn an_unknown_zone_id_is_no_move_unless_a_zone_is_created() {
    let mut plan = plan("zone-move.json");
    plan["resource_changes"]
        .as_array_mut()
        .unwrap()
        .retain(|each| each["address"] != "aws_route53_zone.external");
    assert_lacks(&explain(&plan).stdout, "validation-record-moved");
}

#[test]
fn a_failed_for_each_is_recognised_in_the_stream_and_in_the_saved_plan() {
    for name in ["for-each-unknown.jsonl", "for-each-errored.json"] {
        let output = explain_as(&fixture(name), "json").exits(1);
        assert_eq!(
            diagnostics(&output)[0],
            "for-each-unknown aws_route53_record.validation"
        );
        let report = output.report();
        assert_contains(
            text(&report["diagnostics"][0]["edit"]),
            "aws_acm_certificate.cert.domain_validation_options",
        );
        assert_eq!(
            report["changes"][0]["verdict"] == "unjudged",
            name.ends_with("jsonl")
        );
    }
    let stream = fixture("for-each-unknown.jsonl");
    let unrelated = stream.replace("domain_validation_options", "subject_alternative_names");
    assert_eq!(
        diagnostics(&explain_as(&unrelated, "json")),
        ["plan-error aws_route53_record.validation"]
    );
    let wrapped = format!(
        "[command]terraform plan -json\r\n{}",
        stream.replace('\n', "\r\n")
    );
    assert_eq!(
        explain_as(&wrapped, "json").stdout,
        explain_as(&stream, "json").stdout
    );
    let first_line = stream.lines().next().unwrap();
    assert_eq!(
        diagnostics(&explain_as(first_line, "json").exits(1)),
        ["plan-unfinished -"]
    );
}

#[test]
fn the_errors_of_an_apply_are_recognised_without_being_quoted() {
    let detail = format!(
        "When expanding the plan for module.app.aws_route53_record.proof[\"a b\"] to include new values learned so far \
         during apply, provider \"aws\" produced an invalid new value for .name: was cty.StringVal(\"{SECRET}\")."
    );
    let summary = "Provider produced inconsistent final plan";
    let line = json!({"@level": "error", "type": "diagnostic", "diagnostic": {"severity": "error", "summary": summary, "detail": detail}});
    let boxed = format!(
        "\x1b[31m╷\n│ \x1b[1mError: \x1b[0m{summary}\n│ \n│ {}\n╵\n",
        detail.replace(" to include ", "\n│ to include\n│ ")
    );
    let old = format!(
        "Error applying plan:\n\n1 error(s) occurred:\n\n* aws_instance.web: diffs didn't match during apply. This is a bug.\n\n    Mismatch reason: {SECRET}\n"
    );
    let inconsistent = r#"inconsistent-final-plan module.app.aws_route53_record.proof["a b"]"#;
    for (log, expected) in [
        (line.to_string(), inconsistent),
        (boxed, inconsistent),
        (old, "diffs-mismatch aws_instance.web"),
    ] {
        let output = explain_as(&log, "json").exits(1);
        assert_eq!(diagnostics(&output), [expected]);
        assert_lacks(&output.all(), SECRET);
    }
}

#[test]
fn a_sensitive_value_is_judged_but_never_shown() {
    let mut plan = plan("aws-cosmetic.json");
    let www = change(&mut plan, "aws_route53_record.www");
    (www["before"]["records"], www["after"]["records"]) =
        (json!([SECRET]), json!([format!("{SECRET}.")]));
    www["after_sensitive"]["records"] = true.into();
    let certificate = change(&mut plan, "aws_acm_certificate.site");
    (certificate["actions"], certificate["after"]["private_key"]) =
        (json!(["update"]), SECRET.into());
    assert_eq!(
        judged(&plan, "aws_route53_record.www")["verdict"],
        "cosmetic"
    );
    assert_eq!(judged(&plan, "aws_acm_certificate.site")["verdict"], "real");
    for format in ["json", "text", "markdown"] {
        assert_lacks(&explain_as(&plan.to_string(), format).all(), SECRET);
    }
}

#[test]
fn markdown_keeps_values_as_text_and_fits_into_a_comment() {
    let mut plan = plan("aws-drift.json");
    change(&mut plan, "aws_route53_record.apex_txt")["before"]["records"] =
        json!(["```\n# ${file(\"x\")} | @team"]);
    let markdown = explain_as(&plan.to_string(), "markdown").stdout;
    assert_contains(&markdown, r#"```` ```\n# ${file("x")} \| @team ````"#);
    assert_contains(
        &markdown,
        "````hcl\nrecords = [\"```\\n# $${file(\\\"x\\\")} | @team\"]\n````",
    );

    let one = entry(&mut plan["resource_changes"], "aws_route53_record.caa").clone();
    plan["resource_changes"] = vec![one; 1000].into();
    let markdown = explain_as(&plan.to_string(), "markdown").stdout;
    assert!(markdown.chars().count() < 65_536);
    assert_contains(&markdown, "more did not fit");
}

#[test]
fn what_is_no_plan_is_refused_with_the_way_to_make_one() {
    let world = World::empty();
    world.write("my plan.bin", "PK\x03\x04\x14\0");
    let binary = world
        .zonedrift("explain")
        .args(["my plan.bin"])
        .run()
        .exits(2);
    assert_contains(
        &binary.stderr,
        "terraform show -json 'my plan.bin' | zonedrift explain -",
    );

    let state = fs::read_to_string(repository("tests/fixtures/aws/terraform.tfstate")).unwrap();
    let whole = fixture("aws-drift.json");
    let nested = format!(r#"{{"planned_values": {}"#, "[".repeat(100_000));
    for (content, cause) in [
        ("", "the input is empty"),
        (&state, "this is a state"),
        (
            "Terraform will perform the following actions:",
            "not a plan in JSON",
        ),
        (r#"{"name": "package"}"#, "not a plan in JSON"),
        (&whole[..whole.len() / 2], "cut off"),
        (
            r#"{"format_version": "2.0", "resource_changes": {}}"#,
            "newer than this zonedrift",
        ),
        (&nested, "too deeply nested"),
    ] {
        let output = explain_as(content, "json").exits(2);
        assert_contains(&output.stderr, cause);
        assert_lacks(&output.all(), SECRET);
    }
}
