import type { AgentPlugin } from '../agent/plugin';
import type { BuiltinOptions } from '../config/builtin';
import { didYouMean } from '../system/suggest';
import { CodePlugin } from './code/plugin';
import { SnapshotPlugin } from './snapshot';

export type PluginFactories = ReadonlyMap<string, (options: BuiltinOptions) => AgentPlugin>;

export const OWN_PLUGINS: PluginFactories = new Map([
  ['code', (options: BuiltinOptions) => new CodePlugin(options.code)],
]);

/** New instances of the plugins that `options` name, or of all. */
export function createPlugins(options: BuiltinOptions, registered: PluginFactories = new Map()): AgentPlugin[] {
  const factories = new Map([...OWN_PLUGINS, ...registered]);
  const known = [...factories.keys()];
  const plugins = [...new Set(options.plugins ?? known)].map((name) => {
    const create = factories.get(name);
    if (create) return create(options);
    throw new Error(`There is no plugin "${name}".${didYouMean(name, known)} Plugins: ${known.join(', ')}.`);
  });
  return options.snapshotDir ? [...plugins, new SnapshotPlugin({ baseDir: options.snapshotDir })] : plugins;
}
