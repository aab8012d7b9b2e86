import { ComposableAgent, type AgentOptions } from '../agent/composable-agent';
import type { BuiltinOptions } from '../config/builtin';
import { createPlugins } from './catalogue';

export type OmniAgentOptions = AgentOptions & Omit<BuiltinOptions, 'model' | 'plugins'>;

/** An agent with all of Cadre's own plugins, and then those in `plugins`. */
export function createOmniAgent(options: OmniAgentOptions): ComposableAgent {
  const own = createPlugins({ ...options, model: undefined, plugins: undefined });
  return new ComposableAgent({ ...options, plugins: [...own, ...(options.plugins ?? [])] });
}
