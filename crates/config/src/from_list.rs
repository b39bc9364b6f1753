//! Splits `--from a,b` into sources, keeping the commas that are part of a URL or a path.

use zonedrift_sources::state::scheme_of;

/// These URLs may have commas in a password or a query, and no piece of those may be treated as a
/// path.
const SCHEMES_WITH_COMMAS: [&str; 5] = ["http", "https", "pg", "postgres", "postgresql"];

pub fn split(argument: &str, exists: impl Fn(&str) -> bool) -> Vec<String> {
    if exists(argument.strip_prefix("tfstate://").unwrap_or(argument)) {
        return vec![argument.to_owned()];
    }
    let may_contain_commas = |source: &str| SCHEMES_WITH_COMMAS.contains(&scheme_of(source.trim()));
    let mut sources: Vec<String> = Vec::new();
    for piece in argument.split(',') {
        match sources.last_mut() {
            Some(last) if may_contain_commas(last) && !piece.contains("://") => {
                last.extend([",", piece]);
            }
            _ => sources.push(piece.to_owned()),
        }
    }
    sources
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn a_comma_separates_sources_except_in_a_url_or_a_path_that_exists() {
        for (argument, sources) in [
            ("a,b", &["a", "b"][..]),
            ("s3://states/a,b", &["s3://states/a", "b"]),
            ("eu,us/dns", &["eu,us/dns"]),
            ("tfstate://eu,us/dns", &["tfstate://eu,us/dns"]),
            (
                "https://me:x,y@host/a?b=1,2",
                &["https://me:x,y@host/a?b=1,2"],
            ),
            (
                "a,tfstate+https://host/b,tfstate://c",
                &["a", "tfstate+https://host/b", "tfstate://c"],
            ),
        ] {
            assert_eq!(split(argument, |path| path == "eu,us/dns"), sources);
        }
    }
}
