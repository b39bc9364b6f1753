//! The layout that ARCHITECTURE.md describes, checked against the source.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use crate::support::repository;

/// A provider's own code: its three folders, and the state backends that run on its cloud.
const OWN: [&str; 15] = [
    "model/src/providers/azure/",
    "model/src/providers/cloudflare/",
    "terraform/src/resources/azure/",
    "terraform/src/resources/cloudflare/",
    "sources/src/clouds/azure/",
    "sources/src/clouds/cloudflare/",
    "sources/src/state/azurerm.rs",
    "model/src/providers/aws/",
    "model/src/providers/google/",
    "terraform/src/resources/aws/",
    "terraform/src/resources/google/",
    "sources/src/clouds/aws/",
    "sources/src/clouds/google/",
    "sources/src/state/s3/",
    "sources/src/state/gcs.rs",
];

/// The Rust files under `crates/`, each with its path from there.
fn sources(folder: &str) -> Vec<(String, String)> {
    let crates = repository("crates");
    let entries = WalkDir::new(Path::new(&crates).join(folder)).sort_by_file_name();
    let paths = entries
        .into_iter()
        .map(|entry| entry.expect("a readable folder").into_path());
    let read = |path: &Path| {
        let name = path
            .strip_prefix(&crates)
            .expect("a path below the folder")
            .display()
            .to_string();
        (name, fs::read_to_string(path).expect("a text file"))
    };
    paths
        .filter(|path| path.extension() == Some("rs".as_ref()))
        .map(|path| read(&path))
        .collect()
}

fn names_a_provider(text: &str) -> bool {
    // That is the cryptography library.
    let text = text.replace("aws_lc_rs", "");
    let (mut words, mut last) = (String::from(" "), ' ');
    for character in text.chars() {
        if character.is_uppercase() && !last.is_uppercase() {
            words.push(' ');
        }
        words.push(if character.is_alphanumeric() {
            character.to_ascii_lowercase()
        } else {
            ' '
        });
        last = character;
    }
    let words = Vec::from_iter(words.split_whitespace()).join(" ");
    let names = [
        "acm",
        "amazon",
        "aws",
        "azure",
        "cloud dns",
        "cloudflare",
        "gcp",
        "google",
        "route 53",
        "route53",
    ];
    names
        .iter()
        .any(|name| format!(" {words} ").contains(&format!(" {name} ")))
}

#[test]
fn only_the_registries_and_the_public_keys_name_a_provider() {
    let is_product = |path: &str| {
        path.contains("/src/") && !path.starts_with("fakecloud/") && !path.starts_with("fuzz/")
    };
    let mut files = sources("");
    files.retain(|(path, text)| {
        is_product(path) && !OWN.iter().any(|own| path.starts_with(own)) && names_a_provider(text)
    });
    assert_eq!(
        Vec::from_iter(files.iter().map(|(path, _)| path)),
        [
            "config/src/file/mod.rs",
            "config/src/providers.rs",
            "model/src/providers/attributes.rs",
            "model/src/providers/ids.rs",
            "model/src/providers/mod.rs",
            "sources/src/clouds/mod.rs",
            "terraform/src/encryption/envelope.rs",
            "terraform/src/resources/mod.rs",
            "zonedrift/src/cli/driftctl.rs",
            "zonedrift/src/demo/world.rs",
        ],
        "put the fact into the provider's dialect, resource types or cloud"
    );
}

/// For each top-level module of a crate, the others that it imports.
fn imports(name: &str) -> BTreeMap<String, BTreeSet<String>> {
    let mut imports: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (path, text) in sources(&format!("{name}/src")) {
        let module = path
            .split(['/', '.'])
            .nth(2)
            .expect("CRATE/src/MODULE")
            .to_owned();
        for rest in text.split("crate::").skip(1) {
            let paths = match rest.strip_prefix('{') {
                Some(list) => Vec::from_iter(list.split('}').next().unwrap_or_default().split(',')),
                None => vec![rest],
            };
            let first_word = |path: &str| {
                let mut words = path
                    .trim_start()
                    .split(|each: char| !each.is_alphanumeric() && each != '_');
                words.next().unwrap_or_default().to_owned()
            };
            let others = paths
                .into_iter()
                .map(first_word)
                .filter(|other| *other != module);
            imports.entry(module.clone()).or_default().extend(others);
        }
    }
    imports
}

#[test]
fn modules_import_each_other_in_one_direction() {
    for name in [
        "config",
        "engine",
        "notify",
        "server",
        "sources",
        "zonedrift",
    ] {
        let mut remaining = imports(name);
        assert!(remaining.len() > 3, "{name}");
        // Taking away each module that imports none of the remaining ones leaves only the cycles.
        loop {
            let modules = BTreeSet::from_iter(remaining.keys().cloned());
            remaining.retain(|_, imported| !imported.is_disjoint(&modules));
            if remaining.len() == modules.len() {
                break;
            }
        }
        assert_eq!(remaining, BTreeMap::new(), "{name} has a cycle");
    }
}

#[test]
fn the_api_the_dashboard_and_dns_lookup_stand_apart() {
    let server = imports("server");
    assert!(!server["api"].contains("web") && !server["web"].contains("api"));
    assert!(
        imports("engine")
            .get("lookup")
            .is_none_or(BTreeSet::is_empty)
    );
}
