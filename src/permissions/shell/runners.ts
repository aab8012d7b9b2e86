import { programName, type ShellWord } from './word';

const RUNNERS = new Set(
  [
    'arch bunx bwrap cross-env dotenv entr fakeroot firejail gtimeout hyperfine ltrace nsenter npx numactl parallel pkexec',
    'pnpx prlimit proxychains run0 runuser setpriv sg ssh systemd-run unshare uvx valgrind wsl xcrun xvfb-run',
  ].flatMap((names) => names.split(' ')),
);

/** These run a command only after one of their subcommands. */
const SUBCOMMANDS = new Map(
  Object.entries({
    'asdf bundle direnv kubectl mise npm pyenv rbenv': ['exec', 'x'],
    'bun conda hatch mamba micromamba pdm pipenv pipx pixi poetry rustup uv': ['run'],
    'docker podman docker-compose': ['exec', 'run'],
    'pnpm yarn': ['exec', 'dlx'],
    git: ['bisect', 'rebase', 'submodule', 'filter-branch'],
    tmux: ['new', 'new-session', 'new-window', 'split-window', 'send-keys'],
  }).flatMap(([names, subcommands]) => names.split(' ').map((name) => [name, subcommands] as const)),
);

/** Keeps the work linear. No real command begins later than this. */
const MAX_STARTS = 64;

/**
 * Where a command could begin among the arguments of a program that runs one. Its options are too many to follow, so
 * that is anywhere, and only deny rules look.
 */
export function possibleCommands([name, ...args]: ShellWord[]): ShellWord[][] {
  const program = programName(name?.text ?? '');
  const subcommand = args.findIndex(({ text }) => SUBCOMMANDS.get(program)?.includes(text));
  if (subcommand < 0 && !RUNNERS.has(program)) return [];
  const rest = args.slice(subcommand + 1);
  return rest.slice(0, MAX_STARTS).map((_, start) => rest.slice(start));
}
