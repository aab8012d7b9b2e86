import { inside } from '../../builtin/workplace';
import { withEditorServers, type McpOptions } from '../../config/mcp';
import { quoteCommand } from '../../system/shell-line';
import type { Backend } from '../contract';
import type { Preset } from './preset';
import { DEFAULT_TIMEOUTS, type Timeouts } from './timeouts';

/** The modules that need the SDK load on first use, to keep it out of activation. */
export function acpBackend(preset: Preset, overrides: Partial<Timeouts> = {}, mcp: McpOptions = {}): Backend {
  const timeouts = { ...DEFAULT_TIMEOUTS, ...overrides };
  return {
    label: preset.label,
    showsWork: true,
    keepsCostTotal: preset.keepsCostTotal,
    needsInSandbox: preset.needsInSandbox,
    revision: JSON.stringify(mcp.share?.map((name) => [name, mcp.servers?.[name]])),
    async detect(where) {
      const found = await preset.locate(where);
      return found.kind === 'missing'
        ? { available: false, reason: found.message }
        : { available: true, installed: found.installed, command: quoteCommand([found.command, ...found.args]) };
    },
    async open(context) {
      const { openConversation } = await import('./open');
      const { sharedServers } = await import('../../builtin/plugins/mcp/shared');
      const warn = (title: string): void => context.update({ sessionUpdate: 'notice', severity: 'warning', title });
      const shared = await sharedServers(context, withEditorServers(mcp, context.editorServers), {
        signal: context.signal,
        warn,
      });
      return openConversation({ preset, context: inside(context), timeouts, shared, usersEnv: context.env });
    },
    async signIn(methodId, context) {
      const { signIn } = await import('./sign-in');
      return signIn(methodId, { preset, context, timeouts });
    },
  };
}
