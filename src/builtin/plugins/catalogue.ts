import type { BuiltinOptions } from '../../config/builtin';
import { didYouMean } from '../../system/suggest';
import type { AgentPlugin } from '../plugin';
import { CodePlugin } from './code/plugin';
import { GuiPlugin, type GuiPluginOptions } from './gui/plugin';
import { McpPlugin, type McpPluginOptions } from './mcp/plugin';
import { SnapshotPlugin } from './snapshot';

export interface PluginOptions extends Pick<BuiltinOptions, 'plugins' | 'snapshotDir' | 'code'> {
  mcp?: McpPluginOptions;
  gui?: GuiPluginOptions;
}

type Factory = (options: PluginOptions) => AgentPlugin;
export type PluginFactories = ReadonlyMap<string, Factory>;

export const OWN_PLUGINS: PluginFactories = new Map<string, Factory>([
  ['code', (options) => new CodePlugin(options.code)],
  ['mcp', (options) => new McpPlugin(options.mcp)],
  ['gui', ({ gui, code }) => new GuiPlugin({ sandboxUrl: code?.sandboxUrl, ...gui })],
]);

/** New instances of the plugins that `options` name, or of all that the mode has. */
export function createPlugins(options: PluginOptions, registered: PluginFactories = new Map()): AgentPlugin[] {
  const factories = new Map([...OWN_PLUGINS, ...registered]);
  const known = [...factories.keys()];
  const usual = (options.gui?.mode ?? 'omni') === 'omni' ? known : ['gui'];
  const plugins = [...new Set(options.plugins ?? usual)].map((name) => {
    const create = factories.get(name);
    if (create) return create(options);
    throw new Error(`There is no plugin "${name}".${didYouMean(name, known)} Plugins: ${known.join(', ')}.`);
  });
  return options.snapshotDir ? [...plugins, new SnapshotPlugin({ baseDir: options.snapshotDir })] : plugins;
}
