//! Rebuilds the crate when a recipe, which it embeds, changes.

fn main() {
    println!("cargo::rerun-if-changed=../../recipes");
}
