import type { Client } from '../controller/client';
import type { Disposable } from '../system/disposable';
import { redact } from '../system/redact';
import type { RunResult } from '../teams/describe';
import type { RunHead, RunPhase, TaskView } from '../teams/view';
import { spent } from './figures';
import { checkedText } from './landing';
import { showStatus, tell } from './output';

const PHASES: Partial<Record<RunPhase, string>> = {
  planning: 'The coordinator is planning.',
  answering: 'The coordinator is writing the final answer.',
};

function seconds(ms: number): string {
  return `${(ms / 1000).toFixed(1)} s`;
}

/** Test runners say why they failed on standard output. */
function lastLines(output: string): string {
  return output.trim() === ''
    ? ''
    : `\n${redact(output).trimEnd().split('\n').slice(-15).join('\n').replace(/^/gm, '  ')}`;
}

function landingStep({ id, landing }: TaskView, before: TaskView | undefined): string | false {
  if (!landing || !before || (landing.status === before.landing?.status && landing.reason === before.landing.reason))
    return false;
  const checked = checkedText(landing);
  const steps: Partial<Record<typeof landing.status, string>> = {
    landed: `landed as ${landing.commit?.slice(0, 8) ?? ''}, ${checked}`,
    pending: `waits for review, ${checked}`,
    blocked: `cannot land yet. ${landing.reason ?? ''}`,
  };
  const step = landing.held === undefined ? steps[landing.status] : `is held. ${landing.held}`;
  return step !== undefined && `[${id}] ${step}`;
}

/** What has happened to a task since `before`, a line for each step. */
function stepsOf(task: TaskView, before: TaskView | undefined, since: number): string[] {
  const { id, status, attempts } = task;
  const steps = attempts.flatMap(({ agent, startedAt, endedAt, error }, index) => {
    const known = before?.attempts[index];
    const isLast = index === attempts.length - 1;
    const end = error !== undefined ? 'failed' : isLast && status !== 'completed' ? 'stopped' : 'completed';
    return [
      !known &&
        startedAt >= since &&
        `[${id}] started on ${isLast ? (task.assignee ?? agent) : agent}${index > 0 ? `, attempt ${index + 1}` : ''}`,
      endedAt !== undefined &&
        known?.endedAt === undefined &&
        startedAt >= since &&
        `[${id}] ${end} after ${seconds(endedAt - startedAt)}${error === undefined ? '' : `: ${error}${isLast ? lastLines(task.preview) : ''}`}`,
    ];
  });
  const closedUnrun = attempts.length === 0 && status !== 'pending' && status !== before?.status;
  return [
    landingStep(task, before),
    ...steps,
    closedUnrun && `[${id}] ${status}${task.error === undefined ? '' : `: ${task.error}`}`,
  ].filter((step) => step !== false);
}

/** Tells each step of a run on stderr. A terminal also gets a live line with what is running. */
export function showRun(client: Client, id: string, since: number): Disposable {
  const tasks = new Map<string, TaskView>();
  const running = new Map<string, TaskView>();
  let head: RunHead | undefined;

  function drawStatus(): void {
    if (!head) return;
    const now = [...running.values()].map((task) => `${task.id} (${task.assignee ?? ''})`).join(', ');
    const done = `${head.tasks.completed}/${head.tasks.total} done`;
    const elapsed = `${Math.round((Date.now() - since) / 1000)} s`;
    showStatus(
      [head.name, elapsed, head.tasks.total > 0 && done, spent(head.spend), now || head.phase]
        .filter(Boolean)
        .join(' · '),
    );
  }

  const ticking = setInterval(drawStatus, 1000);
  const subscription = client.subscribe('run', { id }, ({ run, tasks: changed }) => {
    const lines = changed.flatMap((task) => stepsOf(task, tasks.get(task.id), since));
    const phase = run.phase === head?.phase ? undefined : PHASES[run.phase];
    lines.push(
      ...run.warnings.slice(head?.warnings.length).map((warning) => `Warning: ${warning}`),
      ...(phase ? [phase] : []),
    );
    if (lines.length > 0) tell(lines.join('\n'));
    head = run;
    for (const task of changed) {
      tasks.set(task.id, task);
      if (task.status === 'running') running.set(task.id, task);
      else running.delete(task.id);
    }
    drawStatus();
  });
  return {
    dispose() {
      clearInterval(ticking);
      subscription.dispose();
      showStatus('');
    },
  };
}

export function summaryLine({ runId, phase, error, tasks, tokenUsage, costUsd }: RunResult): string {
  const { input_tokens: inputTokens, output_tokens: outputTokens } = tokenUsage;
  const usage = spent(inputTokens + outputTokens > 0 ? { inputTokens, outputTokens, costUsd } : { costUsd });
  const count = `${tasks.length} ${tasks.length === 1 ? 'task' : 'tasks'}`;
  return `Run ${runId} ${phase}: ${[error ?? `${count}.`, usage && `${usage}.`].filter(Boolean).join(' ')}`;
}
