import type { Org } from '../../agents/org';
import type { Git } from '../../changes/git';
import { allFlags, type Change } from '../../changes/state';
import type { Evidence } from '../../changes/verifier';
import { titleOf } from '../../changes/wording';
import { headAndTail } from '../../system/excerpt';
import { decodeForDisplay } from '../../system/text';
import type { Task } from '../task';
import type { Brief, Work } from './prompts';

const ENTRIES_SEARCHED = 500;
const MESSAGES_SHOWN = 10;
const MESSAGE_LENGTH = 4000;

export function briefOf(org: Org, { team }: Task, change: Change): Brief {
  const author = org.authorOf(change);
  const given = (author?.agent ?? org.state.savedConversations.get(change.id)?.spec)?.task ?? '';
  // A worker that is used again for a later goal got its task as a message.
  const task = team?.description ?? (titleOf(given) === change.title ? given : change.title);
  const mail = team ? [] : (author?.chat.transcript.page(ENTRIES_SEARCHED).entries ?? []);
  const messages = mail.flatMap(({ entry }) =>
    entry.kind === 'mail' && entry.purpose === 'message' && entry.from.kind !== 'cadre' && !entry.repeated
      ? headAndTail(entry.text, MESSAGE_LENGTH)
      : [],
  );
  const requests = org.changes.goals.find(change.goal)?.requests ?? [];
  return { requests: requests.filter((request) => request !== task), task, messages: messages.slice(-MESSAGES_SHOWN) };
}

export async function workOf(git: Git, change: Change, evidence: Evidence | undefined): Promise<Work> {
  const { base, head: commit, oldTests } = change;
  const { stdout } = await git.run(['diff-tree', '-r', '-p', '-M', '--no-ext-diff', '--no-textconv', base, commit]);
  const flags = [...allFlags(change), ...(oldTests ? [`With the old tests: ${oldTests.evidence}`] : [])];
  return { base, commit, diff: decodeForDisplay(stdout).trimEnd(), flags, evidence };
}

/** The lines that it adds and removes. A binary file counts as one. */
export async function changedLines(git: Git, { base, commit }: Work): Promise<number> {
  const counts = (await git.text('diff-tree', '-r', '-M', '--numstat', base, commit)).split('\n');
  return counts.reduce((sum, line) => {
    const [added = '', removed = ''] = line.split('\t');
    return sum + (added === '-' ? 1 : Number(added) + Number(removed));
  }, 0);
}
