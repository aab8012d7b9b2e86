import stripAnsi from 'strip-ansi';
import type { Entry } from './entry';
import type { Sender } from './mail';

export const PURPOSES = { task: 'Task', message: 'Message', report: 'Report', event: 'Scheduled event' };

const STEP_MARKS = { pending: ' ', in_progress: '>', completed: 'x' };

export function senderName(sender: Sender): string {
  return sender.kind === 'user' ? 'the user' : sender.kind === 'run' ? `team ${sender.name}` : sender.name;
}

/** An entry as plain text, for logs and for other agents. */
export function entryText(entry: Entry): string {
  const text = stripAnsi(entry.text).trimEnd();
  switch (entry.kind) {
    case 'message':
      return text;
    case 'thought':
      return `[thought] ${text}`;
    case 'notice':
      return `[${entry.severity}] ${text}`;
    case 'mail':
      return `[${entry.purpose} from ${senderName(entry.from)}] ${text}`;
    case 'tool':
      return [`[tool ${entry.status}] ${entry.title}`, text].filter(Boolean).join('\n');
    case 'decision':
      return `[${verbOf(entry)}] ${entry.title}${text && `${entry.isQuestion ? '\n' : ': '}${text}`}`;
    case 'snapshot':
      return `[snapshot ${entry.moment === 'restore' ? 'before a restore' : `${entry.moment} the turn`}] ${entry.tree.slice(0, 8)}`;
    case 'plan':
      return entry.steps.map(({ status, content }) => `[${STEP_MARKS[status]}] ${content}`).join('\n');
  }
}

/** What became of a permission request or a question. */
export function verbOf({ isQuestion, allowed }: Entry & { kind: 'decision' }): string {
  if (isQuestion) return allowed ? 'answered' : 'declined';
  return allowed ? 'allowed' : 'denied';
}
