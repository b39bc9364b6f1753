//! Each tool, asked whether an estate of one zone has drifted. Each must answer no.

use std::env;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::estate::{BALANCER_ZONE, Record, Shape, TTL, Zone};
use crate::measure::{Cost, command, run};
use crate::support::{World, binary};

const CONFIGURATION: &str = r#"
resource "aws_route53_zone" "all" {
  for_each = toset(["ZONE_NAME"])
  name     = each.key
}

resource "aws_route53_record" "all" {
  for_each = jsondecode(file("records.json"))
  zone_id  = aws_route53_zone.all["ZONE_NAME"].zone_id
  name     = each.key
  type     = each.value.type
  ttl      = each.value.is_alias ? null : 300
  records  = each.value.is_alias ? null : [each.value.value]

  dynamic "alias" {
    for_each = each.value.is_alias ? [each.value.value] : []
    content {
      name                   = alias.value
      zone_id                = "BALANCER_ZONE"
      evaluate_target_health = false
    }
  }
}
"#;

pub fn zonedrift(world: &World, config: &str) -> Cost {
    world.write("zonedrift.toml", config);
    let arguments = ["scan", "--from=states", "--config=zonedrift.toml"];
    run(world, command(world, binary()).args(arguments), "No drift")
}

pub fn terraform(world: &World, shape: Shape) -> Cost {
    let records = (0..shape.records)
        .map(|number| shape.record(number))
        .map(|record| {
            (
                record.label,
                json!({"type": record.kind, "value": record.value, "is_alias": record.is_alias}),
            )
        });
    world.write("records.json", &Value::from_iter(records).to_string());
    let hcl = CONFIGURATION.replace("ZONE_NAME", &Zone(0).name());
    world.write("main.tf", &hcl.replace("BALANCER_ZONE", BALANCER_ZONE));
    world.write("terraform.tfstate", &world.read("states/0.tfstate"));

    let terraform = || command(world, installed("TERRAFORM_HOME").join("bin/terraform"));
    let plugins = installed("TERRAFORM_HOME").join("plugins");
    run(
        world,
        terraform().args(["init", "-plugin-dir"]).arg(plugins),
        "initialized",
    );
    run(
        world,
        terraform().args(["plan", "-refresh-only", "-detailed-exitcode"]),
        "No changes",
    )
}

/// YAML is a superset of JSON.
pub fn octodns(world: &World, shape: Shape) -> Cost {
    let zone = Zone(0).name() + ".";
    let records = (0..shape.records).map(|number| shape.record(number));
    let records =
        Value::from_iter(records.map(|record| (record.label.clone(), for_octodns(&record))));
    world.write(&format!("zones/{zone}yaml"), &format!("{records:#}"));
    let config = json!({
        "providers": {
            "files": {"class": "octodns.provider.yaml.YamlProvider", "directory": "zones", "enforce_order": false},
            "route53": {"class": "octodns_route53.Route53Provider", "client_max_attempts": 25},
        },
        "zones": {zone: {"sources": ["files"], "targets": ["route53"]}},
    });
    world.write("octodns.yaml", &config.to_string());
    let mut sync = command(world, installed("OCTODNS_HOME").join("bin/octodns-sync"));
    run(
        world,
        sync.arg("--config-file=octodns.yaml"),
        "No changes were planned",
    )
}

fn for_octodns(
    Record {
        kind,
        value,
        is_alias,
        ..
    }: &Record,
) -> Value {
    if *is_alias {
        let target =
            json!({"name": format!("{value}."), "type": kind, "hosted-zone-id": BALANCER_ZONE});
        return json!({"type": "Route53Provider/ALIAS", "ttl": 942_942_942, "value": target});
    }
    let value = match value.split_once(' ') {
        Some((preference, exchange)) => json!({"preference": preference, "exchange": exchange}),
        None => json!(value),
    };
    json!({"type": kind, "ttl": TTL, "value": value})
}

fn installed(variable: &str) -> PathBuf {
    env::var_os(variable)
        .unwrap_or_else(|| panic!("{variable} is not set; run scripts/bench"))
        .into()
}
