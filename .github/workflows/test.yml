name: Test

on:
  push:
    branches: [main]
  pull_request:
  # These two also run the tests that are too slow for every push.
  schedule:
    - cron: '17 3 * * *'
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: Checks and tests
            run: scripts/test ${{ contains(fromJSON('["schedule", "workflow_dispatch"]'), github.event_name) && '--thorough' || '' }}
          - name: Packages
            run: scripts/package && scripts/test-package
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # The scripts are for Debian 12, and the lab boots containers of its own.
    container:
      image: debian:12
      options: --privileged --init
    env:
      CARGO_INCREMENTAL: 0
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends bzip2 ca-certificates curl git
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # The checkout belongs to the runner's user, and the container runs as root.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      # Without it, the tests of old etcd and of Kubernetes are left out.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: ${{ matrix.run }}
      - if: matrix.name == 'Packages'
        uses: actions/upload-artifact@v4
        with:
          name: packages
          path: target/dist
