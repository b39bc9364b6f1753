//! The manual and the example config stay true.

use std::fs;

use crate::support::{MAIN, World, assert_contains, repository};

#[test]
fn the_rule_reference_is_the_output_of_the_rules_command() {
    let printed = World::empty().zonedrift("rules").run().exits(0).stdout;
    let page = fs::read_to_string(repository("docs/rules.md")).unwrap();
    assert!(
        page == printed,
        "docs/rules.md is out of date; run `cargo run -- rules > docs/rules.md`"
    );
}

#[test]
fn every_link_in_the_manual_leads_to_a_file_and_a_heading() {
    let docs = fs::read_dir(repository("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let others = [
        "README.md",
        "ARCHITECTURE.md",
        "CONTRIBUTING.md",
        "interop/README.md",
    ]
    .map(repository);
    let anchor = |heading: &str| {
        let words = heading
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(' ', "-");
        words.replace(
            |each: char| !each.is_alphanumeric() && !"-_".contains(each),
            "",
        )
    };
    for page in docs
        .chain(others)
        .filter(|path| path.extension() == Some("md".as_ref()))
    {
        let text = fs::read_to_string(&page).unwrap();
        let links = text
            .split("](")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name("").join(file)
            };
            let has_heading = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines()
                    .any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(
                target.exists() && (heading.is_empty() || has_heading()),
                "{}: {link}",
                page.display()
            );
        }
    }
}

#[test]
fn one_rule_can_be_asked_for_by_its_id() {
    let world = World::empty();
    let rule = |id| world.zonedrift("rules").args([id]).run();
    let section = rule("trailing-dot").exits(0).stdout;
    assert!(section.starts_with("## trailing-dot\n"), "{section}");
    assert_eq!(section.matches("## ").count(), 1);
    assert_contains(&rule("no-such-rule").exits(2).stderr, "no-such-rule");
}

#[test]
fn the_example_config_loads_as_it_is_and_with_every_setting_uncommented() {
    let example = fs::read_to_string(repository("config/zonedrift.toml")).unwrap();
    // A setting has no space after its `#`, and prose has.
    let lines = example.lines().map(|line| match line.strip_prefix('#') {
        Some(rest) if rest.starts_with(|first: char| first == '[' || first.is_alphabetic()) => rest,
        _ => line,
    });
    let uncommented = Vec::from_iter(lines).join("\n");
    assert_ne!(
        uncommented.trim(),
        example.trim(),
        "the example has no commented-out setting"
    );

    let world = World::example();
    fs::create_dir(world.path("secrets")).unwrap();
    for path in example
        .split('"')
        .filter(|word| word.starts_with("secrets/"))
    {
        world.write(path, "secret");
    }
    for config in [example.as_str(), &uncommented] {
        world.write("example.toml", config);
        // The flags keep the example's own states and DNS servers from being contacted.
        let scan = world
            .scan(&[MAIN])
            .args(["--config", "example.toml", "--resolve=false"]);
        assert_contains(&scan.run().exits(0).stdout, "No drift");
    }
}

#[test]
fn the_example_config_shows_every_key_and_the_manual_every_metric() {
    let world = World::example();
    let schema = world.zonedrift("schema").run().exits(0).report();
    let example = fs::read_to_string(repository("config/zonedrift.toml")).unwrap();
    for key in schema["properties"].as_object().unwrap().keys() {
        let forms = [format!("{key} = "), format!("[{key}]"), format!("[{key}.")];
        assert!(
            forms.iter().any(|form| example.contains(form)),
            "config/zonedrift.toml lacks {key}"
        );
    }

    let manual = fs::read_to_string(repository("docs/operating.md")).unwrap();
    let daemon = world.serve(&[MAIN]).start();
    daemon.wait_until_complete();
    let metrics = daemon.get("/metrics").body;
    let names = Vec::from_iter(
        metrics
            .lines()
            .filter_map(|line| line.strip_prefix("# TYPE zonedrift_")?.split(' ').next()),
    );
    assert!(names.len() > 10, "{metrics}");
    names
        .iter()
        .for_each(|name| assert_contains(&manual, &format!("`{name}")));
}
