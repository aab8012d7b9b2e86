import fs from 'node:fs';
import path from 'node:path';
import { parseEnv } from 'node:util';
import type { McpServerDefinition } from '../../../config/mcp';
import type { Environment } from '../../../system/child';
import { expandHome } from '../../../system/paths';
import { decodeText } from '../../../system/text';
import { expand, type Surroundings } from './variables';

/** A server's definition with everything filled in. It may hold secrets. */
export type Endpoint =
  /** `env` is only what the definition adds. */
  | { kind: 'stdio'; command: string; args: string[]; cwd: string; env: Environment }
  /** `either`: streamable HTTP, and SSE if the server refuses that. */
  | { kind: 'http' | 'sse' | 'either'; url: string; headers: Record<string, string> };

/** Throws what is wrong with the definition. */
export function endpointOf(definition: McpServerDefinition, surroundings: Surroundings): Endpoint {
  const { type, command, args = [], env = {}, envFile, cwd = '.', url, headers = {} } = definition;
  const filled = (text: string): string => (definition.isLiteral ? text : expand(text, surroundings));
  const allFilled = (values: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [key, filled(value)]));
  const located = (file: string, folder = surroundings.folder): string =>
    path.resolve(folder, definition.isLiteral ? file : expandHome(expand(file, { ...surroundings, folder })));

  if (command !== undefined && url !== undefined) throw new Error('It has both a "command" and a "url". Remove one.');
  if (command !== undefined && (type ?? 'stdio') === 'stdio') {
    const added = {
      ...(envFile !== undefined && variablesIn(located(envFile, surroundings.original))),
      ...allFilled(env),
    };
    return {
      kind: 'stdio',
      command: expandHome(filled(command)),
      args: args.map(filled),
      cwd: located(cwd),
      env: added,
    };
  }
  if (url === undefined || type === 'stdio') {
    const needed = type === undefined ? '"command" or a "url"' : type === 'stdio' ? '"command"' : '"url"';
    throw new Error(`It needs a ${needed}.`);
  }
  if (!/^https?:\/\//i.test(filled(url)) || !URL.canParse(filled(url)))
    throw new Error('Its "url" is not an http:// or https:// address.');
  const kind = type === undefined ? 'either' : type === 'sse' ? 'sse' : 'http';
  return { kind, url: filled(url), headers: allFilled(headers) };
}

function variablesIn(file: string): Environment {
  return Object.fromEntries(
    Object.entries(parseEnv(decodeText(fs.readFileSync(file), file))).map(([name, value]) => [name, String(value)]),
  );
}
