fn main() {
    // `sqlx::migrate!` embeds this folder, but cannot itself notice a new file in it.
    println!("cargo:rerun-if-changed=../../migrations");
}
