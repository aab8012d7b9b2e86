import type { PlanEntry, StopReason, ToolCall } from '@agentclientprotocol/sdk';
import type { AgentView } from '../../agents/view';
import type { AcpSession } from '../../controller/acp-sessions';
import type { Mirror } from '../../controller/mirror';
import { Refusal } from '../../operations/refusal';
import { unlessAborted } from '../../system/abort';
import { Deferred } from '../../system/deferred';
import { Disposables } from '../../system/disposable';
import { fenced, oneLine } from '../../system/excerpt';
import type { RunHead, RunMessage, TaskStatus, TaskView } from '../../teams/view';
import { planSender, textChunk, threadOf, type Channel, type Prompt } from './channel';
import { textContent } from './chat-updates';
import { attend } from './requests';

type TeamSession = AcpSession & { kind: 'team' };

/** ACP's plan has no word for a step that failed, so its text says that. */
const STEPS: Record<TaskStatus, PlanEntry['status']> = {
  pending: 'pending',
  running: 'in_progress',
  retrying: 'in_progress',
  completed: 'completed',
  failed: 'pending',
  skipped: 'pending',
  cancelled: 'pending',
};

/** Shows a run: its tasks as the plan, and each that has started as a tool call. */
class RunUpdates {
  private head: RunHead | undefined;
  private readonly tasks = new Map<string, TaskView>();
  private readonly cards = new Map<string, string>();
  private agents: Mirror['agents'] | undefined;
  private readonly sendPlan: (entries: PlanEntry[]) => void;

  constructor(private readonly channel: Channel) {
    this.sendPlan = planSender(channel);
  }

  follow({ kind, run, tasks }: RunMessage): void {
    this.head = run;
    if (kind === 'snapshot') this.tasks.clear();
    for (const task of tasks) this.tasks.set(task.id, task);
    this.sendPlan([...this.tasks.values()].map(stepOf));
    for (const task of tasks) this.showCard(task);
  }

  followAgents({ agents }: Mirror): void {
    this.agents = agents;
    for (const task of this.tasks.values()) if (task.status === 'running') this.showCard(task);
  }

  private showCard({ id, assignee = '', status, attempts, preview, error }: TaskView): void {
    if (attempts.length === 0) return;
    const isGoing = STEPS[status] === 'in_progress';
    const member = this.agents?.get(this.head?.members.find(({ name }) => name === assignee)?.key ?? -1);
    const card: ToolCall = {
      toolCallId: `${this.head?.id ?? ''}/${id}`,
      title: `${assignee}: ${id}`,
      status: isGoing ? 'in_progress' : status === 'completed' ? 'completed' : 'failed',
      content: textContent(isGoing ? (member?.activity ?? '') : [preview, error].filter(Boolean).join('\n\n')),
    };
    const [before, now] = [this.cards.get(id), JSON.stringify(card)];
    this.cards.set(id, now);
    if (before === undefined) this.channel.update({ sessionUpdate: 'tool_call', ...card });
    else if (before !== now) this.channel.update({ sessionUpdate: 'tool_call_update', ...card });
  }
}

function stepOf({ id, description, status }: TaskView): PlanEntry {
  const ending = status !== 'pending' && STEPS[status] === 'pending' ? ` (${status})` : '';
  return { content: `${id}: ${oneLine(description, 120)}${ending}`, priority: 'medium', status: STEPS[status] };
}

function isInRun(run: string, agent: AgentView | undefined, mirror: Mirror): boolean {
  return agent !== undefined && (agent.run === run || isInRun(run, mirror.agents.get(agent.parent ?? -1), mirror));
}

/** Each prompt is the goal of a new run. */
export async function promptTeam(channel: Channel, session: TeamSession, prompt: Prompt): Promise<StopReason> {
  const { cadre } = channel;
  const files = prompt.attachments.map(({ path, text }) => (text === undefined ? path : `${path}:\n${fenced(text)}`));
  const updates = new RunUpdates(channel);
  const watching = new Disposables();
  try {
    // Somebody must attend before the first member can ask, which is before the run's id is known here.
    watching.add(cadre.subscribe('org', { attending: true }, () => undefined));
    const goal = [prompt.text, ...files].join('\n\n');
    const { run_id } = await cadre.call('run_team', { file: session.file, goal, thread: threadOf(session) });
    await cadre.call('save_acp_session', { session: { ...session, runs: [...session.runs, run_id] } });
    watching.add(cadre.subscribe('run', { id: run_id }, (message) => updates.follow(message)));
    watching.add(
      attend(
        channel,
        (agent, mirror) => isInRun(run_id, agent, mirror),
        (mirror) => updates.followAgents(mirror),
      ),
    );

    const result = await unlessAborted(cadre.call('await_run', { run_id }, prompt.signal), prompt.signal);
    if (!result) await cadre.call('cancel_run', { run_id });
    if (!result || result.phase === 'cancelled') return 'cancelled';
    if (result.output) channel.update(textChunk('agent_message_chunk', result.output));
    if (result.success) return 'end_turn';
    throw new Error(result.error ?? `The run ${run_id} did not complete.`);
  } finally {
    watching.dispose();
  }
}

export async function replayTeam(channel: Channel, { runs }: TeamSession): Promise<void> {
  for (const id of runs) {
    // It refuses a run that is gone, where a subscription would only stay silent.
    try {
      await channel.cadre.call('get_run', { run_id: id });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      channel.update(textChunk('agent_message_chunk', `An earlier run, ${id}, has been deleted.\n\n`));
      continue;
    }
    const first = new Deferred<RunMessage>();
    const subscription = channel.cadre.subscribe('run', { id }, first.resolve);
    const snapshot = await first.promise;
    subscription.dispose();
    const { goal = '', output, error } = snapshot.run;
    channel.update(textChunk('user_message_chunk', goal));
    new RunUpdates(channel).follow(snapshot);
    const answer = [output, error && `⚠ ${error}`].filter(Boolean).join('\n\n');
    if (answer) channel.update(textChunk('agent_message_chunk', answer));
  }
}
