import { z } from 'zod';
import { attachmentSchema } from '../agents/events';
import { isEa, isLive, readerOf, seatOf, liveSubtree, threadAgentsOf } from '../agents/hierarchy';
import type { Member } from '../agents/member';
import { openThread } from '../agents/open-thread';
import type { AgentRecord } from '../agents/state';
import { MAIN_THREAD } from '../changes/goals/state';
import { mcpServer } from '../config/mcp';
import { agentName, prose, workerName } from '../ea/operations/context';
import { modelId } from '../ea/operations/spawn';
import type { PullRequests } from '../ea/pulls/pull-requests';
import { operationsOn } from '../operations/operation';
import { Refusal } from '../operations/refusal';
import type { TeamContext } from '../teams/context';
import { acpSession, type AcpSessions } from './acp-sessions';

const operation = operationsOn<TeamContext & { sessions: AcpSessions; pulls: PullRequests }>();

const thread = z.string().min(1).max(200).describe('A name for the thread that no other client uses.');

const sendOnThread = operation({
  name: 'send_on_thread',
  description:
    'Mail an agent on a thread. The work and the answers that follow stay on that thread. An EA has a conversation for each thread, and `agent` is its key.',
  for: 'people',
  needsHost: true,
  input: z.strictObject({
    name: agentName,
    thread,
    text: prose,
    attachments: z.array(attachmentSchema).optional(),
    model: modelId.optional().describe("For the EA's conversation on this thread. Default: the EA's own."),
  }),
  async run({ name, thread, text, attachments, model }, { org, scope, pulls, signal }) {
    const addressee = seatOf(org.state, scope.findLive(name));
    const reader = readerOf(org.state, addressee, thread);
    if (model !== undefined && reader.parent !== undefined) await changeModel(org.member(reader), model);
    const [{ key }, id] = await Promise.all([
      openThread(org, addressee, thread, model),
      pulls.issues.send(addressee, thread, text, signal, (words) =>
        org.mailroom.send(undefined, addressee, words, attachments, thread),
      ),
    ]);
    return { status: 'sent', id, agent: key };
  },
});

/** Every backend takes a model when it starts, so its conversation is loaded again. */
async function changeModel(member: Member, model: string): Promise<void> {
  const { key, model: current } = member.agent;
  if (model === current) return;
  if (member.busy) throw new Refusal('This thread is in a turn. Wait for it or stop it, and then change its model.');
  await Promise.all([member.record({ kind: 'model', key, model }), member.session.end()]);
}

const openThreadOperation = operation({
  name: 'open_thread',
  description:
    'Give the key of the agent that answers on a thread, so that its chat can be followed from the first mail.',
  for: 'people',
  input: z.strictObject({ name: agentName.default('ea'), thread }),
  async run({ name, thread }, { org, scope }) {
    return { agent: (await openThread(org, seatOf(org.state, scope.findLive(name)), thread)).key };
  },
});

const listThreadHistory = operation({
  name: 'list_thread_history',
  description: "List an EA's threads, newest first. Each `agent` is a key whose chat read_transcript gives.",
  for: 'people',
  readOnly: true,
  input: z.strictObject({ name: agentName.default('ea'), limit: z.int().min(1).default(50) }),
  run: ({ name, limit }, { org: { state }, scope }) => ({
    threads: threadAgentsOf(state, seatOf(state, scope.find(name)))
      .filter(({ used }) => used)
      .slice(-limit)
      .reverse()
      .map(({ key, ownThread, threadTitle }) => ({ thread: ownThread, agent: key, title: threadTitle })),
  }),
});

const listThreads = operation({
  name: 'list_threads',
  description: 'List the threads on which an agent or those under it have work or mail. The main chat is "".',
  for: 'people',
  readOnly: true,
  input: z.strictObject({ name: agentName.default('ea') }),
  run({ name }, { org, scope }) {
    const top = seatOf(org.state, scope.find(name));
    const threads = [...liveSubtree(org.state, top), ...threadAgentsOf(org.state, top)]
      .filter(isLive)
      .flatMap((agent) => [
        ...(agent.run === undefined ? [] : [agent.thread]),
        ...agent.mailbox.map(({ mail }) => mail.thread ?? agent.thread),
      ]);
    return { threads: [...new Set(threads.map((each) => each ?? MAIN_THREAD))] };
  },
});

const stopThread = operation({
  name: 'stop_thread',
  description: 'End the turns and runs of one thread, and take back its mail. Work on other threads goes on.',
  for: 'people',
  input: z.strictObject({ thread }),
  async run({ thread }, { org, runs }) {
    const on = (): AgentRecord[] => org.agents.filter((agent) => isLive(agent) && agent.thread === thread);
    await org.whilePaused(async () => {
      const freeEas = on().filter((agent) => isEa(agent) && !agent.hold);
      const ownRuns = new Set(on().flatMap(({ run }) => run ?? []));
      await Promise.all([
        ...[...ownRuns].map(async (id) => (await runs.open(id)).cancel({ silent: true })),
        ...on().flatMap((agent) => (agent.turn || agent.parent !== undefined ? org.member(agent).stop() : [])),
      ]);
      const withdrawals = org.agents.flatMap((agent) =>
        agent.mailbox
          .filter(({ mail }) => mail.thread === thread && !(org.member(agent).busy && agent.turn?.includes(mail.id)))
          .map(({ mail }) => org.record({ kind: 'withdrawn', key: agent.key, id: mail.id })),
      );
      // So that they report nothing. One that another asker already has mail for goes on with that.
      const keys = on()
        .filter((agent) => !isEa(agent) && agent.mailbox.every(({ mail }) => mail.thread === undefined))
        .map(({ key }) => key);
      const hold = { kind: 'paused', message: 'The work that it was part of was stopped.' } as const;
      // An EA that was stopped before it read a report is paused, but that report is gone and its reminders remain.
      const releases = freeEas.flatMap(({ key, hold }) =>
        hold?.kind === 'paused' ? org.record({ kind: 'released', key }) : [],
      );
      await Promise.all([...withdrawals, ...releases, keys.length > 0 && org.record({ kind: 'halted', keys, hold })]);
    });
    return { status: 'stopped' };
  },
});

const addChatAgent = operation({
  name: 'add_chat_agent',
  description: 'Add a worker for a person to talk to. It has no task and sends no report.',
  for: 'people',
  needsHost: true,
  input: z.strictObject({ name: workerName, backend: z.string(), parent: agentName.default('ea') }),
  async run({ name, backend, parent: parentName }, { org, scope }) {
    const parent = seatOf(org.state, scope.findLive(parentName));
    org.backends.named(backend);
    org.checkRoom(parent, 1);
    if (org.liveNames(parent.ea).has(name)) throw new Refusal(`There is already an agent "${name}".`);
    const key = org.state.nextKey;
    await org.record({ kind: 'spawned', key, spec: { name, backend, parent: parent.key } });
    return { key };
  },
});

const saveAcpSession = operation({
  name: 'save_acp_session',
  description: 'Record what a session of "cadre acp" talks to, so that it can be loaded again.',
  for: 'people',
  input: z.strictObject({ session: acpSession }),
  async run({ session }, { sessions }) {
    await sessions.record(session);
    return { status: 'saved' };
  },
});

const getAcpSession = operation({
  name: 'get_acp_session',
  description: 'Give what save_acp_session recorded.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({ id: z.string() }),
  run: ({ id }, { sessions }) => ({ session: sessions.state.get(id) }),
});

const lendMcpServers = operation({
  name: 'lend_mcp_servers',
  description:
    'Give the agents on a thread more MCP servers, from their next turn on, unless they are sandboxed. They are kept in memory only.',
  for: 'people',
  input: z.strictObject({ thread, servers: z.record(z.string(), mcpServer) }),
  run({ thread, servers }, { org }) {
    if (Object.keys(servers).length > 0) org.editorServers.set(thread, servers);
    else org.editorServers.delete(thread);
    return { status: 'updated' };
  },
});

export const threadOperations = [
  sendOnThread,
  openThreadOperation,
  listThreads,
  listThreadHistory,
  stopThread,
  addChatAgent,
  saveAcpSession,
  getAcpSession,
  lendMcpServers,
] as const;
