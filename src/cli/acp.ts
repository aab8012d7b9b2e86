import fs from 'node:fs';
import path from 'node:path';
import { Writable } from 'node:stream';
import { ndJsonStream, type Stream } from '@agentclientprotocol/sdk';
import { AcpServer } from '../bridges/acp/server';
import type { AcpSession } from '../controller/acp-sessions';
import { typed, type Client } from '../controller/client';
import { LastingConnection } from '../controller/lasting-connection';
import { Refusal } from '../operations/refusal';
import { JsonLines, MESSAGE_TOO_LARGE } from '../system/json-lines';
import { didYouMean } from '../system/suggest';
import { findEa } from './eas';
import { tell } from './output';
import { EXIT, folderOf, hostFor, interruption, refuseAgents, type Flags } from './session';

const INVALID_REQUEST = -32600;

type AcpFlags = Flags & { ea?: string; agent?: string; team?: string };

/** Each session's working directory is its folder, unless `--cwd` names one for all. */
export async function acp(flags: AcpFlags): Promise<number> {
  refuseAgents('acp');
  const host = hostFor(flags, { command: 'acp', kind: 'editor' });
  const connections = new Map<string, LastingConnection>();
  const server = new AcpServer(standardStreams(), {
    open(cwd) {
      const folder = folderOf({ cwd: flags.cwd ?? cwd });
      const connection = connections.get(folder) ?? new LastingConnection(folder, host);
      connections.set(folder, connection);
      return typed(connection);
    },
    describe: (id, cadre, cwd) => describeSession(id, cadre, flags.cwd ?? cwd, flags),
    log: tell,
  });
  await Promise.race([server.closed, interruption()]);
  await Promise.all([...connections.values()].map((connection) => connection.close()));
  return EXIT.success;
}

/** The SDK (2.12) hangs up at a message over its limit, so such a message is answered here and never reaches it. */
function standardStreams(): Stream {
  const input = new ReadableStream<Uint8Array>({
    start(stream) {
      const lines = new JsonLines({
        line: (text) => stream.enqueue(Buffer.from(`${text}\n`)),
        tooLarge(id) {
          const error = { code: INVALID_REQUEST, message: MESSAGE_TOO_LARGE };
          process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id: id ?? null, error })}\n`);
        },
      });
      process.stdin
        .on('data', (chunk: Buffer) => lines.push(chunk))
        .on('error', (error) => stream.error(error))
        .on('end', () => {
          lines.endLine();
          stream.close();
        });
    },
    cancel: () => void process.stdin.destroy(),
  });
  return ndJsonStream(Writable.toWeb(process.stdout), input, { maxMessageBytes: Number.MAX_SAFE_INTEGER });
}

async function describeSession(id: string, cadre: Client, cwd: string, flags: AcpFlags): Promise<AcpSession> {
  const { team, agent: backend } = flags;
  if (team !== undefined) {
    const file = path.resolve(cwd, team);
    if (!fs.existsSync(file)) throw new Refusal(`There is no team file ${file}.`);
    return { kind: 'team', id, file, runs: [] };
  }
  const ea = (await findEa(cadre, flags.ea)).key;
  if (backend === undefined) return { kind: 'ea', id, ea };
  const names = (await cadre.call('list_backends', {})).backends.map(({ name }) => name);
  if (names.includes(backend)) return { kind: 'agent', id, ea, backend };
  throw new Refusal(`There is no backend "${backend}".${didYouMean(backend, names)} Backends: ${names.join(', ')}.`);
}
