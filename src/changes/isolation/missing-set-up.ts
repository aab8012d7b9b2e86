import fs from 'node:fs';
import path from 'node:path';
import type { Environment } from '../../system/child';
import { isInstalledFolder } from '../dependency-folders';
import type { Rules } from '../state';
import { listed } from '../wording';
import type { Worktree } from '../worktree';

/** How shells, Node.js, Python and Ruby say that a program or a package is not installed. */
const NOT_INSTALLED =
  /exited with code 127|(?:command |: )not found|is not recognized as|Cannot find (?:module|package) '[^./]|No module named|Could not find gem|cannot load such file/;
const FAILED_TEST = /assert|expected|not ok/i;

/** What to set, if a command may have failed only because a worktree lacks what the user has installed in their checkout. */
export async function adviceOnSetUp(
  worktree: Worktree,
  { setup, verify }: Rules,
  env: Environment,
  evidence: string,
): Promise<string | undefined> {
  const isNotInstalled = NOT_INSTALLED.test(evidence);
  if (!isNotInstalled && (setup !== '' || FAILED_TEST.test(evidence))) return undefined;
  const { git, root } = worktree.repository;
  const ignored = await git.list('ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory');
  const [variables, said] = [Object.values(env).join('\n'), [setup, ...verify, evidence].join('\n')];
  const isNeeded = (name: string): boolean =>
    variables.includes(path.join(worktree.root, name)) ||
    said.split(/[\s'"`=:]+/).some((word) => `/${word}/`.includes(`/${name}/`)) ||
    (setup === '' && isInstalledFolder(path.join(root, name)));
  const lacking = ignored
    .map((name) => name.replace(/\/$/, ''))
    .filter((name) => !fs.existsSync(path.join(worktree.root, name)) && isNeeded(name));
  if (lacking.length > 0)
    return `A new worktree lacks your ignored ${listed(lacking)}. Have \`landing.setup\` install that, or name it in \`landing.copy\`.`;
  return isNotInstalled && setup === ''
    ? 'Nothing is installed in a new worktree. Set `landing.setup` to the command that installs the project.'
    : undefined;
}
