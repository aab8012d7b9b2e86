import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Org } from '../../agents/org';
import { changeViewOf } from '../../changes/describe';
import { diff, type ChangedFile } from '../../changes/diff';
import { commentSchema } from '../../changes/events';
import type { Git } from '../../changes/git';
import { revertHunks } from '../../changes/revert';
import { isClosed, type Change } from '../../changes/state';
import { listed, reviewFeedback } from '../../changes/wording';
import { Refusal } from '../../operations/refusal';
import { oneLine } from '../../system/excerpt';
import { changeId, findChange, goalNamed, objectId, operation, prose } from './context';

/** An editor shows nothing useful of a larger file. */
const LARGEST_SHOWN = 10_000_000;

const hunkIds = z.array(z.string()).min(1).describe('From get_change.');

/** The two trees to compare: what it has landed with if it is closed, and otherwise its work as it stands. */
async function sidesOf({ changes }: Org, change: Change) {
  const workspace = await changes.workspaceOf(change);
  const { commit } = change;
  const { base, tree } =
    isClosed(change) && commit !== undefined ? { base: `${commit}^1`, tree: commit } : await workspace.look();
  return { git: workspace.shared.repository.aside, base, tree };
}

function openChange(org: Org, name: string): Change {
  const change = findChange(org, name);
  if (isClosed(change)) throw new Refusal(`${change.id} is no longer under review: it is ${change.status}.`);
  return change;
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
    const files = (await diff(git, base, tree)).map((file) => ({
      path: file.path,
      /** Blob ids, for read_blob. */
      old: file.old?.object,
      new: file.new?.object,
      hunks: file.hunks.map(({ removed, added, ...hunk }) => ({
        ...hunk,
        preview: oneLine([...added, ...removed].find((line) => line.trim() !== '') ?? '', 80),
        accepted: accepted.has(hunk.id),
      })),
    }));
    return { change: changeViewOf(org.changes, change), tree, files };
  },
});

export const getDiff = operation({
  name: 'get_diff',
  description: 'Give a unified diff, as base64: of what a goal has landed and has on its branch, or of one change.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({ name: z.string().describe('A goal or a change.') }),
  async run({ name }, { org, goals }) {
    const goal = goalNamed(org, name);
    const result = goal && (await goals.resultOf(goal));
    const sides = result ? await rangesOf(org, result.commits) : [await sidesOf(org, findChange(org, name))];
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
async function rangesOf({ changes }: Org, commits: { commit: string }[]) {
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
    const [, type, size] = (await aside.run(['cat-file', '--batch-check'], { input: `${blob}\n` })).stdout
      .toString()
      .split(/\s/);
    const standIn =
      type !== 'blob'
        ? `Commit ${blob}\n`
        : Number(size) > LARGEST_SHOWN
          ? `${String(size)} bytes, too many to show.\n`
          : undefined;
    const bytes = standIn === undefined ? (await aside.run(['cat-file', 'blob', blob])).stdout : Buffer.from(standIn);
    return { base64: bytes.toString('base64') };
  },
});

export const acceptHunks = operation({
  name: 'accept_hunks',
  description: 'Mark hunks of a change as accepted, or no longer. A mark lasts until its hunk changes.',
  for: 'people',
  input: z.strictObject({ change: changeId, hunks: hunkIds, accepted: z.boolean().default(true) }),
  async run({ change, hunks, accepted }, { org }) {
    await org.changes.record({ kind: 'accepted', id: openChange(org, change).id, hunks, accepted });
    return { status: 'updated' };
  },
});

export const revertChangeHunks = operation({
  name: 'revert_hunks',
  description:
    'Take hunks out of a change. They stay in the history of its branch, and what is left is verified again.',
  for: 'people',
  input: z.strictObject({ change: changeId, hunks: hunkIds }),
  async run(input, { org, landings, signal }) {
    const change = openChange(org, input.change);
    landings.requireRest(change);
    const workspace = await org.changes.workspaceOf(change);
    const { git, isSetUp } = workspace.worktree;
    if (!isSetUp) throw new Refusal(`${change.id} has no worktree any more.`);
    const wanted = new Set(input.hunks);
    const chosen = ({ hunks }: ChangedFile) => hunks.filter(({ id }) => wanted.has(id));
    const files = await workspace.turn.run(async () => {
      const { unresolved } = await workspace.seal();
      if (unresolved) throw new Refusal(`${change.id} still has conflicts in ${listed(unresolved)}.`);
      const affected = (await diff(git, change.base, change.head)).filter((file) => chosen(file).length > 0);
      if (affected.flatMap(chosen).length < wanted.size)
        throw new Refusal(`${change.id} has changed since you looked. Look again.`);
      // Deletions first, since a file may stand where a folder was.
      for (const file of affected.toSorted((a, b) => Number(a.old !== undefined) - Number(b.old !== undefined)))
        await revertHunks(git, file, chosen(file));
      await workspace.seal();
      return affected.map(({ path }) => path);
    }, signal);
    const author = org.authorOf(change);
    const text = `The user reverted parts of your change, in ${listed(files)}. Do not bring them back.`;
    await author?.record({ kind: 'noted', key: author.agent.key, text });
    return { reverted: wanted.size, files };
  },
});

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
    text: prose,
  }),
  async run({ change, start_line: startLine, end_line: endLine = startLine, ...rest }, { org }) {
    const comment = { ...rest, startLine, endLine, id: randomUUID() };
    await org.changes.record({ kind: 'commented', id: openChange(org, change).id, comment });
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
  input: z.strictObject({ change: changeId, text: prose.optional().describe('A comment on the whole.') }),
  async run(input, { org, landings }) {
    const change = openChange(org, input.change);
    const { id } = change;
    const { shared } = await org.changes.workspaceOf(change);
    landings.requireRest(change);
    const feedback = reviewFeedback(change, input.text, shared.repository.prefix);
    if (feedback === '') throw new Refusal(`${id} has no comment to send.`);
    const comments = change.comments.map((comment) => comment.id);
    await landings.giveBack(change, async () => {
      await Promise.all([
        org.changes.record({ kind: 'status', id, status: 'returned', feedback }),
        org.changes.record({ kind: 'uncommented', id, comments }),
      ]);
    });
    return { status: 'sent', comments: comments.length };
  },
});
