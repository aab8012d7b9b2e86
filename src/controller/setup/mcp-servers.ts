import { causeAndFix, type Inquiry, type Readiness } from '../../backends/readiness';
import { endpointOf } from '../../builtin/plugins/mcp/endpoint';
import { folderServers } from '../../builtin/plugins/mcp/folder-servers';
import { Server } from '../../builtin/plugins/mcp/server';
import { mergeMcp, type McpServerDefinition } from '../../config/mcp';
import { unlessAborted } from '../../system/abort';
import { messageOf } from '../../system/errors';
import { findProgram } from '../../system/find-program';
import { quoteCommand } from '../../system/shell-line';
import type { Subject } from './check';

const setting = 'mcp.servers';

/** The user's servers are started. The repository's are only listed, since they need a person's consent. */
export async function mcpServers(inquiry: Inquiry): Promise<Subject[]> {
  const options = mergeMcp(inquiry.settings.mcp, inquiry.settings.builtin.mcp);
  const warnings: string[] = [];
  const offered = await folderServers(inquiry.context, options, (message) => warnings.push(message));
  const subject = (name: string, look: Subject['look']): Subject => ({ id: `mcp:${name}`, name: `MCP: ${name}`, look });
  const subjects = [
    ...Object.entries(options.servers ?? {})
      .filter(([, { enable }]) => enable !== false)
      .map(([name, definition]) => subject(name, () => tryServer(name, definition, inquiry))),
    ...offered.map(({ name }) =>
      subject(name, () => ({ state: 'ready', detail: 'The repository defines it, so it starts once you allow it.' })),
    ),
  ];
  if (subjects.length > 0 && warnings.length === 0) return subjects;
  const fix =
    warnings.length > 0
      ? { text: 'Correct the file, or trust the folder if it is yours.' }
      : { text: `Add one in the setting ${setting}.`, setting };
  const detail = warnings.join('\n') || 'None is set up.';
  return [...subjects, { id: 'mcp', name: 'MCP servers', look: () => ({ state: 'missing', detail, fix }) }];
}

async function tryServer(name: string, definition: McpServerDefinition, inquiry: Inquiry): Promise<Readiness> {
  const { context, ask } = inquiry;
  const server = new Server(name, definition, context);
  try {
    if (ask) {
      await unlessAborted(server.connect(), context.signal);
      const { length } = server.tools;
      return { state: 'ready', detail: `It answers, with ${length} ${length === 1 ? 'tool' : 'tools'}.` };
    }
    const endpoint = endpointOf(definition, { folder: context.cwd, original: context.cwd, env: context.env });
    if (endpoint.kind === 'stdio') {
      const where = { cwd: endpoint.cwd, env: { ...context.env, ...endpoint.env } };
      if (!(await findProgram(endpoint.command, where))) throw new Error(`"${endpoint.command}" was not found.`);
    }
    return { state: 'ready', detail: 'It is set up, but was not started for this check.' };
  } catch (error) {
    const detail = messageOf(error);
    if (server.needsSignIn) {
      const fix = { text: 'Sign in with your browser.', command: quoteCommand(['cadre', 'mcp', 'login', name]) };
      return { state: 'sign-in', detail: 'It needs you to sign in.', fix: { ...fix, mcpServer: name } };
    }
    return detail.includes('refused the credentials')
      ? { state: 'sign-in', ...causeAndFix(detail, { setting }) }
      : { state: 'missing', detail, fix: { text: `Install or start it, or correct it in ${setting}.`, setting } };
  } finally {
    await server.close();
  }
}
