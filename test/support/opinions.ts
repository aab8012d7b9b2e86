import type { Repository } from './repository';
import { createWorkspace, type Step } from './workspace';

/** A backend that runs a shell line. */
export const command = (line: string) => ({ kind: 'process', command: 'sh', args: ['-c', line] });

/** A scripted agent with scripts of its own, since its prompt quotes the task that triggers the author's. */
export function createReferee() {
  const { backend, script, log, prompts, tools, signal, waiting } = createWorkspace();
  return { backend, script, log, prompts, tools, signal, waiting };
}

/** Ends an answer as a reviewer or a judge must. */
export const verdict = (value: object): Step => ({
  say: `I have looked.\n\n\`\`\`json\n${JSON.stringify(value)}\n\`\`\``,
});

export const approval = (more = {}) => verdict({ verdict: 'approve', summary: 'Fine.', ...more });

export const objection = (summary: string, comments: object[] = []) =>
  verdict({ verdict: 'request_changes', summary, comments });

/** Replaces the settings of a repository whose agents need no permission. */
export function configure(repository: Repository, settings: object) {
  repository.configure({ permissions: { default: 'auto-approve' }, landing: {}, ...settings });
}

/** Three commands for one task: a long answer and a short one that pass `NO_BAD`, and one that fails it. */
export const RIVALS = {
  wordy: command('printf "1\\n2\\n3\\n" > answer'),
  brief: command('echo 1 > answer'),
  wrong: command('touch bad'),
};

export const NO_BAD = 'test ! -e bad && echo all is well';

/** Chooses the attempt that adds this line. */
export const judgeFor = (line: string) =>
  command(`awk '/^## Attempt/ { label = $3 } $0 == "+${line}" { print label }'; echo It is the most thorough.`);
