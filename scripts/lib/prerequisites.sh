# shellcheck shell=bash disable=SC2034 # The scripts that read this file use the lists.
# What the scripts need from a Debian 12 machine, and how they get it.

build_packages=(ca-certificates curl gcc git jq libc6-dev libprotobuf-dev protobuf-compiler)
lab_packages=(createrepo-c debian-archive-keyring iproute2 mmdebstrap openssh-client openssl procps python3-pip rpm
  rsync systemd-container unzip)

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    # The path may hold micromamba.
    sudo env PATH="$PATH:/usr/sbin:/sbin" ${ROLLPLAY_LAB_CACHE:+"ROLLPLAY_LAB_CACHE=$ROLLPLAY_LAB_CACHE"} \
      ${ROLLPLAY_LAB_RELEASES:+"ROLLPLAY_LAB_RELEASES=$ROLLPLAY_LAB_RELEASES"} "$@"
  else
    echo 'This needs root, and sudo is not installed. Run it as root.' >&2
    exit 2
  fi
}

# Prints those of the named packages that are not installed.
missing_packages() {
  local package
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || echo "$package"
  done
}

install_packages() {
  local missing
  if ! command -v apt-get >/dev/null; then
    echo "These scripts need Debian 12: they install $* with apt-get." >&2
    exit 2
  fi
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  # A broken third-party source must not stop us; the installation fails if Debian's own is missing.
  as_root apt-get -qq update >&2 || true
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install \
    --no-install-recommends "${missing[@]}" >/dev/null </dev/null
}

# Usage: install_python_programs FOLDER REQUIREMENT... Puts them in FOLDER/bin.
install_python_programs() {
  [[ $(cat "$1/installed" 2>/dev/null) != "${*:2}" ]] || return 0
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}" >&2
  echo "${*:2}" >"$1/installed"
}

# Usage: install_from_conda FOLDER PACKAGE. Without its dependencies.
install_from_conda() {
  micromamba create --quiet --yes --no-deps --prefix "$1" --override-channels --channel conda-forge "$2" >&2
}

# The rest is run from the top of the checkout.
wanted_rust() {
  sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml
}

has_rust() {
  local found
  found=$(cargo --version 2>/dev/null | cut -d' ' -f2) &&
    printf '%s\n' "$(wanted_rust)" "$found" | sort --version-sort --check=quiet
}

find_rust() {
  has_rust && return
  PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
  has_rust && return
  # An earlier run may have installed it beside an older default.
  export RUSTUP_TOOLCHAIN
  RUSTUP_TOOLCHAIN=$(wanted_rust)
  RUSTUP_AUTO_INSTALL=0 has_rust
}

# Leaves the user's default toolchain and shell profile as they are.
install_rust() {
  find_rust && return
  if ! command -v rustup >/dev/null; then
    curl --proto =https -fsSL https://sh.rustup.rs | sh -s -- -y --no-modify-path --default-toolchain none
  fi
  rustup toolchain install "$RUSTUP_TOOLCHAIN" --no-self-update --profile minimal --component clippy,rustfmt
}
