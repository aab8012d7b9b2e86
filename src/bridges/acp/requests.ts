import type { PermissionOption, ToolCall, ToolKind } from '@agentclientprotocol/sdk';
import type { AgentView } from '../../agents/view';
import { Mirror } from '../../controller/mirror';
import { Refusal } from '../../operations/refusal';
import type { PermissionRequest } from '../../permissions/action';
import { describeWish } from '../../permissions/describe';
import type { Answer } from '../../permissions/gate';
import type { Disposable } from '../../system/disposable';
import { messageOf } from '../../system/errors';
import { fenced, oneLine } from '../../system/excerpt';
import type { Channel } from './channel';
import { textContent } from './chat-updates';
import { askEditor } from './forms';

const KINDS: Record<string, ToolKind | undefined> = { command: 'execute', edit: 'edit', read: 'read' };

/**
 * Watches the organisation during a prompt, and puts the requests of the agents that `isOurs` to the editor. One that is
 * answered elsewhere is taken back. `onChange` gets the agents whenever they may have changed.
 */
export function attend(
  channel: Channel,
  isOurs: (agent: AgentView, mirror: Mirror) => boolean,
  onChange: (mirror: Mirror) => void,
): Disposable {
  const mirror = new Mirror();
  const asked = new Map<string, AbortController>();

  function close(id: string, allowed: boolean): void {
    asked.get(id)?.abort();
    if (!asked.delete(id)) return;
    channel.update({ sessionUpdate: 'tool_call_update', toolCallId: id, status: allowed ? 'completed' : 'failed' });
  }

  const subscription = channel.cadre.subscribe('org', { attending: true }, (message) => {
    mirror.apply(message);
    for (const id of asked.keys())
      if (!mirror.requests.has(id)) close(id, message.kind === 'answered' && message.ruling.allowed);
    for (const request of mirror.requests.values()) {
      const agent = mirror.agents.get(request.agent);
      if (asked.has(request.id) || !agent || !isOurs(agent, mirror)) continue;
      const abort = new AbortController();
      asked.set(request.id, abort);
      void relay(channel, request, agent.name, abort.signal);
    }
    onChange(mirror);
  });
  return {
    dispose() {
      subscription.dispose();
      for (const id of asked.keys()) close(id, false);
    },
  };
}

async function relay(channel: Channel, request: PermissionRequest, asker: string, signal: AbortSignal): Promise<void> {
  const wish = describeWish(request);
  const diffs = (request.diffs ?? []).map((diff) => ({ type: 'diff' as const, ...diff }));
  const toolCall: ToolCall = {
    toolCallId: request.id,
    title: `${asker} wants to ${oneLine(wish, 200)}`,
    kind: KINDS[request.action.kind] ?? 'other',
    status: 'pending',
    content: [...diffs, ...textContent(`${fenced(wish)}\n${request.reason}`)],
  };
  channel.update({ sessionUpdate: 'tool_call', ...toolCall });
  const { id, action, title } = request;
  const reply =
    action.kind === 'question'
      ? await askEditor(channel, { id, action, message: `${asker}: ${title}` }, signal)
      : { answer: await askPermission(channel, request, toolCall, signal) };
  if (signal.aborted || channel.gone.aborted) return;
  await channel.cadre.call('answer_request', { id, ...reply }).catch((error: unknown) => {
    // A refusal says that someone else was quicker.
    if (!(error instanceof Refusal)) channel.log(messageOf(error));
  });
}

async function askPermission(
  channel: Channel,
  request: PermissionRequest,
  toolCall: ToolCall,
  signal: AbortSignal,
): Promise<Answer> {
  const offers: (PermissionOption & { optionId: Answer })[] = [
    { optionId: 'once', kind: 'allow_once', name: 'Allow once' },
    { optionId: 'always', kind: 'allow_always', name: `Always allow ${request.always ?? ''}` },
    { optionId: 'deny', kind: 'reject_once', name: 'Deny' },
  ];
  const options = offers.filter(({ optionId }) => optionId !== 'always' || request.always !== undefined);
  const chosen = await channel.editor
    .request('session/request_permission', { sessionId: channel.id, toolCall, options }, { cancellationSignal: signal })
    .then(
      ({ outcome }) => (outcome.outcome === 'selected' ? outcome.optionId : undefined),
      // An editor that cannot ask has denied it. One that has gone leaves it to the others who attend.
      () => undefined,
    );
  return options.find(({ optionId }) => optionId === chosen)?.optionId ?? 'deny';
}
