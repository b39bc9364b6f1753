//! Invariants of zonedrift's own parsers, for any input. Each check panics if one is violated.
//! `scripts/fuzz` runs them under libFuzzer, and a test runs them on seeded mutations.

mod hcl;
mod json;
mod names;
mod record_data;

/// Runs one check. The first byte selects the parser, as in the files in `seeds`.
pub fn check(input: &[u8]) {
    let Some((choice, bytes)) = input.split_first() else {
        return;
    };
    match (choice, str::from_utf8(bytes)) {
        (b'j', _) => json::check(bytes),
        (b'h', Ok(text)) => hcl::check(text),
        (b'n', Ok(text)) => names::check(text),
        (b'r', Ok(text)) => record_data::check(text),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::panic::catch_unwind;

    use fastrand::Rng;

    const MUTANTS_PER_SEED: usize = 1000;

    fn mutate(seed: &[u8], rng: &mut Rng) -> Vec<u8> {
        let mut bytes = seed.to_vec();
        for _ in 0..rng.usize(..4) {
            let at = rng.usize(1..=bytes.len());
            let end = (at + rng.usize(..4)).min(bytes.len());
            let from = rng.usize(..seed.len());
            let piece = match rng.u8(..3) {
                0 => Vec::new(),
                1 => vec![rng.u8(..)],
                _ => seed[from..(from + rng.usize(1..8)).min(seed.len())].to_vec(),
            };
            bytes.splice(at..end, piece);
        }
        bytes
    }

    #[test]
    fn every_check_holds_for_mutations_of_the_seeds() {
        let seeds = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/seeds")).unwrap();
        let seeds = Vec::from_iter(seeds.map(|entry| fs::read(entry.unwrap().path()).unwrap()));
        assert!(
            b"jhnr"
                .iter()
                .all(|choice| seeds.iter().any(|seed| seed[0] == *choice))
        );
        for seed in seeds {
            let mut rng = Rng::with_seed(1);
            for mutant in (0..MUTANTS_PER_SEED).map(|_| mutate(&seed, &mut rng)) {
                assert!(
                    catch_unwind(|| super::check(&mutant)).is_ok(),
                    "{}",
                    mutant.escape_ascii()
                );
            }
        }
    }
}
