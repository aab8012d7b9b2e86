// An ACP agent that does what it is told, however rude. Its argument is JSON:
//   capabilities, authMethods, protocolVersion   what it answers to `initialize`
//   session                                      added to its answer to `session/new` and `session/load`
//   on: { method: [steps] }                      steps that it takes before it answers that method
//   log                                          a file that gets every message it receives
// A prompt whose last block is a JSON array is a list of steps too. Each step is one of `actions` below.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import readline from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const config = JSON.parse(process.argv[2] ?? '{}');
const sessionId = 'unruly';
const waiting = new Map();
let requests = 0;
let terminalId;
let onCancel = () => {};
let cancelled;

const frame = (message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`;
const write = (data, stream = process.stdout) => new Promise((resolve) => stream.write(data, resolve));
const updateFrame = (update) => frame({ method: 'session/update', params: { sessionId, update } });
const textFrame = (text) => updateFrame({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });

const actions = {
  say: (text) => write(textFrame(text)),
  /** Says it a byte at a time. The pause only keeps the pipe from joining them. */
  async trickle(text) {
    for (const byte of Buffer.from(textFrame(text))) await write(Buffer.of(byte)).then(() => byte > 127 && sleep(2));
  },
  update: (update) => write(updateFrame(update).replace('$terminal', terminalId)),
  stdout: (text) => write(text),
  stderr: (text) => write(text, process.stderr),
  /** Sends a request, about the newest terminal if there is one, and logs the answer. */
  async request([method, params]) {
    const id = ++requests;
    const answered = new Promise((resolve) => waiting.set(id, resolve));
    await write(frame({ id, method, params: { sessionId, terminalId, ...params } }));
    terminalId = (await answered).result?.terminalId ?? terminalId;
  },
  /** Starts a child that ignores SIGTERM and holds the agent's pipes, and says its pid. */
  child() {
    const code = 'process.on("SIGTERM", () => {}); setInterval(() => {}, 1000)';
    return actions.say(String(spawn(process.execPath, ['-e', code], { stdio: 'inherit' }).pid));
  },
  awaitFile: async (file) => {
    while (!fs.existsSync(file)) await sleep(10);
  },
  awaitCancel: () => cancelled,
  hang: () => new Promise(() => setInterval(() => {}, 1000)),
  exit: (code) => process.exit(code),
  result: (result, reply) => reply({ result }),
  error: (error, reply) => reply({ error }),
};

const usualResults = {
  initialize: {
    protocolVersion: config.protocolVersion ?? 1,
    agentCapabilities: config.capabilities,
    authMethods: config.authMethods,
  },
  'session/new': { sessionId, ...config.session },
  'session/load': { ...config.session },
  'session/resume': { ...config.session },
  'session/prompt': { stopReason: 'end_turn' },
};

async function answer({ id, method, params }) {
  let replied = false;
  const reply = async (body) => {
    if (!replied) await write(frame({ id, ...body }));
    replied = true;
  };
  if (method === 'session/prompt') cancelled = new Promise((resolve) => (onCancel = resolve));
  const text = params?.prompt?.at(-1)?.text;
  for (const step of [...(config.on?.[method] ?? []), ...(text?.startsWith('[') ? JSON.parse(text) : [])]) {
    const [[action, argument]] = Object.entries(step);
    await actions[action](argument, reply);
  }
  await reply({ result: usualResults[method] ?? {} });
}

if (process.argv[3] === 'login') {
  console.log(`Signed in as ${process.env.LOGIN_NAME}`);
  process.exit(Number(process.argv[4] ?? 0));
}

readline.createInterface({ input: process.stdin }).on('line', (line) => {
  if (config.log) fs.appendFileSync(config.log, `${line}\n`);
  const message = JSON.parse(line);
  if (!message.method) waiting.get(message.id)?.(message);
  else if (message.method === 'session/cancel') onCancel();
  else if ('id' in message) void answer(message);
});
