name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - name: Keep the line ends of the repository
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          cache: npm
          cache-dependency-path: '**/package-lock.json'

      - name: Install micromamba
        if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
      - name: Allow the namespaces of the sandbox and of the tests
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # With a display, the editor's tests download and drive desktop VS Code.
      - name: Run every check, and npm test
        if: runner.os == 'Linux'
        run: xvfb-run --auto-servernum bash .ci/run

      - name: Test what differs between systems
        if: ${{ !cancelled() }}
        run: npm run test:platform
      - name: Test it in desktop VS Code
        if: ${{ !cancelled() }}
        shell: bash
        run: ${{ runner.os == 'Linux' && 'xvfb-run --auto-servernum' || '' }} npm test -- test/editor/platform.test.ts
      - name: Run the unit tests and the journeys
        if: ${{ !cancelled() && runner.os == 'macOS' }}
        run: npm test -- unit test/editor/journeys

      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: screenshots-${{ matrix.os }}
          path: test-results
          if-no-files-found: ignore
