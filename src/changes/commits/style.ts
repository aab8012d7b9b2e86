import type { Git } from '../git';
import { changeIn, CONVENTIONAL } from './message';

const COMMITS_READ = 20;
const COMMITLINT = /^(?:commitlint\.config\.|\.commitlintrc)/;

export interface CommitStyle {
  /** Subjects are written as "fix(parser): keep the sign". */
  isConventional: boolean;
  /** The latest subjects, newest first. */
  subjects: string[];
}

/** How the commits that lead to `tip` are written. Cadre's own say nothing of what the team wants. */
export async function styleOf(git: Git, tip: string): Promise<CommitStyle> {
  const [messages, files] = await Promise.all([
    git.list('log', '-z', `-${COMMITS_READ}`, '--no-merges', '--no-show-signature', '--format=%B', tip, '--'),
    git.list('ls-tree', '-z', '--name-only', tip),
  ]);
  const subjects = messages
    .filter((message) => changeIn(message) === undefined)
    .map((message) => message.split('\n', 1)[0] ?? '');
  const isUsual = 2 * subjects.filter((subject) => CONVENTIONAL.test(subject)).length > subjects.length;
  return { isConventional: isUsual || files.some((file) => COMMITLINT.test(file)), subjects };
}
