import { WrittenDocument } from '../config/document';
import type { Team } from '../config/team';
import { checkTeam } from '../config/team-file';
import { isRecord, parseJson } from '../system/json';

/** The team with the tasks of a coordinator's answer, or what is wrong with that answer. */
export function readPlan(answer: string, team: Team): { team: Team } | { flaws: string[] } {
  const tasks = tasksIn(answer);
  if (!tasks) return { flaws: ['It holds no JSON array of tasks.'] };
  if (tasks.length === 0) return { flaws: ['It has no task.'] };
  const { value, complaints } = checkTeam(WrittenDocument.of({ ...team, tasks: tasks.map(withId) }));
  return value ? { team: value } : { flaws: complaints.map(({ message }) => message) };
}

/** Models wrap JSON in prose and fences. Of several fenced lists, the last is the one they settled on. */
function tasksIn(answer: string): unknown[] | undefined {
  const fenced = [...answer.matchAll(/^ *```\w*\r?\n([^]*?)^ *```/gm)].map(([, body = '']) => body).reverse();
  const bracketed = answer.slice(answer.search(/\[\s*\{/), answer.lastIndexOf(']') + 1);
  for (const candidate of [answer, ...fenced, bracketed]) {
    const value = parseJson(candidate);
    const tasks = isRecord(value) ? value.tasks : value;
    if (Array.isArray(tasks)) return tasks.map((task: unknown) => task);
  }
  return undefined;
}

/** Models often call the id a title. */
function withId(task: unknown): unknown {
  if (!isRecord(task)) return task;
  const { title, ...rest } = task;
  return { id: title, ...rest };
}
