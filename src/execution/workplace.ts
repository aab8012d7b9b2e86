import fs from 'node:fs/promises';
import type { Attempt } from '../agents/attempt';
import { CheckoutWatcher } from '../agents/checkout-watcher';
import { requireLeaveToRunOutside, sandboxStatusOf } from '../agents/confinement';
import { goalOf } from '../agents/goal-of';
import type { Member } from '../agents/member';
import { mailAmong } from '../agents/threads';
import { wasStoppedFor } from '../agents/turn-state';
import { GitError } from '../changes/git';
import { branchName } from '../changes/repository';
import type { Display } from '../changes/script';
import { isClosed, type Change } from '../changes/state';
import { listed, titleOf } from '../changes/wording';
import type { ChangeWorkspace } from '../changes/workspace';
import { Refusal } from '../operations/refusal';
import { StoreError } from '../store/journal';
import { unlessAborted } from '../system/abort';
import { messageOf } from '../system/errors';
import type { Ending } from './deliver';
import type { Snapshots } from './snapshots';

/** `checkOut` is given if the agent's worktree has yet to be made, and makes it. */
type Turn = (checkOut?: () => Promise<void>) => Promise<Ending>;

/** Shows `setup` and `verify` in the agent's terminal. */
export function displayOf(member: Pick<Member, 'onSignOfLife' | 'terminal'>): Display {
  return {
    announce: (line) => member.terminal.announce(line),
    print(text) {
      member.onSignOfLife();
      member.terminal.print(text);
    },
  };
}

/** Runs a turn between two snapshots. An agent's own worktree is made ready first, and is kept for it meanwhile. */
export async function inWorkplace(
  member: Member,
  snapshots: Snapshots,
  signal: AbortSignal,
  run: Turn,
): Promise<Ending> {
  const { org, change, turn } = member;
  const withSnapshots = async (workspace?: ChangeWorkspace): Promise<Ending> => {
    if (!snapshots.admits(member)) return workspace ? noticingEdits(member, workspace, signal, run) : run();
    await unlessAborted(snapshots.take(member, 'before'), signal);
    const ending = await run();
    if (member.closed) return ending;
    // A git filter can make this slow. Only a turn that a person has stopped waits for it in any case.
    const after = snapshots.take(member, 'after');
    const mustWait = signal.aborted && !wasStoppedFor(signal, 'timeout');
    if (await (mustWait ? after : unlessAborted(after, signal))) turn.hasActed = true;
    return ending;
  };
  try {
    await setBounds(member);
    // No agent is confined in a folder that has had no change.
    if (org.changes.state.changes.size > 0) await requireLeaveToRunOutside(member, signal);
    if (!change) return await withSnapshots();
    const workspace = await org.changes.workspaceOf(change);
    const inTurn = async (): Promise<Ending> =>
      member.isRemote && isUntouched(change)
        ? withLateCheckout(member, workspace, snapshots, run)
        : ((await prepare(member, workspace, signal)) ?? withSnapshots(workspace));
    return await workspace.turn.run(() => inTurn().finally(() => workspace.lendTurn(false)), signal);
  } catch (error) {
    if (error instanceof StoreError) throw error;
    return signal.aborted ? { end: 'stopped' } : { end: 'fault', fault: { kind: 'failed', message: messageOf(error) } };
  }
}

function isUntouched({ hasWorktree, status, head, start, feedback }: Change): boolean {
  return !hasWorktree && status === 'working' && head === start && feedback === undefined;
}

/** A first turn on a runner needs no worktree here until its files come, so hundreds can wait for a runner at little cost. */
async function withLateCheckout(
  member: Member,
  workspace: ChangeWorkspace,
  snapshots: Snapshots,
  run: Turn,
): Promise<Ending> {
  let made: Promise<boolean> | undefined;
  const make = async (): Promise<boolean> => {
    // A turn that is stopped still hands in its files.
    await workspace.prepare({ signal: new AbortController().signal }, { isRemote: true });
    await fs.mkdir(member.workdir, { recursive: true });
    const hasSnapshots = snapshots.admits(member);
    if (hasSnapshots) await snapshots.take(member, 'before');
    return hasSnapshots;
  };
  const ending = await run(async () => {
    await (made ??= make());
  });
  if ((await made?.catch(() => false)) && !member.closed) await snapshots.take(member, 'after');
  return ending;
}

/** Without snapshots, only the worktree tells whether a silent turn has changed a file. */
async function noticingEdits(
  member: Member,
  { worktree }: ChangeWorkspace,
  signal: AbortSignal,
  run: () => Promise<Ending>,
): Promise<Ending> {
  if (!member.session.knownBackend?.showsWork) return run();
  const tree = (): Promise<string | undefined> =>
    unlessAborted(
      worktree.treeId().catch(() => undefined),
      signal,
    );
  const before = await tree();
  const ending = await run();
  if (showedNothing(member)) member.turn.hasActed = before !== (await tree());
  return ending;
}

/** Whether an agent that shows its work has ended its turn with no text and no sign of having done anything. */
export function showedNothing({ session, chat, turn }: Pick<Member, 'chat' | 'session' | 'turn'>): boolean {
  return session.knownBackend?.showsWork === true && !turn.hasActed && chat.answer.trim() === '';
}

/** Commits the work of an attempt that will offer no change, and says why it waits. */
export async function keepUnfinished(member: Member, { outcome, shortfall = '', fault }: Attempt): Promise<void> {
  const { org, agent, change } = member;
  if (!change || member.closed || outcome === 'done' || fault?.kind === 'limited') return;
  // A team's task that has failed or was cancelled goes on from its files as they are.
  if (agent.isAssigned && (outcome === 'failed' || outcome === 'cancelled')) return;
  try {
    const workspace = await org.changes.workspaceOf(change);
    const reason = fault?.message ?? `Its author has not finished. ${shortfall}`;
    await workspace.turn.run(() => workspace.abandon(reason, { isCutOff: outcome === 'cut-off' }));
  } catch (error) {
    if (error instanceof StoreError) throw error;
    org.services.onError(error);
  }
}

async function setBounds(member: Member): Promise<void> {
  const { org, workplace } = member;
  const worktree = workplace && (await org.changes.workspaceOf(workplace)).worktree;
  // A runner says for itself whether it confines the agent.
  member.sandbox = member.isRemote ? undefined : await sandboxStatusOf(member);
  member.runner = undefined;
  if (member.sandbox?.isConfined && workplace && !workplace.confinement)
    await org.changes.record({ kind: 'confined', id: workplace.id, agent: member.agent.key });
  member.bounds = worktree && {
    checkout: worktree.repository.root,
    folder: worktree.folder,
    watcher: new CheckoutWatcher(worktree.repository.root, worktree.root),
  };
}

/** A worker whose change is closed may be given more to do, for a later goal. */
async function followGoal({ org, agent }: Member, { change }: ChangeWorkspace): Promise<void> {
  const goal = isClosed(change) && change.parent === undefined ? goalOf(org, agent) : undefined;
  if (!goal || goal.id === change.goal) return;
  await org.changes.regroup(change, goal, titleOf(mailAmong(agent, agent.turn)[0]?.text ?? goal.title));
}

/** Gives the turn's ending if the set-up fails or is stopped, in which case no token was spent. */
async function prepare(member: Member, workspace: ChangeWorkspace, signal: AbortSignal): Promise<Ending | undefined> {
  try {
    // A turn that a runner still has goes on from the files that it was given.
    if (member.org.runners.jobs.on(workspace.change.id) && workspace.worktree.isSetUp) return undefined;
    await followGoal(member, workspace);
    const afresh = member.session.knownBackend?.ignoresPrompt ?? false;
    const conflicts = await workspace.prepare(
      { signal, display: displayOf(member) },
      { afresh, isRemote: member.isRemote },
    );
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
