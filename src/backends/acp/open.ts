import type { AgentCapabilities, NewSessionRequest } from '@agentclientprotocol/sdk';
import fs from 'node:fs/promises';
import { z } from 'zod';
import { BackendError, type BackendContext, type Conversation, type Fault } from '../contract';
import { screenProject } from '../project/screening';
import { WITHOUT_MCP } from '../without-mcp';
import { Briefing } from './briefing';
import { ClientSide } from './client-side';
import { AcpConversation } from './conversation';
import { agentLaunch, extended, type AgentLaunch, type Setup } from './launch';
import { Link } from './link';
import { standardMcpEntry, type Configuration } from './preset';
import { SessionOptions } from './session-options';
import { sharedEntries } from './shared-servers';

const created = z.looseObject({ sessionId: z.string() });
const steerable = z.object({ steering: z.object({ supported: z.literal(true) }) });

/** The agent would not load the conversation, though it may well begin a new one. */
class LoadFailure extends Error {}

/** How one conversation's agent is started. */
interface Plan {
  launch: AgentLaunch;
  /** The folder that it works in, which need not be where its process starts. */
  cwd: string;
  sessionMeta: Configuration['sessionMeta'];
  /** Whether the folder was trusted when all this was decided. */
  trusted: boolean;
  cleanUp: () => Promise<void>;
}

export async function openConversation(given: Setup): Promise<Conversation> {
  const { preset, timeouts, shared = [], usersEnv = given.context.env } = given;
  const launch = await agentLaunch(given, 'work');
  const { program } = launch;
  const workdir = program.cwd ?? given.context.cwd;
  const screening = await screenProject(preset.label, preset.project, { ...given.context, cwd: workdir }, usersEnv);
  const answerMs = program.downloads ? timeouts.downloadMs : timeouts.answerMs;
  const { command, cwd, env } = launch;
  const start = { ...screening, shared, usersEnv, launch: { command, args: program.args, cwd, env }, answerMs };
  const {
    sessionMeta,
    secretFile,
    withoutMcp,
    advice,
    modes = preset.askingModes,
    ...additions
  } = (await preset.configure?.(start)) ?? {};
  const { trusted } = screening;
  const systemPrompt = [screening.context.systemPrompt, advice].filter(Boolean).join('\n\n');
  const context = { ...screening.context, systemPrompt, cwd: given.context.cwd };
  const setup = {
    ...given,
    preset: { ...preset, askingModes: modes },
    context: withoutMcp ? withCommandInstead(context) : context,
  };
  const cleanUp = async () => (secretFile ? fs.rm(secretFile, { force: true }) : undefined);
  const plan = { launch: extended(launch, additions), cwd: workdir, sessionMeta, trusted, cleanUp };
  try {
    return await loadOrBegin(setup, plan);
  } catch (error) {
    await cleanUp();
    throw error;
  }
}

function withCommandInstead(context: BackendContext): BackendContext {
  if (!context.mcp) return context;
  return { ...context, mcp: undefined, systemPrompt: `${context.systemPrompt}\n\n${WITHOUT_MCP}` };
}

async function loadOrBegin(setup: Setup, plan: Plan): Promise<Conversation> {
  const { context } = setup;
  try {
    return await open(setup, plan, context.resume?.id);
  } catch (error) {
    if (!(error instanceof LoadFailure)) throw error;
    // Only the cause: the layer above says that the conversation begins afresh.
    context.update({ sessionUpdate: 'notice', severity: 'info', title: error.message });
    // In a new process: the load may have ended the first one, or left it half set up.
    return open(setup, plan, undefined);
  }
}

function open(setup: Setup, plan: Plan, earlierId: string | undefined): Promise<Conversation> {
  const side = new ClientSide(setup, plan.cwd);
  return Link.start(setup, plan.launch, side.app(), async (link) => {
    const { agentCapabilities: can = {}, _meta } = await link.initialize();
    const takesSystemPrompt = Boolean(can.sessionCapabilities?.systemPrompt);
    const loadable = Boolean(can.sessionCapabilities?.resume ?? can.loadSession);
    const request = sessionRequest(setup, plan, can);
    const resumed = loadable && earlierId !== undefined;
    const { sessionId, response } = resumed
      ? await load(setup, link, side, can, { ...request, sessionId: earlierId })
      : await create(link, request);

    const options = new SessionOptions(setup, link, sessionId, response);
    side.updated.on((update) => options.see(update));
    await options.apply();
    const briefing = await Briefing.of(setup.context, { resumed, takesSystemPrompt });
    const takesImages = can.promptCapabilities?.image === true;
    const { trusted, cleanUp } = plan;
    return new AcpConversation(setup, link, side, {
      sessionId,
      loadable,
      resumed,
      takesImages,
      takesSteering: steerable.safeParse(_meta).success,
      options,
      briefing,
      trusted,
      cleanUp,
    });
  });
}

function sessionRequest(setup: Setup, { cwd, sessionMeta }: Plan, can: AgentCapabilities): NewSessionRequest {
  const { preset, context } = setup;
  const text = can.sessionCapabilities?.systemPrompt && context.systemPrompt;
  const cadre = preset.mcpServers ?? (context.mcp ? [standardMcpEntry(context.mcp)] : []);
  return {
    cwd,
    mcpServers: [...cadre, ...sharedEntries(setup, cwd, can.mcpCapabilities)],
    ...(text && { systemPrompt: { mode: 'append', content: [{ type: 'text', text }] } }),
    _meta: sessionMeta,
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
