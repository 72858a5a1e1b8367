name: CI
on: [push, pull_request]
permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 45
    steps:
      - name: Install what the checkout and ruff need
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates git pipx
          PIPX_BIN_DIR=/usr/local/bin pipx install ruff
      - uses: actions/checkout@v4
      - run: |
          git config --global --add safe.directory "$PWD"
          bash .ci/run
