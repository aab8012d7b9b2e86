import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Org } from '../../agents/org';
import { changeViewOf } from '../../changes/describe';
import { changedBy, diff } from '../../changes/diff';
import { commentSchema } from '../../changes/events';
import type { Git } from '../../changes/git';
import type { Goal } from '../../changes/goals/state';
import { pullRange } from '../../changes/pulls/range';
import { fileOf, placed } from '../../changes/review/comment-lines';
import { applyEdit, type Edit } from '../../changes/review/edit';
import { withoutHunks } from '../../changes/review/revert';
import { LARGEST_SHOWN, shownFile } from '../../changes/review/shown';
import { isClosed, type Change } from '../../changes/state';
import { listed, reviewFeedback } from '../../changes/wording';
import { Refusal } from '../../operations/refusal';
import { oneLine } from '../../system/excerpt';
import {
  openChange,
  tellAuthor,
  changeId,
  findChange,
  goalNamed,
  objectId,
  operation,
  prose,
  type EaContext,
} from './context';

const hunkIds = z.array(z.string()).min(1).describe('From get_change.');

/** The two trees to compare. For a closed change they show what landed, and otherwise its current work. */
async function sidesOf({ changes }: Org, change: Change) {
  const workspace = await changes.workspaceOf(change);
  const commit = change.status === 'undone' ? change.undone?.at(-1) : change.commit;
  const { base, tree } =
    isClosed(change) && commit !== undefined ? { base: `${commit}^1`, tree: commit } : await workspace.look();
  return { git: workspace.shared.repository.aside, base, tree };
}

async function filesOf(org: Org, change: Change) {
  const { git, base, tree } = await sidesOf(org, change);
  return { git, files: await changedBy(git, 'diff-tree', '-M', base, tree) };
}

export const getChange = operation({
  name: 'get_change',
  description: 'Show a change with its files and their hunks, uncommitted work included.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({ change: changeId }),
  async run(input, { org }) {
    const change = findChange(org, input.change);
    const { git, base, tree } = await sidesOf(org, change);
    const accepted = new Set(change.accepted);
    const changed = await diff(git, base, tree, { renames: true });
    const files = changed.map((file) => ({
      ...shownFile(file),
      hunks: file.hunks.map(({ removed, added, ...hunk }) => ({
        ...hunk,
        preview: oneLine([...added, ...removed].find((line) => line.trim() !== '') ?? '', 80),
        accepted: accepted.has(hunk.id),
      })),
    }));
    const comments = await placed(git, change.comments, changed);
    const remarks = await placed(git, change.reviews.at(-1)?.comments ?? [], changed);
    return { change: changeViewOf(org.changes, change), base: await git.treeOf(base), tree, files, comments, remarks };
  },
});

export const getDiff = operation({
  name: 'get_diff',
  description: "Return the unified diff of one change, or of a goal's landed and ready changes, in base64.",
  for: 'people',
  readOnly: true,
  input: z.strictObject({ name: z.string().describe('A goal or a change.') }),
  async run({ name }, { org, goals }) {
    const goal = goalNamed(org, name);
    const result = goal && (await goals.resultOf(goal));
    const sides = result ? await rangesOf(org, goal, result.commits) : [await sidesOf(org, findChange(org, name))];
    const options = ['-r', '-p', '-M', '--binary', '--no-ext-diff', '--no-textconv'];
    const patches: Buffer[] = [];
    for (const { git, base, tree } of sides)
      patches.push((await git.run(['diff-tree', ...options, base, tree])).stdout);
    const patch = Buffer.concat(patches);
    if (patch.length > LARGEST_SHOWN) throw new Refusal(`That diff has ${patch.length} bytes. Look at it with git.`);
    return { base64: patch.toString('base64'), problems: result?.problems ?? [] };
  },
});

/** Commits that follow each other make one diff. */
async function rangesOf({ changes }: Org, goal: Goal, commits: { commit: string }[]) {
  const repository = goal.pull && (await changes.shared()).repository;
  const pushed = repository && (await pullRange(repository.git, goal));
  if (pushed) return [{ git: repository.git, ...pushed }];
  const ranges: { git: Git; base: string; tree: string }[] = [];
  for (const { commit } of commits) {
    const { git } = (await changes.shared()).repository;
    const [base, last] = [await git.resolve(`${commit}^`), ranges.at(-1)];
    if (last && last.tree === base) last.tree = commit;
    else if (base !== undefined) ranges.push({ git, base, tree: commit });
  }
  return ranges;
}

export const readBlob = operation({
  name: 'read_blob',
  description: 'Read one side of a file of get_change, as base64.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({ blob: objectId }),
  async run({ blob }, { org }) {
    const repository = await org.changes.repository();
    if (typeof repository === 'string') throw new Refusal(`The file cannot be read: ${repository}.`);
    const { aside } = repository;
    const { type, size = 0 } = (await aside.describe(blob)) ?? {};
    const standIn =
      type !== 'blob' ? `Commit ${blob}\n` : size > LARGEST_SHOWN ? `${size} bytes, too many to show.\n` : undefined;
    const bytes = standIn === undefined ? await aside.read(blob) : Buffer.from(standIn);
    return { base64: bytes.toString('base64') };
  },
});

export const acceptHunks = operation({
  name: 'accept_hunks',
  description: 'Mark hunks of a change as accepted, or remove the mark. A mark lasts until its hunk changes.',
  for: 'people',
  input: z.strictObject({ change: changeId, hunks: hunkIds, accepted: z.boolean().default(true) }),
  async run({ change, hunks, accepted }, context) {
    const { id } = await openChange(context, change);
    await context.org.changes.record({ kind: 'accepted', id, hunks, accepted });
    return { status: 'updated' };
  },
});

export const revertChangeHunks = operation({
  name: 'revert_hunks',
  description:
    'Take hunks out of a change. They stay in the history of its branch, and what is left is verified again.',
  for: 'people',
  input: z.strictObject({ change: changeId, hunks: hunkIds }),
  async run(input, context) {
    const change = await openChange(context, input.change);
    const wanted = new Set(input.hunks);
    const { commit, files } = await amend(context, change, 'Revert what the user does not want', async (git, head) => {
      const all = await diff(git, change.base, head, { renames: true });
      const affected = all.filter(({ hunks }) => hunks.some(({ id }) => wanted.has(id)));
      if (affected.flatMap(({ hunks }) => hunks).filter(({ id }) => wanted.has(id)).length < wanted.size)
        throw new Refusal(`${change.id} has changed since you looked. Look again.`);
      return { from: head, to: await withoutHunks(git, head, affected, wanted) };
    });
    await tellAuthor(
      context,
      change,
      `The user reverted parts of your change, in ${listed(files)}. Do not bring them back.`,
    );
    return { reverted: wanted.size, files, commit };
  },
});

export const undoRevert = operation({
  name: 'undo_revert',
  description: 'Bring back the hunks that revert_hunks took out of a change.',
  for: 'people',
  input: z.strictObject({ change: changeId, commit: objectId.describe('From revert_hunks.') }),
  async run({ change: name, commit }, context) {
    const change = await openChange(context, name);
    const { files } = await amend(context, change, 'Bring back what the user had reverted', async (git, head) => {
      if (!(await git.isAncestor(commit, head))) throw new Refusal(`That revert does not belong to ${change.id}.`);
      return { from: commit, to: `${commit}^` };
    });
    await tellAuthor(context, change, `The user has undone a revert in ${listed(files)}. Keep what is there now.`);
    return { files };
  },
});

async function amend(
  { org, landings, signal }: EaContext,
  change: Change,
  message: string,
  editOf: (git: Git, head: string) => Promise<Edit>,
): Promise<{ commit: string; files: string[] }> {
  await landings.interrupt(change);
  landings.requireRest(change);
  const workspace = await org.changes.workspaceOf(change);
  const commit = await workspace.turn.run(() => applyEdit(workspace, message, editOf), signal);
  if (commit === undefined)
    throw new Refusal(`The same lines of ${change.id} have changed since, so nothing was done.`);
  return { commit, files: await workspace.shared.repository.git.changedPaths(`${commit}^`, commit) };
}

export const addComment = operation({
  name: 'add_comment',
  description: 'Comment on lines of a change. send_review gives the comments to its author.',
  for: 'people',
  input: z.strictObject({
    change: changeId,
    path: z.string().describe("From the repository's root."),
    side: commentSchema.shape.side.default('new'),
    start_line: commentSchema.shape.startLine,
    end_line: commentSchema.shape.endLine.optional(),
    quote: z.string().max(20_000).default('').describe('The lines, as you saw them.'),
    blob: objectId.optional().describe('The file, as you saw it. Default: as it is now.'),
    text: prose,
  }),
  async run({ change: name, start_line: startLine, end_line: endLine = startLine, ...rest }, context) {
    const { org } = context;
    const change = await openChange(context, name);
    const blob = rest.blob ?? fileOf(rest, (await filesOf(org, change)).files)?.[rest.side]?.object;
    const comment = { ...rest, blob, startLine, endLine, id: randomUUID() };
    await org.changes.record({ kind: 'commented', id: change.id, comment });
    return { id: comment.id };
  },
});

export const removeComment = operation({
  name: 'remove_comment',
  description: 'Take back a comment that was not sent yet.',
  for: 'people',
  input: z.strictObject({ change: changeId, id: z.string() }),
  async run({ change, id }, { org }) {
    await org.changes.record({ kind: 'uncommented', id: findChange(org, change).id, comments: [id] });
    return { status: 'removed' };
  },
});

export const sendReview = operation({
  name: 'send_review',
  description:
    'Give a change back to its author, with all its comments as one message, and with the evidence if it has failed. An author that has ended comes back for it.',
  for: 'people',
  needsHost: true,
  input: z.strictObject({ change: changeId, text: prose.optional().describe('A comment on the whole change.') }),
  async run(input, context) {
    const { org, landings } = context;
    const change = await openChange(context, input.change);
    const { id } = change;
    const { shared } = await org.changes.workspaceOf(change);
    if (change.comments.length > 0 || input.text !== undefined) await landings.interrupt(change);
    landings.requireRest(change);
    const { git, files } = await filesOf(org, change);
    const remarks = await placed(git, change.comments, files);
    const feedback = reviewFeedback({ ...change, comments: remarks }, input.text, shared.repository.prefix);
    if (feedback === '') throw new Refusal(`${id} has no comment to send.`);
    const comments = remarks.map((comment) => comment.id);
    await landings.giveBack(change, async () => {
      await Promise.all([
        org.changes.record({ kind: 'status', id, status: 'returned', feedback }),
        org.changes.record({ kind: 'uncommented', id, comments }),
      ]);
    });
    return { status: 'sent', comments: comments.length };
  },
});
