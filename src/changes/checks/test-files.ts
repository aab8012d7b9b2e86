import path from 'node:path';

const TEST_FILE =
  /(?:^|\/)(?:tests?|specs?|__tests__|e2e)\/|(?:^|[/._-])(?:tests?|specs?)\.\w+$|(?:^|\/)test_[^/]*$|[a-z](?:Tests?|Spec)\.(?:java|kts?|scala|groovy|cs|fs|vb|php|swift|mm?|cpp|cc|hs)$/;
/** Fixtures, snapshots and other data that tests rely on. */
const TEST_DATA =
  /(?:^|\/)(?:testdata|test[_-](?:data|utils|helpers)|_*(?:fixtures|snapshots|mocks)_*|cypress|[\w.]+[._-][Tt]ests?|Tests)\/|\.(?:snap|golden|feature|bats|t|test-d\.ts|cy\.[jt]sx?)$|(?:^|\/)test-[^/]*$|(?:^|[/._-])expected(?:[/._-]|$)/;

/** Files whose main job is to say which checks run and how strict they are. */
const SETTINGS = new RegExp(
  `^(?:${[
    String.raw`(?:jest|vitest|vite|ava|playwright|cypress|karma|wdio|eslint|prettier|stylelint|web-test-runner)[.\w-]*\.(?:conf|config|setup|workspace)\.\w+`,
    String.raw`(?:jest|vitest)\.(?:config|setup|workspace)[.\w-]*|setupTests\.\w+|jasmine\.\w+|(?:ts|js)config[.\w-]*\.json|biome\.jsonc?`,
    String.raw`\.(?:mocha|nyc|c8|tap|eslint|prettier|npm|yarn|coverage|pylint)rc(?:\.\w+)?|\.(?:eslint|prettier)ignore|bunfig\.toml|(?:turbo|nx)\.json`,
    String.raw`(?:conftest|noxfile|sitecustomize|usercustomize)\.py|\.?(?:pytest|tox|mypy|ruff)\.(?:ini|toml)|\.flake8|pyrightconfig\.json`,
    String.raw`(?:GNU)?[Mm]akefile|\.?[Jj]ustfile|[Tt]askfile\.ya?ml|Rakefile|\.rspec|\.rubocop\.yml|phpunit\.xml(?:\.dist)?`,
    String.raw`\.golangci\.\w+|nextest\.toml|\.?clippy\.toml|\.pre-commit-config\.yaml|.*\.runsettings|(?:maven|jvm)\.config`,
  ].join('|')})$`,
);

export function isTestFile(file: string): boolean {
  return TEST_FILE.test(file);
}

export function isTestOrItsData(file: string): boolean {
  return TEST_FILE.test(file) || TEST_DATA.test(file);
}

export function isTestSettings(file: string): boolean {
  return SETTINGS.test(path.posix.basename(file)) || /(?:^|\/)\.cargo\/config(?:\.toml)?$/.test(file);
}
