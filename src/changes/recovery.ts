import { takeBack } from './advance';
import { trailerOf } from './commits/message';
import { isInQueue, type Change } from './state';
import type { ChangeWorkspace } from './workspace';

export function wasCutOff(change: Change): boolean {
  return change.intent !== undefined || isInQueue(change);
}

/** Finds out whether a landing that was under way has happened. Otherwise its change is as it was before the offer. */
export async function recoverLanding(workspace: ChangeWorkspace): Promise<void> {
  const { change, shared, rules } = workspace;
  const { git } = shared.repository;
  const { intent, id, status, reason, feedback } = change;
  // A landing that was being undone may be on the branch of an earlier goal.
  const { ref } = shared.state.landings.find(({ commit }) => [intent?.undoes].flat().includes(commit)) ?? change;
  const tip = await git.resolve(ref);
  if (intent && tip !== undefined) {
    // By its trailer too, since the user may have rebased the branch meanwhile.
    const byTrailer = ['rev-list', '-1', '--fixed-strings', `--grep=${trailerOf(change)}`, tip, `^${intent.tip}`];
    const commit = (await git.isAncestor(intent.commit, tip))
      ? intent.commit
      : (await git.isAncestor(intent.tip, tip)) || change.commit === undefined
        ? await git.text(...byTrailer)
        : '';
    if (commit !== '') return shared.record({ kind: 'moved', id, commit, verified: rules.verify.length > 0 });
    if (tip === intent.tip) await takeBack(shared.repository, { ref, tip, commit: intent.upTo ?? intent.commit });
  }
  if (!isInQueue({ status })) return workspace.setStatus(status, { reason, feedback });
  return workspace.setStatus(change.approval ? 'blocked' : 'stopped', {
    reason: 'Cadre was closed before it had landed.',
  });
}
