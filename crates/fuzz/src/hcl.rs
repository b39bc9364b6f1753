//! Checks the pass that strips HCL before parsing, against the parser run on the whole text.

use std::io::{self, Cursor, Read};
use std::path::Path;
use std::time::SystemTime;

use zonedrift_terraform::{Configuration, Files, read_backend, read_cli_token};

/// With more brackets the parser takes too long, since its time is exponential.
const MAX_BRACKETS: usize = 10;

struct OneFile<'a>(&'a str);

impl Files for OneFile<'_> {
    fn list(&self, _: &Path) -> io::Result<Vec<String>> {
        Ok(vec!["main.tf".into()])
    }

    fn folders(&self, _: &Path) -> io::Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        if !path.ends_with("main.tf") {
            return Err(io::ErrorKind::NotFound.into());
        }
        Ok(Box::new(Cursor::new(self.0.to_owned())))
    }

    fn modified(&self, _: &Path) -> Option<SystemTime> {
        None
    }

    fn data_dir(&self) -> Option<String> {
        None
    }
}

pub fn check(text: &str) {
    let files = OneFile(text);
    let folder = Path::new(".");
    let _ = read_backend(&files, folder);
    read_cli_token(text.as_bytes(), "example.com");
    let mut configuration = Configuration::open(&files, folder).expect("a folder");
    let _ = configuration.ignore_changes(&["a".to_owned()]);
    let error = configuration
        .ignore_changes(&[])
        .err()
        .map(|error| error.to_string());

    let line = error.and_then(|error| {
        let number: usize = error
            .strip_prefix("./main.tf:")?
            .split_once(": invalid syntax")?
            .0
            .parse()
            .ok()?;
        text.split('\n').nth(number - 1)
    });
    // Unlike Terraform, the parser lets a string run past its line, and ends a heredoc early.
    let is_comparable = line.is_some_and(|line| !line.contains('"')) && !text.contains("<<");
    if is_comparable && text.matches(['(', '[', '{']).count() <= MAX_BRACKETS {
        assert!(
            hcl_edit::parser::parse_body(text).is_err(),
            "valid HCL is refused"
        );
    }
}
