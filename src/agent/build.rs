//! Lists the modules, slims a release, and tells the controller's build script where this crate lives.

use std::{env, error::Error, fs, path::Path};

const MODULES: &str = "src/modules/mod.rs";
const LINKER_SCRIPT: &str = "no-unwinding.ld";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={MODULES}");
    println!("cargo::metadata=dir={}", env::var("CARGO_MANIFEST_DIR")?);

    if env::var("PROFILE")? == "release" && env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        println!("cargo::rerun-if-changed={LINKER_SCRIPT}");
        let script = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join(LINKER_SCRIPT);
        println!("cargo::rustc-link-arg-bins=-T{}", script.display());
        println!("cargo::rustc-link-arg-bins=-Wl,--no-eh-frame-hdr");
    }

    // A macro could declare and list the modules in one go, but rustfmt would not find their files.
    let source = fs::read_to_string(MODULES)?;
    let names: Vec<_> =
        source.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    let list = format!("list!(SCHEMAS, ENTRIES: {});\n", names.join(", "));
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("modules.rs"), list)?)
}
