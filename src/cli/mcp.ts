import type { Command } from 'commander';
import type { OutputOf } from '../controller/catalogue';
import type { Client } from '../controller/client';
import { Refusal } from '../operations/refusal';
import { finish } from './command';
import { callAndShow } from './operations';
import { print, printJson, table, tell } from './output';
import { canPrompt, readLine } from './prompt';
import { reportInterrupted, EXIT, interruption, withController, type Flags } from './session';

export function addMcpCommands(program: Command): void {
  const mcp = program.command('mcp').description('sign in to remote MCP servers');
  mcp
    .command('list')
    .description('list the remote servers, and whether you are signed in')
    .action(() => finish(mcp, (flags) => callAndShow(flags, 'list_mcp_sign_ins', {}, serversText)));
  mcp
    .command('login')
    .description('sign in to a server with your browser')
    .argument('<server>', 'its name in your settings')
    .action((name: string) => finish(mcp, (flags) => logIn(name, flags)));
  mcp
    .command('logout')
    .description("delete a server's tokens")
    .argument('<server>', 'its name in your settings')
    .action((name: string) =>
      finish(mcp, (flags) => callAndShow(flags, 'sign_out_of_mcp', { name }, () => `Signed out of "${name}".`)),
    );
}

function logIn(name: string, flags: Flags): Promise<number> {
  const interrupted = interruption().then(() => undefined);
  return withController(flags, undefined, async (client) => {
    const { id, url } = await client.call('begin_mcp_sign_in', { name });
    tell(`Open this page to sign in to "${name}":\n\n  ${url}\n`);
    const over = new AbortController();
    const finished = client.call('finish_mcp_sign_in', { id }, over.signal);
    // The prompt's own outcome is ignored, because `finished` reports whether the sign-in worked.
    if (canPrompt()) void Promise.allSettled([takeAddress(client, id, over.signal)]);
    const result = await Promise.race([finished, interrupted]).finally(() => over.abort());
    if (!result) return reportInterrupted(flags);
    if (flags.json) printJson(result);
    else print(`Signed in to "${name}".`);
    return EXIT.success;
  });
}

async function takeAddress(client: Client, id: string, signal: AbortSignal): Promise<unknown> {
  tell('If the browser is on another machine, its last page will not load. Paste the address of that page here.');
  for (;;) {
    try {
      return await client.call('finish_mcp_sign_in', { id, address: await readLine('> ', signal) });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      tell(error.message);
    }
  }
}

function serversText({ servers }: OutputOf<'list_mcp_sign_ins'>): string {
  if (servers.length === 0)
    return 'There is no remote MCP server to sign in to. Add one with a "url" under mcp.servers.';
  const rows = servers.map(({ name, address, signed_in }) => [name, address, signed_in ? 'yes' : 'no']);
  return table([['SERVER', 'ADDRESS', 'SIGNED IN'], ...rows]);
}
