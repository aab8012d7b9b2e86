import fs from 'node:fs/promises';
import { GitError } from '../changes/git';
import { branchName } from '../changes/repository';
import type { Display } from '../changes/script';
import { branchOf, type Change } from '../changes/state';
import { listed } from '../changes/wording';
import type { ChangeWorkspace } from '../changes/workspace';
import { Refusal } from '../operations/refusal';
import { StoreError } from '../store/journal';
import { messageOf } from '../system/errors';
import { CheckoutWatcher } from './checkout-watcher';
import type { Member } from './member';
import type { Ending } from './turns';

/** Shows `setup` and `verify` in the agent's terminal. */
export function displayOf(member: Member): Display {
  return {
    announce: (line) => member.terminal.announce(line),
    print(text) {
      member.onSignOfLife();
      member.terminal.print(text);
    },
  };
}

/** Runs a turn between two snapshots. An agent's own worktree is made ready first, and is kept for it meanwhile. */
export async function inWorkplace(member: Member, signal: AbortSignal, run: () => Promise<Ending>): Promise<Ending> {
  const { org, change } = member;
  const withSnapshots = async (): Promise<Ending> => {
    if (!org.snapshots.admits(member)) return run();
    await org.snapshots.take(member, 'before');
    const ending = await run();
    if (!member.closed) await org.snapshots.take(member, 'after');
    return ending;
  };
  try {
    await setBounds(member);
    if (!change) return await withSnapshots();
    const workspace = await org.changes.workspaceOf(change);
    return await workspace.turn.run(async () => {
      const ending =
        (await prepare(member, workspace, signal)) ?? (await withSnapshots().finally(() => workspace.lendTurn(false)));
      const isOver =
        ending.end !== 'end_turn' &&
        ending.fault?.kind !== 'limited' &&
        member.agent.run === undefined &&
        !member.closed;
      if (isOver) await workspace.abandon(ending.fault?.message ?? 'Its author has not finished.');
      return ending;
    }, signal);
  } catch (error) {
    if (error instanceof StoreError) throw error;
    return signal.aborted ? { end: 'stopped' } : { end: 'fault', fault: { kind: 'failed', message: messageOf(error) } };
  }
}

async function setBounds(member: Member): Promise<void> {
  const { org, workplace } = member;
  const worktree = workplace && (await org.changes.workspaceOf(workplace)).worktree;
  member.bounds = worktree && {
    checkout: worktree.repository.root,
    folder: worktree.folder,
    watcher: new CheckoutWatcher(worktree.repository.root, worktree.root),
  };
}

/** Gives the turn's ending if the set-up fails or is stopped, in which case no token was spent. */
async function prepare(member: Member, workspace: ChangeWorkspace, signal: AbortSignal): Promise<Ending | undefined> {
  try {
    const afresh = member.session.knownBackend?.ignoresPrompt ?? false;
    const conflicts = await workspace.prepare({ signal, display: displayOf(member) }, afresh);
    await fs.mkdir(member.workdir, { recursive: true });
    if (conflicts.length > 0) {
      const text = `Your worktree was merged with the latest ${branchName(workspace.change.ref)}. Resolve the conflicts in ${listed(conflicts)}.`;
      await member.record({ kind: 'noted', key: member.agent.key, text });
    }
    return undefined;
  } catch (error) {
    if (signal.aborted) return { end: 'stopped' };
    if (error instanceof Refusal || error instanceof GitError)
      return { end: 'fault', fault: { kind: 'failed', message: error.message } };
    throw error;
  }
}

/** For the system prompt of an agent that works in a worktree. */
export function worktreeBriefing(change: Change, checkout: string): string {
  return `## Your worktree

You work in a git worktree of your own, on the branch ${branchOf(change)}. Change files only there, and never in the user's checkout, ${checkout}. Do not commit, merge or switch branches: when you have finished, Cadre commits your work, tests it and lands it, and tells you if that fails. A server that you start must listen on port ${change.port}, which is in $PORT.`;
}
