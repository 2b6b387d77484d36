//! Lists the modules, and tells the controller's build script where this crate lives.

use std::{env, error::Error, fs, path::Path};

const MODULES: &str = "src/modules/mod.rs";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={MODULES}");
    println!("cargo::metadata=dir={}", env::var("CARGO_MANIFEST_DIR")?);

    // A macro could declare and list the modules in one go, but rustfmt would not find their files.
    let source = fs::read_to_string(MODULES)?;
    let names: Vec<_> =
        source.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    let list = format!("list!({});\n", names.join(", "));
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("modules.rs"), list)?)
}
