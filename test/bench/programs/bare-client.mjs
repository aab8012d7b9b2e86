// Gives the agent AGENT the prompt PROMPT through the SDK, discards its updates, and prints how many there were.
import { spawn } from 'node:child_process';
import { Readable, Writable } from 'node:stream';
import { client, ndJsonStream, PROTOCOL_VERSION } from '@agentclientprotocol/sdk';

const [script, text] = process.argv.slice(2);
const child = spawn(process.execPath, [script]);
let updates = 0;
const { agent } = client({ name: 'bare' })
  .onNotification('session/update', () => void updates++)
  .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
await agent.request('initialize', { protocolVersion: PROTOCOL_VERSION });
const { sessionId } = await agent.request('session/new', { cwd: process.cwd(), mcpServers: [] });
await agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] });
child.stdin.end();
process.on('exit', () => console.log(updates));
