import { Refusal } from '../operations/refusal';
import { draftMessage } from './commits/message';
import { finalCommit, signsCommits } from './commits/signing';
import type { Git } from './git';
import { rulesOfAll } from './goals/membership';
import { entriesOf } from './goals/restack';
import { replay } from './merge';
import { branchName } from './repository';
import type { Shared } from './shared';
import type { Landing } from './state';
import type { Watcher } from './verifier';
import { listed } from './wording';

/**
 * Takes landings back with a new commit for each, newest first. Those go through the queue together, so `ref` moves once
 * or not at all. Gives the last of them.
 */
export async function undo(shared: Shared, ref: string, landings: Landing[], watcher: Watcher): Promise<string> {
  const { state, repository, services } = shared;
  const { git } = repository;
  const undone = landings.toReversed().flatMap(({ change: id, commit: landed }) => {
    const change = state.changes.get(id);
    return change ? { change, landed } : [];
  });
  const changes = [...new Set(undone.map(({ change }) => change))].reverse();
  const verdict = await shared.queue.enter({
    ...{ ...watcher, changes, ref, rules: rulesOfAll(changes, services.settings.current.landing) },
    async build(tip) {
      const signs = await signsCommits(git);
      let commit = tip;
      for (const { change, landed } of undone) {
        if (!state.landings.some((landing) => landing.commit === landed))
          throw new Refusal('That landing was undone already.');
        const { tree, conflicts } = await replay(git, { from: landed, to: `${landed}^1`, onto: commit });
        if (conflicts.length > 0) return { kind: 'conflict', files: conflicts };
        if (tree === (await git.treeOf(commit))) continue;
        const subject = await git.text('log', '-1', '--no-show-signature', '--format=%s', landed, '--');
        const message = draftMessage(change, `Revert "${subject}"\n\nThis reverts commit ${landed}.`);
        commit = await finalCommit(git, tree, commit, message, signs);
      }
      return commit === tip ? { kind: 'empty' } : { commit };
    },

    async intend({ tip, commit }) {
      const intents = changes.map(({ id, head }) => {
        const undoes = undone.flatMap(({ change, landed }) => (change.id === id ? landed : []));
        return shared.record({ kind: 'intended', id, move: { tip, commit, head, undoes } });
      });
      await Promise.all(intents);
    },
  });
  const [branch, ids] = [branchName(ref), listed(changes.map(({ id }) => id))];
  const byHand = `"git revert ${undone.map(({ landed }) => landed.slice(0, 8)).join(' ')}" undoes it by hand.`;
  switch (verdict.kind) {
    case 'landed': {
      const { commit, verified } = verdict;
      await Promise.all(changes.map(({ id }) => shared.record({ kind: 'moved', id, commit, verified })));
      return commit;
    }
    case 'conflict':
      throw new Refusal(`Later commits on ${branch} changed the same lines of ${listed(verdict.files)}. ${byHand}`);
    case 'failed':
      throw new Refusal(
        `Without ${ids}, ${branch} would fail \`verify\`, so it stays. ${byHand} ${verdict.advice ?? ''} ${verdict.evidence}`,
      );
    case 'blocked':
      throw new Refusal(`${ids} cannot be undone now. ${verdict.reason}`);
    default:
      throw new Refusal(`${branch} no longer has the work of ${ids}.`);
  }
}

/** The commits that the user had added to a goal's branch, and that landed with these. An undo leaves them. */
export async function usersCommitsAmong(git: Git, landings: Landing[]): Promise<string[]> {
  const commits: string[] = [];
  for (const [upTo, from] of new Map(landings.map(({ upTo, from }) => [upTo, from]))) {
    const entries = upTo && from ? await entriesOf(git, upTo, [from]) : [];
    commits.push(...entries.flatMap(({ commit, change }) => (change === undefined ? commit : [])));
  }
  return commits;
}
