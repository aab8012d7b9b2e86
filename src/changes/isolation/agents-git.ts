import path from 'node:path';
import type { Sandbox } from '../../sandbox/sandbox';
import { outputOf } from '../../system/output-of';
import { readGitFile } from '../repository';
import type { Worktree } from '../worktree';
import { agentsGitOf, makePrivateGit } from './private-git';

/** A worktree's note of the commits that its agents' git folder was last made from. */
const NOTE = 'cadre-agents-git';
/** An agent's own objects and stashes stay. */
const COPY_IN =
  'cd "$1" && rm -rf HEAD index config packed-refs MERGE_* *.lock refs/heads rebase-* && cp -Rfp "$0/." .';
const TIMEOUT_MS = 60_000;

/**
 * Makes the private git folder of a worktree's sandboxed agents agree with the worktree, after Cadre has committed or merged
 * there. The sandbox does the copying, since from outside it would follow any link that an agent has left.
 */
export async function refreshAgentsGit(worktree: Worktree, branch: string, sandbox: Sandbox): Promise<void> {
  const state = [await worktree.git.text('rev-parse', 'HEAD'), readGitFile(worktree.gitDir, 'MERGE_HEAD') ?? '-'];
  if (String(worktree.note(NOTE)) === String(state)) return;
  const template = path.join(worktree.own, 'git-template');
  // The user's hooks run later, on the whole change.
  await makePrivateGit(worktree, template, { isConfined: true, branch, hooksPath: '/dev/null' });
  const launch = {
    command: '/bin/sh',
    args: ['-c', COPY_IN, template, agentsGitOf(worktree)],
    cwd: '/',
    env: sandbox.env,
  };
  const { code, stderr } = await outputOf(sandbox, launch, TIMEOUT_MS);
  if (code !== 0) throw new Error(`Cadre could not set up git in the sandbox: ${stderr.trim()}`);
  await worktree.writeNote(NOTE, state);
}

/** Whether their git folder knows of the merge that is open in the worktree. */
export function hasAgentsMerge(worktree: Worktree): boolean {
  return worktree.note(NOTE)?.[1] === readGitFile(worktree.gitDir, 'MERGE_HEAD');
}
