// An ACP agent that follows scripts instead of a model. Its folder, the last argument, holds `scripts.json`, which
// maps trigger text to steps. A prompt runs the steps of every trigger in it. See workspace.ts for the steps.
import fs from 'node:fs';
import path from 'node:path';
import { randomUUID } from 'node:crypto';
import { spawn } from 'node:child_process';
import { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { startupSnapshot } from 'node:v8';
import { agent, ndJsonStream, PROTOCOL_VERSION, RequestError } from '@agentclientprotocol/sdk';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

const onStage = (name) => path.join(process.argv.at(-1), name);
const log = (event) =>
  fs.appendFileSync(onStage('log.jsonl'), `${JSON.stringify({ ...event, agent: session?.name, pid: process.pid })}\n`);

let session;
let turn;
let hasShownWork;
let mcp;
const chosen = { model: 'quick', effort: 'low', fast: false };

async function connectMcp([server]) {
  if (!server) return;
  const env = Object.fromEntries(server.env.map(({ name, value }) => [name, value]));
  mcp = new Client({ name: 'scripted', version: '1' });
  await mcp.connect(new StdioClientTransport({ command: server.command, args: server.args, env }));
  await mcp.listTools();
}

async function open(client, id, { cwd, mcpServers, systemPrompt }, name) {
  if (fs.existsSync(onStage('signed-out'))) throw RequestError.authRequired();
  const prompt = systemPrompt?.content[0].text;
  session = { id, cwd, name: name ?? /(?:worker|reviewer|judge) "([^"]+)"/.exec(prompt)?.[1] ?? 'ea' };
  fs.writeFileSync(onStage(`session-${id}`), session.name);
  log({ opened: name ? 'loaded' : 'new', cwd, systemPrompt: prompt, servers: mcpServers.slice(1) });
  await connectMcp(mcpServers);
  listCommandsSoon(client, id);
  const availableModes = ['work', 'plan'].map((mode) => ({ id: mode, name: mode }));
  return { modes: { currentModeId: 'work', availableModes }, configOptions: configOptions() };
}

function configOptions() {
  const select = (id, name, category, values) => {
    const options = values.map((value) => ({ value, name: `The ${value} one` }));
    return { id, name, category, type: 'select', currentValue: chosen[id], options };
  };
  const others = [
    select('effort', 'Effort', 'thought_level', ['low', 'high']),
    { id: 'fast', name: 'Fast mode', description: 'It costs more.', type: 'boolean', currentValue: chosen.fast },
  ];
  const model = select('model', 'Model', 'model', ['quick', 'thorough']);
  return [model, ...(fs.existsSync(onStage('with-options')) ? others : [])];
}

/** As real agents do, it lists them just after its answer. */
function listCommandsSoon(client, sessionId) {
  const availableCommands = [
    { name: 'compact', description: 'Shorten the conversation' },
    { name: 'review', description: 'Review the changes', input: { hint: 'what to look for' } },
  ];
  const update = { sessionUpdate: 'available_commands_update', availableCommands };
  setImmediate(() => client.notify('session/update', { sessionId, update }));
}

function stepsFor(client) {
  const sessionId = session.id;
  const update = (value) => {
    hasShownWork ||= ['agent_message_chunk', 'tool_call'].includes(value.sessionUpdate);
    return client.notify('session/update', { sessionId, update: value });
  };
  const chunk = (sessionUpdate, text) => update({ sessionUpdate, content: { type: 'text', text } });

  /** Shows a tool call, asks for it if `ask` is set, and logs how it went. */
  async function tool(call, ask, run) {
    const toolCall = { toolCallId: randomUUID(), ...call };
    await update({ sessionUpdate: 'tool_call', status: 'pending', ...toolCall });
    const options = ['allow_once', 'allow_always', 'reject_once'].map((kind) => ({ optionId: kind, name: kind, kind }));
    const answer = ask && (await client.request('session/request_permission', { sessionId, toolCall, options }));
    const allowed = !ask || answer.outcome.optionId === 'allow_once';
    const result = allowed
      ? await run(toolCall.toolCallId).catch((error) => ({ error: error.message }))
      : { error: 'denied' };
    log({ tool: call.title, ...result });
    const status = result.error === undefined ? 'completed' : 'failed';
    await update({ sessionUpdate: 'tool_call_update', toolCallId: toolCall.toolCallId, status });
  }

  return {
    say: ({ say }) => chunk('agent_message_chunk', say),
    think: ({ think }) => chunk('agent_thought_chunk', think),
    update: (step) => update(step.update),
    async repeat({ repeat, steps }) {
      for (let round = 0; round < repeat; round++)
        await perform(client, JSON.parse(JSON.stringify(steps).replaceAll('{n}', round)));
    },
    call: ({ call, args = {} }) =>
      tool({ title: `cadre: ${call}`, kind: 'other', rawInput: args }, false, async () => {
        const { isError, content, structuredContent } = await mcp.callTool({ name: call, arguments: args });
        return isError ? { error: content[0].text } : { result: structuredContent };
      }),
    run: ({ run }) =>
      tool({ title: run, kind: 'execute', rawInput: { command: run } }, true, async (toolCallId) => {
        const { terminalId } = await client.request('terminal/create', { sessionId, command: run });
        await update({
          sessionUpdate: 'tool_call_update',
          toolCallId,
          status: 'in_progress',
          content: [{ type: 'terminal', terminalId }],
        });
        const { exitCode } = await client.request('terminal/wait_for_exit', { sessionId, terminalId });
        const { output } = await client.request('terminal/output', { sessionId, terminalId });
        await client.request('terminal/release', { sessionId, terminalId });
        return { result: { exitCode, output } };
      }),
    read({ read }) {
      const file = path.resolve(session.cwd, read);
      return tool({ title: `Read ${read}`, kind: 'read', locations: [{ path: file }] }, false, async () => ({
        result: (await client.request('fs/read_text_file', { sessionId, path: file })).content,
      }));
    },
    write({ write, text }) {
      const file = path.resolve(session.cwd, write);
      const oldText = fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : null;
      const content = [{ type: 'diff', path: file, oldText, newText: text }];
      return tool({ title: `Write ${write}`, kind: 'edit', locations: [{ path: file }], content }, true, async () => ({
        result: await client.request('fs/write_text_file', { sessionId, path: file, content: text }),
      }));
    },
    ask: ({ ask }) => tool(ask, true, async () => ({})),
    elicit({ elicit, goesOn }) {
      const { elicitationId } = elicit;
      const completes = () =>
        fs.existsSync(onStage(`signal-${elicitationId}`)) && client.notify('elicitation/complete', { elicitationId });
      const watching = setInterval(completes, 20);
      const heard = client
        .request('elicitation/create', { sessionId, ...elicit })
        .catch((error) => ({ error: error.message }))
        .then((answered) => (clearInterval(watching), log({ answered })));
      return goesOn ? undefined : heard;
    },
    background({ background }) {
      const child = spawn('sh', ['-c', background], { detached: true, stdio: 'ignore' });
      log({ background: child.pid });
    },
    async waitFor({ waitFor }) {
      log({ waitsFor: waitFor });
      while (!fs.existsSync(onStage(`signal-${waitFor}`)) && !turn.stopReason) await sleep(20);
    },
    crash({ crash }) {
      fs.writeSync(2, crash);
      process.stdout.write('', () => process.exit(3));
      return new Promise(() => {});
    },
    fail({ fail }) {
      throw new RequestError(-32603, fail);
    },
    tokens: ({ tokens: [inputTokens, outputTokens] }) => {
      turn.usage = { inputTokens, outputTokens, totalTokens: inputTokens + outputTokens };
    },
    meta: ({ meta }) => void (turn._meta = meta),
    end: ({ end }) => void (turn.stopReason = end),
  };
}

async function perform(client, script) {
  const steps = stepsFor(client);
  for (const step of script) if (!turn.stopReason) await steps[Object.keys(step)[0]](step);
}

const scripted = agent({ name: 'scripted' })
  .onRequest('initialize', () => ({
    protocolVersion: PROTOCOL_VERSION,
    agentCapabilities: {
      loadSession: true,
      promptCapabilities: { image: !fs.existsSync(onStage('blind')) },
      mcpCapabilities: { http: fs.existsSync(onStage('speaks-http')) },
      sessionCapabilities: { systemPrompt: { append: {} } },
    },
    _meta: { steering: { supported: fs.existsSync(onStage('steerable')) } },
    authMethods: [{ id: 'browser', name: 'Sign in with a browser' }],
  }))
  .onRequest('authenticate', () => fs.rmSync(onStage('signed-out'), { force: true }))
  .onRequest('session/new', async ({ params, client }) => {
    const sessionId = randomUUID();
    return { sessionId, ...(await open(client, sessionId, params)) };
  })
  .onRequest('session/load', ({ params, client }) =>
    open(client, params.sessionId, params, fs.readFileSync(onStage(`session-${params.sessionId}`), 'utf8')),
  )
  .onRequest('session/set_mode', ({ params }) => log({ mode: params.modeId }))
  .onRequest('session/set_config_option', ({ params }) => {
    log({ [params.configId]: params.value });
    chosen[params.configId] = params.value;
    return { configOptions: configOptions() };
  })
  .onRequest('_session/steering', { parse: (params) => params }, ({ params }) => {
    log({ steered: params.prompt.map(({ text }) => text).join('') });
    return { outcome: 'injected' };
  })
  .onNotification('session/cancel', () => void (turn.stopReason = 'cancelled'))
  .onRequest('session/prompt', async ({ params, client }) => {
    const texts = params.prompt.map((block) => block.text ?? `<${block.uri ?? block.mimeType}>`);
    // A briefing quotes tasks, which must not trigger again.
    const preface = texts[0].startsWith('[From Cadre]') ? texts.shift() : undefined;
    const prompt = texts.join('').trimStart();
    log({ prompt, preface, image: params.prompt.find(({ type }) => type === 'image')?.data });
    [turn, hasShownWork] = [{}, false];
    const scripts = Object.entries(JSON.parse(fs.readFileSync(onStage('scripts.json'), 'utf8')));
    const triggered = scripts.filter(([trigger]) => prompt.includes(trigger)).flatMap(([, steps]) => steps);
    await perform(client, triggered);
    if (!hasShownWork) await perform(client, [{ say: 'Noted.' }]);
    return { stopReason: 'end_turn', ...turn };
  });

const connect = () => scripted.connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
if (startupSnapshot.isBuildingSnapshot()) startupSnapshot.setDeserializeMainFunction(connect);
else connect();
