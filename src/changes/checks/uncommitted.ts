import { diff, type ChangedFile } from '../diff';
import type { Git } from '../git';
import { listed } from '../wording';

/**
 * Says where a change adds, as its own, what the user had not committed when its goal began. An author does that by keeping
 * both sides of a conflict. `uncommitted` is the commit of that work.
 */
export async function uncommittedIn(
  git: Git,
  files: ChangedFile[],
  uncommitted: string | undefined,
): Promise<string[]> {
  // Git prunes it in the end, once no branch leads to it.
  if (uncommitted === undefined || (await git.resolve(`${uncommitted}^`)) === undefined) return [];
  const taken = (await diff(git, `${uncommitted}^`, uncommitted)).filter((users) => {
    const own = files.find(({ path }) => path === users.path);
    if (!own?.new || !users.new) return false;
    if (!own.old && !users.old) return true;
    const [added, removed] = [own.hunks.flatMap((hunk) => hunk.added), own.hunks.flatMap((hunk) => hunk.removed)];
    const lines = new Set(added);
    for (const line of removed) lines.delete(line);
    return users.hunks.some(
      (hunk) => /\p{L}/u.test(hunk.added.join('')) && hunk.added.every((line) => lines.has(line)),
    );
  });
  return taken.length > 0 ? [`It would commit your uncommitted work in ${listed(taken.map(({ path }) => path))}.`] : [];
}
