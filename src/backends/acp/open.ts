import type { AgentCapabilities, NewSessionRequest } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { BackendError, type Conversation, type Fault } from '../contract';
import { Briefing } from './briefing';
import { ClientSide } from './client-side';
import { AcpConversation } from './conversation';
import { agentLaunch, type AgentLaunch, type Setup } from './launch';
import { Link } from './link';
import { standardMcpEntry } from './preset';
import { SessionOptions } from './session-options';
import { sharedEntries } from './shared-servers';

const created = z.looseObject({ sessionId: z.string() });

/** The agent would not load the conversation, though it may well begin a new one. */
class LoadFailure extends Error {}

export async function openConversation(setup: Setup): Promise<Conversation> {
  const { context } = setup;
  const launch = await agentLaunch(setup);
  try {
    return await open(setup, launch, context.resume?.id);
  } catch (error) {
    if (!(error instanceof LoadFailure)) throw error;
    // Only the cause: the layer above says that the conversation begins afresh.
    context.update({ sessionUpdate: 'notice', severity: 'info', title: error.message });
    // In a new process: the load may have ended the first one, or left it half set up.
    return open(setup, launch, undefined);
  }
}

function open(setup: Setup, launch: AgentLaunch, earlierId: string | undefined): Promise<Conversation> {
  const side = new ClientSide(setup, launch.cwd);
  return Link.start(setup, launch, side.app(), async (link) => {
    const { agentCapabilities: can = {} } = await link.initialize();
    const takesSystemPrompt = Boolean(can.sessionCapabilities?.systemPrompt);
    const loadable = Boolean(can.sessionCapabilities?.resume ?? can.loadSession);
    const request = sessionRequest(setup, launch.cwd, can);
    const resumed = loadable && earlierId !== undefined;
    const { sessionId, response } = resumed
      ? await load(setup, link, side, can, { ...request, sessionId: earlierId })
      : await create(link, request);

    const options = new SessionOptions(setup, link, sessionId, response);
    side.updated.on((update) => options.see(update));
    await options.apply();
    const briefing = await Briefing.of(setup.context, { resumed, takesSystemPrompt });
    const takesImages = can.promptCapabilities?.image === true;
    return new AcpConversation(setup, link, side, { sessionId, loadable, resumed, takesImages, options, briefing });
  });
}

function sessionRequest(setup: Setup, cwd: string, can: AgentCapabilities): NewSessionRequest {
  const { preset, context, shared = [] } = setup;
  const text = can.sessionCapabilities?.systemPrompt && context.systemPrompt;
  const cadre = preset.mcpServers ?? (context.mcp ? [standardMcpEntry(context.mcp)] : []);
  return {
    cwd,
    mcpServers: [...cadre, ...sharedEntries(setup, cwd, can.mcpCapabilities)],
    ...(text && { systemPrompt: { mode: 'append', content: [{ type: 'text', text }] } }),
    _meta: preset.sessionMeta?.(context, shared),
  };
}

async function create(link: Link, request: NewSessionRequest) {
  const response = await link.ask('session/new', async (agent) =>
    created.parse(await agent.request('session/new', request)),
  );
  return { sessionId: response.sessionId, response };
}

async function load(
  { context }: Setup,
  link: Link,
  side: ClientSide,
  can: AgentCapabilities,
  request: NewSessionRequest & { sessionId: string },
) {
  // Resuming is loading without the replay.
  const method = can.sessionCapabilities?.resume ? 'session/resume' : 'session/load';
  side.replaying = true;
  try {
    const response = await link.ask(method, (agent) => agent.request(method, request));
    return { sessionId: request.sessionId, response };
  } catch (error) {
    const lost = error instanceof BackendError && blamesConversation(error.fault) && !context.signal.aborted;
    throw lost ? new LoadFailure(error.message) : error;
  } finally {
    side.replaying = false;
  }
}

function blamesConversation({ kind }: Fault): boolean {
  return kind === 'failed' || kind === 'crashed';
}
