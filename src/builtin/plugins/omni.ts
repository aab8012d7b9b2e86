import type { GuiOptions } from '../../config/gui';
import { ComposableAgent, type AgentOptions } from '../composable-agent';
import { createPlugins, type PluginOptions } from './catalogue';

export type OmniAgentOptions = AgentOptions &
  Omit<PluginOptions, 'plugins'> &
  Pick<GuiOptions, 'mode' | 'browserMode' | 'link'>;

/** An agent with the code, MCP and GUI plugins, or in the modes `gui` and `game` the last alone, and then `plugins`. */
export function createOmniAgent(options: OmniAgentOptions): ComposableAgent {
  const { mode, browserMode, link } = options;
  const own = createPlugins({ ...options, gui: { mode, browserMode, link, ...options.gui }, plugins: undefined });
  return new ComposableAgent({ ...options, plugins: [...own, ...(options.plugins ?? [])] });
}
