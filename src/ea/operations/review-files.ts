import { z } from 'zod';
import type { Org } from '../../agents/org';
import { changedBy, type ChangedPath } from '../../changes/diff';
import { lookAtGoal } from '../../changes/goals/look';
import { openTrial } from '../../changes/goals/trial';
import { replay } from '../../changes/merge';
import { placed } from '../../changes/review/comment-lines';
import { storeBlob } from '../../changes/objects';
import { applyEdit, fileEdit } from '../../changes/review/edit';
import { LARGEST_SHOWN, shownFile } from '../../changes/review/shown';
import { isClosed, type Change } from '../../changes/state';
import { Refusal } from '../../operations/refusal';
import { openChange, tellAuthor, changeId, findChange, findGoal, goalId, objectId, operation } from './context';

function filesBetween({ changes }: Org, base: string, tree: string): Promise<ChangedPath[]> {
  return changes.shared().then(({ repository }) => changedBy(repository.aside, 'diff-tree', '-M', base, tree));
}

export const getGoalFiles = operation({
  name: 'get_goal_files',
  description:
    "Show a goal's open changes as one diff, including work that is not on its branch yet. If none is open, show what has landed.",
  for: 'people',
  readOnly: true,
  input: z.strictObject({ goal: goalId }),
  async run(input, { org, goals }) {
    const goal = findGoal(org, input.goal);
    const branch = await goals.branchOf(goal);
    const look = branch && (await lookAtGoal(branch));
    if (!branch || !look) return { files: [], comments: [], remarks: [], apart: [] };
    const { base, tree, authors } = look;
    const all = org.changes.goals.changesOf(goal);
    const files = await filesBetween(org, base, tree);
    const { aside } = branch.shared.repository;
    const onBranch = await aside.resolve(`${branch.ref}^{tree}`);
    const comments = await placed(
      aside,
      all.flatMap((change) => change.comments),
      files,
    );
    const said = all.flatMap(({ status, reviews }) => (status === 'discarded' ? [] : (reviews.at(-1)?.comments ?? [])));
    return {
      ...{ base, tree, comments },
      /** What the reviewer of each change has last said of its lines. */
      remarks: await placed(aside, said, files),
      isAhead: onBranch !== undefined && onBranch !== tree,
      files: files.map((file) => ({ ...shownFile(file), changes: authors.get(file.path) ?? [] })),
      /** The open changes that conflict with the others, so that their latest work is not in this diff. */
      apart: all.filter((change) => !isClosed(change) && !look.changes.includes(change)).map(({ id }) => id),
    };
  },
});

export const compareFiles = operation({
  name: 'compare_files',
  description: 'List the files that a commit changes, or those that differ between two versions of a goal or a change.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({
    tree: objectId.describe('A commit, or a tree from get_change or get_goal_files.'),
    base: objectId.optional().describe("The base that was returned with that tree. Default: the commit's parent."),
    since: z
      .strictObject({ base: objectId, tree: objectId })
      .optional()
      .describe('An earlier version to compare with. Commits that your own branch has gained since are left out.'),
  }),
  async run({ tree, base = `${tree}^`, since }, { org }) {
    const { aside } = (await org.changes.shared()).repository;
    const earlier = since && (await replay(aside, { from: since.base, to: since.tree, onto: base }));
    const from = !earlier ? base : earlier.conflicts.length > 0 ? since.tree : earlier.tree;
    return { files: (await filesBetween(org, from, tree)).map(shownFile) };
  },
});

export const editFile = operation({
  name: 'edit_file',
  description: 'Make your own edit of a file part of a change, which is then verified again.',
  for: 'people',
  needsHost: true,
  fileArguments: ['base64'],
  input: z.strictObject({
    changes: z
      .array(changeId)
      .min(1)
      .describe('The changes that have written the file. The edit joins the last one that it applies to.'),
    path: z.string().describe("From the repository's root."),
    blob: objectId.describe('The blob of the file as you saw it. Later changes to the file are kept.'),
    base64: z.string().describe('The new content of the file.'),
  }),
  async run({ changes: names, path, blob, base64 }, context) {
    const { org, landings, goals, signal } = context;
    const { aside } = (await org.changes.shared()).repository;
    if (((await aside.describe(blob))?.size ?? 0) > LARGEST_SHOWN)
      throw new Refusal(`${path} is too large to edit here.`);
    const [before, after] = [await aside.read(blob), Buffer.from(base64, 'base64')];
    if (before.equals(after)) return { blob };

    async function edit(change: Change): Promise<boolean> {
      await openChange(context, change.id);
      await landings.interrupt(change);
      landings.requireRest(change);
      const workspace = await org.changes.workspaceOf(change);
      const apply = () =>
        applyEdit(workspace, "Take in the user's edit", (git, head) => fileEdit(git, head, path, before, after));
      try {
        return (await workspace.turn.run(apply, signal)) !== undefined;
      } finally {
        goals.verifyAgain(workspace);
      }
    }

    for (const change of names.map((name) => findChange(org, name)).reverse()) {
      if (!(await edit(change))) continue;
      await tellAuthor(context, change, `The user edited ${path} in your worktree. Keep those edits.`);
      return { blob: await storeBlob(aside, after), change: change.id };
    }
    throw new Refusal(
      `Your edit of ${path} conflicts with work that was done on the same lines since, or by several changes. Make it in the review of one change.`,
    );
  },
});

export const tryGoal = operation({
  name: 'try_goal',
  description:
    "Check a goal's branch out in a folder of its own, which is removed with the branch. Nothing is run there.",
  for: 'people',
  input: z.strictObject({ goal: goalId }),
  async run(input, { org, goals, signal }) {
    const branch = await goals.branchOf(findGoal(org, input.goal));
    if (!branch) throw new Refusal(`The goal ${input.goal} has changed no file yet.`);
    const { setup } = branch.rulesFor(branch.changesIn());
    return { folder: await openTrial(branch, signal), setup };
  },
});
