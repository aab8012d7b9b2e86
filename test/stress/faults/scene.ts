import fs from 'node:fs';
import path from 'node:path';
import { stateDirOf } from '../../../src/store/layout';
import { parseJson } from '../../../src/system/json';
import { createRepository, runner } from '../../support/repository';

export const TASKS = ['a', 'b', 'c', 'd'];

/** Half-done work fails `verify`. Task `a` leaves a child that ignores SIGTERM, which an attempt that came too soon would see. */
const WORK = `
stage=$(dirname "$0")
for old in $(cat "$stage/pids-$1" 2>/dev/null); do
  case $(ps -o stat= -p "$old") in '' | Z*) ;; *) echo "$1" >> "$stage/overlaps" ;; esac
done
echo "$1" >> "$stage/starts"
echo half > "$1.work"
[ "$1" = a ] && (trap '' TERM; exec sleep 60) &
echo $$ $! > "$stage/pids-$1"
sleep 0.4 && echo whole > "$1.work"
`;

const VERIFY = '! cat ./*.work 2>/dev/null | grep -qv whole';

export type Scene = ReturnType<typeof createScene>;

/** A repository with a user's uncommitted work, and a team of two commands and an ACP agent to run on it. */
export function createScene() {
  const repository = createRepository({ 'staged.txt': '1\n', 'edited.txt': '1\n' });
  for (const file of ['staged.txt', 'edited.txt', 'untracked.txt']) repository.write(file, '2\n');
  repository.git('add', 'staged.txt');
  const { stage, home, folder } = repository;
  fs.writeFileSync(path.join(stage, 'work'), WORK);
  const work = (id: string) => `sh ${stage}/work ${id}`;
  repository.script({ 'Make b.': [{ run: work('b') }, { say: 'Made.' }] });

  const retried = { maxRetries: 9, retryDelayMs: 0 };
  const team = {
    ...{ isolation: 'worktree', land: 'auto', setup: 'true', verify: VERIFY },
    agents: [runner('one'), runner('two'), { name: 'acp', backend: 'scripted' }],
    tasks: [
      { id: 'a', assignee: 'one', description: work('a'), ...retried },
      { id: 'b', assignee: 'acp', description: 'Make b.', ...retried },
      { id: 'c', assignee: 'two', description: work('c'), ...retried },
      { id: 'd', assignee: 'two', description: work('d'), dependsOn: ['b', 'c'], ...retried },
    ],
  };
  const linesOf = (file: string) =>
    fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n').filter(Boolean) : [];
  const state = stateDirOf(home, folder);
  const runLines = (id: string) => linesOf(path.join(state, 'runs', id, 'journal.jsonl'));
  return {
    ...repository,
    team,
    usersWork: repository.uncommitted(),
    noted: (name: string) => linesOf(path.join(stage, name)),
    /** Counts the stored steps of work and of landing, so that a moment means the same on a slow machine. */
    progress: (id: string) =>
      runLines(id).filter((line) => /"kind":"(?:worked|attempt_ended)"/.test(line)).length +
      linesOf(path.join(state, 'journal.jsonl')).filter((line) => line.includes('"landing":')).length,
    /** The tasks' processes, also those that have lost their parent. */
    taskProcesses: () =>
      TASKS.flatMap((id) =>
        linesOf(path.join(stage, `pids-${id}`)).flatMap((line) =>
          line.split(' ').map((pid) => ({ pid: Number(pid), command: `task ${id}` })),
        ),
      ),
    runEvents: (id: string) => runLines(id).flatMap((line) => parseJson(line)?.run ?? []),
  };
}
