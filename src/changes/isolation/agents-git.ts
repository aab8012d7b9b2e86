import path from 'node:path';
import type { Sandbox } from '../../sandbox/sandbox';
import { outputOf } from '../../system/output-of';
import type { Git } from '../git';
import { readGitFile } from '../repository';
import type { Worktree } from '../worktree';
import { agentsGitOf, fileIn, makePrivateGit } from './private-git';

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
  const state = [await worktree.head(), readGitFile(worktree.gitDir, 'MERGE_HEAD') ?? '-'];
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

/** Git with the index in which the worktree's agents resolve its open merge. */
export function withAgentsIndex(worktree: Worktree): Git {
  const index = mergeOfAgents(worktree) && fileIn(agentsGitOf(worktree), 'index');
  return index ? worktree.git.with({ GIT_INDEX_FILE: index }) : worktree.git;
}

/** If they have aborted the open merge, it is given up here too. Otherwise their files would pass for its outcome, and undo the others' work. */
export async function followAbortedMerge(worktree: Worktree): Promise<void> {
  const [own, theirs] = [agentsGitOf(worktree), mergeOfAgents(worktree)];
  const read = (name: string): string => (fileIn(own, name) && readGitFile(own, name)) ?? '';
  if (theirs === undefined || read('MERGE_HEAD') === theirs) return;
  const head = read('HEAD').replace(/^ref: (refs\/heads\/.*)/, (_line, ref: string) => read(ref));
  // Only its objects are read, which are data.
  const git = worktree.git.with({ GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(path.join(own, 'objects')) });
  const args = ['merge-base', '--is-ancestor', theirs, head];
  const isCommitted = /^[0-9a-f]{40,64}$/.test(head) && (await git.run(args, { accept: [1, 128] })).code === 0;
  if (isCommitted) return;
  await worktree.git.text('reset', '-q');
  await worktree.writeNote(NOTE, []);
}

/** What the worktree's open merge brings in, if their git folder was made with it. */
function mergeOfAgents(worktree: Worktree): string | undefined {
  const theirs = readGitFile(worktree.gitDir, 'MERGE_HEAD');
  return theirs !== undefined && worktree.note(NOTE)?.[1] === theirs ? theirs : undefined;
}
