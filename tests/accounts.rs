//! Several AWS accounts and Google projects, and credentials for the wrong one.

use serde_json::{Value, json};
use zonedrift_fakecloud::{Estate, Role, Service};

use crate::support::{
    GoogleZone, MAIN, Managed, Program, Record, World, Zone, assert_contains, assert_lacks,
    eventually, resource,
};

/// The account of the usual credentials.
const HOME: &str = "123456789012";
const PROD: &str = "222222222222";
const DNS: &str = "333333333333";
const EXTERNAL_ID: &str = "agreed-with-prod";
const NOTHING: [&str; 0] = [];

const SHOP: &str = "Z0SHOP";
const SHOP_GONE: [&str; 2] = ["missing shop.test", "missing www.shop.test"];
const SHOP_WWW_GONE: [&str; 1] = ["missing www.shop.test"];

/// A zone, applied through a provider configuration of its account's own.
struct InAccount {
    zone: Zone,
    account: &'static str,
    /// Route 53's ARNs name no account, so only another resource can.
    is_named: bool,
}

impl Managed for InAccount {
    fn declared(&self) -> Vec<Value> {
        let hint = resource(
            "aws_iam_role",
            "reader",
            json!({"arn": role_arn(self.account)}),
        );
        let mut resources = self.zone.declared();
        resources.extend(self.is_named.then_some(hint));
        for resource in &mut resources {
            resource["module"] = json!(format!("module.a{}", self.account));
            resource["provider"] = json!(format!("provider[\"hashicorp/aws\"].a{}", self.account));
        }
        resources
    }

    fn create(&self, estate: &mut Estate) {
        self.zone.create(estate);
        estate.route53.last_mut().expect("the new zone")["Account"] = json!(self.account);
    }
}

fn zone(account: &'static str, id: &'static str, name: &'static str) -> InAccount {
    let zone = Zone::new(id, name).with(Record::a(&format!("www.{name}"), "192.0.2.1"));
    InAccount {
        zone,
        account,
        is_named: true,
    }
}

fn shop() -> InAccount {
    zone(PROD, SHOP, "shop.test")
}

/// An issued certificate in [`PROD`], and the record that it needs in order to renew.
struct ProdCertificate;

impl ProdCertificate {
    const ARN: &str = "arn:aws:acm:eu-west-1:222222222222:certificate/0001";
    const DOMAIN: &str = "app.names.test";
    const NAME: &str = "_token.app.names.test";
    const TARGET: &str = "_proof.acm-validations.aws";
}

impl Managed for ProdCertificate {
    fn declared(&self) -> Vec<Value> {
        let attributes = json!({"arn": Self::ARN, "domain_name": Self::DOMAIN});
        vec![resource("aws_acm_certificate", "app", attributes)]
    }

    fn create(&self, estate: &mut Estate) {
        estate.acm.push(json!({
            "CertificateArn": Self::ARN,
            "DomainName": Self::DOMAIN,
            "Type": "AMAZON_ISSUED",
            "Status": "ISSUED",
            "NotAfter": "+150d",
            "DomainValidationOptions": [{
                "DomainName": Self::DOMAIN,
                "ValidationMethod": "DNS",
                "ResourceRecord": {"Name": Self::NAME, "Type": "CNAME", "Value": Self::TARGET},
            }],
        }));
    }
}

fn role_arn(account: &str) -> String {
    format!("arn:aws:iam::{account}:role/reader")
}

/// [`PROD`] and [`DNS`] each have a profile, and a role that trusts [`HOME`].
fn company(managed: &[&dyn Managed]) -> World {
    let role = |account| Role {
        arn: role_arn(account),
        external_id: Some(EXTERNAL_ID.into()),
        trusts: Some(HOME.into()),
        session_seconds: None,
    };
    let world = World::new(Estate {
        access_keys: [
            ("prod-key".into(), PROD.into()),
            ("dns-key".into(), DNS.into()),
        ]
        .into(),
        roles: vec![role(PROD), role(DNS)],
        ..Estate::default()
    });
    let keys = ["home", "prod", "dns"].map(|name| {
        format!("[profile {name}]\naws_access_key_id = {name}-key\naws_secret_access_key = test\n")
    });
    let chained = format!(
        "[profile chained]\nsource_profile = home\nrole_arn = {}\nexternal_id = {EXTERNAL_ID}\n",
        role_arn(PROD)
    );
    world.write("aws-config", &(keys.concat() + &chained));
    world.apply(MAIN, managed);
    world
}

fn with_profiles<'w>(world: &'w World, program: Program<'w>) -> Program<'w> {
    (program.env("AWS_CONFIG_FILE", world.path("aws-config")))
        .env("AWS_ENDPOINT_URL_STS", world.cloud.url())
}

fn scan<'w>(world: &'w World, config: &str) -> Program<'w> {
    let scan = world
        .scan(&[MAIN])
        .config("limits.route53_requests_per_second = 100");
    with_profiles(world, scan.config(config))
}

fn by_profiles() -> &'static str {
    r#"aws.account = [{ profile = "prod" }, { profile = "dns" }]"#
}

fn by_role(external_id: &str) -> String {
    format!(
        r#"aws.account = [{{ role_arn = "{}", external_id = "{external_id}" }}]"#,
        role_arn(PROD)
    )
}

fn by_role_name() -> String {
    format!("aws.role_name = \"reader\"\naws.external_id = \"{EXTERNAL_ID}\"")
}

fn delete_www(world: &World, zone_id: &str, zone: &str) {
    world
        .cloud
        .edit(|estate| estate.delete_record(zone_id, &format!("www.{zone}"), "A"));
}

fn delete_zone(world: &World, id: &str) {
    world
        .cloud
        .edit(|estate| estate.route53.retain(|zone| zone["Id"] != id));
}

fn roles_assumed(world: &World) -> usize {
    world
        .cloud
        .log()
        .iter()
        .filter(|request| request.action == "AssumeRole")
        .count()
}

/// The scan is incomplete and finds nothing. Returns its errors.
#[track_caller]
fn cannot_see(scan: Program<'_>) -> String {
    let output = scan.json().exits(2);
    assert_eq!(output.findings(), NOTHING);
    output.errors().join("\n")
}

#[test]
fn every_way_into_another_account_sees_drift_and_deletion() {
    for config in [
        by_profiles().to_owned(),
        r#"aws.account = [{ profile = "chained" }]"#.to_owned(),
        by_role(EXTERNAL_ID),
        by_role_name(),
        format!("{}\naws.account = [{{ id = \"{PROD}\" }}]", by_role_name()),
    ] {
        let world = company(&[&shop()]);
        scan(&world, &config).run().exits(0);
        delete_www(&world, SHOP, "shop.test");
        assert_eq!(
            scan(&world, &config).json().exits(1).findings(),
            SHOP_WWW_GONE,
            "{config}"
        );
        delete_zone(&world, SHOP);
        assert_eq!(
            scan(&world, &config).json().exits(1).findings(),
            SHOP_GONE,
            "{config}"
        );
    }
}

#[test]
fn role_name_is_a_flag_too_and_goes_into_the_advice() {
    let world = company(&[&shop()]);
    delete_www(&world, SHOP, "shop.test");
    let external_id = format!("aws.external_id = \"{EXTERNAL_ID}\"");
    let output = scan(&world, &external_id)
        .args(["--role-name", "reader"])
        .json()
        .exits(1);
    assert_eq!(output.findings(), SHOP_WWW_GONE);
    assert_contains(&output.stdout, "--role-name reader");
}

#[test]
fn one_state_spans_three_accounts_and_each_zone_is_asked_for_only_in_its_own() {
    let zones = [
        (HOME, "Z0HOME", "home.test"),
        (DNS, "Z0NAMES", "names.test"),
        (PROD, SHOP, "shop.test"),
    ];
    for (config, assumed) in [(by_profiles().to_owned(), 0), (by_role_name(), 2)] {
        let [home, names, shop] = zones.map(|(account, id, name)| zone(account, id, name));
        let world = company(&[&home, &names, &shop]);
        zones
            .iter()
            .for_each(|(_, id, name)| delete_www(&world, id, name));
        let missing = zones.map(|(_, _, name)| format!("missing www.{name}"));
        assert_eq!(scan(&world, &config).json().exits(1).findings(), missing);
        assert!(
            world
                .cloud
                .log()
                .iter()
                .all(|request| request.status == Some(200))
        );
        assert_eq!(roles_assumed(&world), assumed);
    }
}

#[test]
fn a_role_is_assumed_with_its_profiles_credentials() {
    let world = company(&[&shop()]);
    world
        .cloud
        .edit(|estate| estate.roles[0].trusts = Some(DNS.into()));
    assert_contains(
        &cannot_see(scan(&world, &by_role(EXTERNAL_ID))),
        "sts:AssumeRole",
    );
    scan(
        &world,
        &by_role(EXTERNAL_ID).replace("{ ", r#"{ profile = "dns", "#),
    )
    .run()
    .exits(0);
}

#[test]
fn a_wrong_external_id_is_named_as_a_cause_and_hides_only_its_own_account() {
    let world = company(&[&shop(), &zone(HOME, "Z0HOME", "home.test")]);
    delete_www(&world, "Z0HOME", "home.test");
    let output = scan(&world, &by_role("mistaken")).json().exits(2);
    assert_eq!(output.findings(), ["missing www.home.test"]);
    let [error] = &output.errors()[..] else {
        panic!("not one error: {:?}", output.errors())
    };
    assert_contains(error, &role_arn(PROD));
    assert_contains(error, "external id");
}

#[test]
fn a_profile_that_does_not_exist_is_named() {
    let world = company(&[&shop()]);
    assert_contains(
        &cannot_see(scan(&world, r#"aws.account = [{ profile = "prdo" }]"#)),
        "prdo",
    );
}

#[test]
fn credentials_are_refreshed_before_they_run_out() {
    let world = company(&[&shop()]);
    world
        .cloud
        .edit(|estate| estate.roles[0].session_seconds = Some(6));
    let daemon = world.serve(&[MAIN]).config(&by_role(EXTERNAL_ID)).start();
    daemon.wait_until_complete();
    eventually("a read that the first session could not have made", || {
        let log = world.cloud.log();
        let first = log
            .iter()
            .find(|request| request.action == "AssumeRole")
            .ok_or("no session")?;
        let mut reads = log
            .iter()
            .filter(|request| request.service == Service::Route53);
        let late = reads.find(|read| read.at.duration_since(first.at).as_secs() > 6);
        late.map(drop).ok_or("none yet".into())
    });
    delete_www(&world, SHOP, "shop.test");
    daemon.wait_for_findings("open", &SHOP_WWW_GONE);
    assert!(roles_assumed(&world) > 1);
    assert!(
        world
            .cloud
            .log()
            .iter()
            .all(|request| request.status != Some(403))
    );
    assert_lacks(&daemon.stop().all(), "fake-session");
}

#[test]
fn a_certificate_in_one_account_is_validated_in_another() {
    let record = Record::new(ProdCertificate::NAME, "CNAME", ProdCertificate::TARGET);
    let mut names = zone(DNS, "Z0NAMES", "names.test");
    names.zone = names.zone.with(record);
    let world = company(&[&ProdCertificate, &names]);
    scan(&world, &by_role_name()).run().exits(0);

    world
        .cloud
        .edit(|estate| estate.delete_record("Z0NAMES", ProdCertificate::NAME, "CNAME"));
    let findings = [
        "cert_validation app.names.test",
        "missing _token.app.names.test",
    ];
    assert_eq!(
        scan(&world, by_profiles()).json().exits(1).findings(),
        findings
    );
    // With only the certificate's account in sight, nobody can say that the record is gone.
    assert_contains(&cannot_see(scan(&world, &by_role(EXTERNAL_ID))), DNS);
}

#[test]
fn credentials_for_the_wrong_account_cannot_see() {
    for (config, used) in [("", HOME), (r#"aws.account = [{ profile = "dns" }]"#, DNS)] {
        let world = company(&[&shop(), &ProdCertificate]);
        for is_denied in [false, true] {
            world.faults(|faults| faults.deny_foreign_zones = is_denied);
            let errors = cannot_see(scan(&world, config));
            assert_eq!(
                errors.lines().count(),
                2,
                "one for the zone, one for ACM:\n{errors}"
            );
            for error in errors.lines() {
                assert_contains(error, "cannot be read from account");
                assert_contains(error, used);
                assert_contains(error, PROD);
            }
        }
    }
}

#[test]
fn an_id_in_the_config_is_checked_before_not_found_is_believed() {
    let world = company(&[&shop()]);
    let mislabelled = format!(r#"aws.account = [{{ id = "{PROD}", profile = "dns" }}]"#);
    assert_contains(
        &cannot_see(scan(&world, &mislabelled)),
        &format!("from account {DNS}"),
    );
}

#[test]
fn where_no_account_is_named_the_zones_of_one_provider_vouch_for_each_other() {
    let unnamed = |zone| InAccount {
        is_named: false,
        ..zone
    };
    let world = company(&[
        &unnamed(shop()),
        &unnamed(zone(PROD, "Z0NAMES", "names.test")),
    ]);
    assert_contains(&cannot_see(scan(&world, "")), "wrong account");
    scan(&world, by_profiles()).run().exits(0);
    delete_zone(&world, SHOP);
    assert_eq!(
        scan(&world, by_profiles()).json().exits(1).findings(),
        SHOP_GONE
    );
}

#[test]
fn a_zone_of_another_provider_vouches_for_nothing() {
    let unnamed = |zone| InAccount {
        is_named: false,
        ..zone
    };
    let world = company(&[
        &unnamed(shop()),
        &unnamed(zone(DNS, "Z0NAMES", "names.test")),
    ]);
    scan(&world, by_profiles()).run().exits(0);
    let errors = cannot_see(scan(&world, r#"aws.account = [{ profile = "dns" }]"#));
    assert_contains(&errors, "aws_account");
}

#[test]
fn the_config_can_name_the_account_that_a_state_does_not() {
    let world = company(&[&InAccount {
        is_named: false,
        ..shop()
    }]);
    let pinned = || {
        let state = format!(r#"state = [{{ from = "{MAIN}", aws_account = "{PROD}" }}]"#);
        world.zonedrift("scan").config(&state)
    };
    assert_contains(&cannot_see(pinned()), PROD);
    pinned().config(&by_role_name()).run().exits(0);
    delete_zone(&world, SHOP);
    assert_eq!(
        pinned().config(&by_role_name()).json().exits(1).findings(),
        SHOP_GONE
    );
}

#[test]
fn a_daemon_whose_credentials_move_to_another_account_goes_blind() {
    let world = company(&[&InAccount {
        is_named: false,
        ..zone(HOME, SHOP, "shop.test")
    }]);
    let daemon = world.serve(&[MAIN]).start();
    daemon.wait_until_complete();
    world
        .cloud
        .edit(|estate| drop(estate.access_keys.insert("test".into(), DNS.into())));
    daemon.wait_for("the cause", "sources", |page| {
        page.to_string().contains("cannot be read")
    });
    daemon.wait_for_polls();
    let page = daemon.api("findings");
    assert_eq!(
        (&page["items"], &page["complete"]),
        (&json!([]), &json!(false))
    );
}

#[test]
fn each_google_project_is_read_with_its_own_credentials() {
    let projects = ["usual", "red", "blue"];
    let token = |project: &str| {
        if project == "usual" {
            "test".into()
        } else {
            format!("{project}-secret")
        }
    };
    let google_tokens = projects
        .map(|project| (token(project), vec![project.into()]))
        .into();
    let world = World::new(Estate {
        google_tokens,
        ..Estate::default()
    });
    projects
        .iter()
        .for_each(|&project| world.apply(project, &[&GoogleZone { project }]));
    world.write("red.token", &token("red"));
    let scan = |blue_token: &str| {
        let red = r#"{ id = "red", access_token = { file = "red.token" } }"#;
        let blue = r#"{ id = "blue", access_token = { env = "BLUE_TOKEN" } }"#;
        let scan = world
            .scan(&["./usual", "./red", "./blue"])
            .env("BLUE_TOKEN", blue_token);
        scan.config(&format!("google.project = [{red}, {blue}]"))
    };
    scan(&token("blue")).run().exits(0);

    world
        .cloud
        .edit(|estate| estate.cloud_dns.retain(|zone| zone["project"] != "blue"));
    let gone = ["missing example.org", "missing www.example.org"];
    assert_eq!(scan(&token("blue")).json().exits(1).findings(), gone);

    let errors = cannot_see(scan(&token("red")));
    assert_contains(&errors, "clouddns://blue/public");
    assert_lacks(&errors, "clouddns://red");
    assert_lacks(&errors, "-secret");
}
