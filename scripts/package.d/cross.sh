# shellcheck shell=bash
# Builds the agent for another CPU.

# Usage: has_standard_library TARGET
has_standard_library() {
  compgen -G "$(rustc --print target-libdir --target "$1")/libstd-*.rlib" >/dev/null
}

# Usage: cross_build_agent TARGET FOLDER. It builds in FOLDER/cross.
cross_build_agent() (
  local target=$1 linker=${1/-unknown/}-gcc version source library options=()
  version=$(rustc --version | cut -d' ' -f2)
  source=$2/rust-src-$version
  library=$source/lib/rustlib/src/rust/library

  if ! has_standard_library "$target" && [[ ! -d $library ]] && ! timeout 120 rustup target add "$target"; then
    if ! command -v micromamba >/dev/null; then
      echo "Rust's standard library for $target is missing. Run 'rustup target add $target', or install micromamba." >&2
      exit 2
    fi
    echo "rustup gave no standard library for $target, so it is built from conda-forge's copy of its source." >&2
    install_from_conda "$source" "rust-src=$version"
  fi
  if ! has_standard_library "$target"; then
    # A library fits only the very compiler that built it, and conda-forge lacks some versions' builds.
    # Cargo has no stable way to build one, and no other to find its source outside the toolchain.
    export RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$library
    options=('-Zbuild-std=std,panic_abort')
  fi

  unset CARGO_ENCODED_RUSTFLAGS
  export RUSTFLAGS='-Ctarget-feature=+crt-static'
  cargo build --locked --package rollplay-agent --bin rollplay-agent --features host \
    --config src/agent/profiles.toml --profile agent \
    --config "target.$target.linker = '$linker'" --target "$target" --target-dir "$2/cross" "${options[@]}"
)
