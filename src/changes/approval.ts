import { listed } from './wording';
import type { ChangeWorkspace } from './workspace';

export interface Approval {
  /** The files as the user saw them. Absent: as they are now. */
  tree?: string;
  /** The user has approved several changes at once, and has not named this one. */
  unlessHeld?: boolean;
}

/**
 * Approves the change's commit as it stands. If the commit has something that the user cannot have seen, returns what
 * that is and approves nothing.
 */
export async function approve(workspace: ChangeWorkspace, { tree, unlessHeld }: Approval): Promise<string | undefined> {
  const { change, shared } = workspace;
  const known = change.holds;
  const { unresolved, failure } = await workspace.trySeal();
  const { id, head } = change;
  // Work that cannot be sealed goes back to its author, whatever was approved.
  const isSealed = !unresolved && failure === undefined;
  const unseen = tree === undefined || !isSealed ? [] : await shared.repository.aside.changedPaths(tree, head);
  // The user has written this themselves.
  await workspace.takeAmendment();
  const news = [
    ...(unseen.length > 0 ? [`It has changed since you looked, in ${listed(unseen)}.`] : []),
    ...change.holds.filter((hold) => !known.includes(hold)),
  ];
  if (news.length > 0) return `${news.join(' ')} Look at it, and then land it again.`;
  await shared.record({ kind: 'approved', id, head: change.head, unlessHeld });
  return undefined;
}
