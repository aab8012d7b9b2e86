import type { Entry } from '../chat/entry';
import { entryText } from '../chat/entry-text';
import type { Problem } from '../config/problem';
import type { Client } from '../controller/client';
import { Mirror } from '../controller/mirror';
import { commandToAnswer, describeWish } from '../permissions/describe';
import { Disposables, type Disposable } from '../system/disposable';
import { oneLine } from '../system/excerpt';
import { redact } from '../system/redact';
import { tell } from './output';

const NOTICE_LINES = 16;

/** Tells on stderr what every agent does from now on, a line for each step; or only those of one `run`, `ea` or `thread`. */
export function showProgress(
  client: Client,
  {
    mentionRequests,
    run,
    ea,
    thread,
    since = Date.now(),
  }: { mentionRequests: boolean; run?: string; ea?: number; thread?: string; since?: number },
): Disposable {
  const disposables = new Disposables();
  const mirror = new Mirror();
  const watched = new Set<number>();
  let told = new Set<string>();
  disposables.add(
    client.subscribe('org', { since }, (message) => {
      mirror.apply(message);
      if (mentionRequests && message.kind === 'request') {
        const { request } = message;
        tell(`${mirror.nameOf(request.agent)}: waits to ${describeWish(request)} (${commandToAnswer(request)})`);
      }
      if (message.kind === 'problems') {
        // A budget's warning changes with every turn, and is worth one line.
        const fresh = message.problems.filter((problem) => !told.has(topicOf(problem)));
        for (const problem of fresh) tell(`${problem.severity === 'error' ? 'Error' : 'Warning'}: ${problem.message}`);
      }
      if (message.kind === 'problems' || message.kind === 'snapshot') told = new Set(message.problems.map(topicOf));
      if (message.kind !== 'snapshot' && message.kind !== 'agents') return;
      for (const { key, name, ...agent } of message.kind === 'snapshot' ? message.agents : message.changed) {
        if (watched.has(key) || agent.run !== (run ?? agent.run) || agent.ea !== (ea ?? agent.ea)) continue;
        if (agent.thread !== (thread ?? agent.thread)) continue;
        watched.add(key);
        disposables.add(
          watchSteps(client, key, since, (entry) => {
            // The run itself tells how its tasks end.
            const step =
              run !== undefined && entry.kind === 'notice' && entry.severity !== 'warning' ? undefined : stepOf(entry);
            if (step) tell(`${name}: ${step}`);
          }),
        );
      }
    }),
  );
  return disposables;
}

function topicOf({ budget, severity, message }: Problem): string {
  return budget ? `budget ${severity}` : message;
}

function watchSteps(client: Client, agent: number, since: number, onStep: (entry: Entry) => void): Disposable {
  const unfinished = new Map<number, Entry>();
  function consider(n: number, entry: Entry): void {
    const running = entry.kind === 'tool' && (entry.status === 'pending' || entry.status === 'in_progress');
    if (running) unfinished.set(n, entry);
    else unfinished.delete(n);
    if (!running) onStep(entry);
  }
  return client.subscribe('transcript', { agent }, (message) => {
    if (message.kind === 'snapshot') {
      for (const { n, entry } of message.page.entries) if (entry.at >= since) consider(n, entry);
      return;
    }
    for (const record of message.records) {
      const known = unfinished.get(record.n);
      if ('add' in record) consider(record.n, { ...record.add });
      else if ('set' in record && known) consider(record.n, Object.assign(known, record.set));
    }
  });
}

function stepOf(entry: Entry): string | undefined {
  switch (entry.kind) {
    case 'tool':
      return oneLine(redact(entryText({ ...entry, text: '' })), 160);
    case 'mail':
      return entry.from.kind === 'user' || (entry.from.kind === 'run' && entry.purpose === 'task')
        ? undefined
        : oneLine(redact(entryText(entry)), 160);
    case 'decision':
    case 'notice':
      return shortened(redact(entryText(entry)));
    default:
      return undefined;
  }
}

/** A test runner's output would push all else off the screen. The chat has all of it. */
function shortened(text: string): string {
  const lines = text.split('\n');
  return lines.length > NOTICE_LINES ? [lines[0], '…', ...lines.slice(2 - NOTICE_LINES)].join('\n') : text;
}
