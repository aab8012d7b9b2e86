import { AgentPlugin } from '../../builtin/plugin';
import { OWN_PLUGINS } from '../../builtin/plugins/catalogue';
import type { Disposable } from '../../system/disposable';
import { share } from './shared-plugin';

/** The plugins that other code has registered, by name. */
export class PluginRegistry {
  constructor(readonly factories = new Map<string, () => AgentPlugin>()) {}

  register(plugin: AgentPlugin | (() => AgentPlugin)): Disposable {
    const sample = typeof plugin === 'function' ? plugin() : plugin;
    const { name } = sample;
    // Not `instanceof`: an extension may bundle its own copy of the library.
    if (!name || typeof sample.setAgent !== 'function') {
      throw new Error('A plugin must extend AgentPlugin and have a "name".');
    }
    if (this.factories.has(name) || OWN_PLUGINS.has(name)) {
      throw new Error(`There is already a plugin "${name}". Give yours another name.`);
    }
    const create = typeof plugin === 'function' ? () => created(name, plugin) : share(plugin);
    this.factories.set(name, create);
    return {
      dispose: () => {
        if (this.factories.get(name) === create) this.factories.delete(name);
      },
    };
  }
}

/** A factory that throws is reported like a plugin that cannot start, and so stops no agent. */
function created(name: string, create: () => AgentPlugin): AgentPlugin {
  try {
    return create();
  } catch (error) {
    return new (class extends AgentPlugin {
      readonly name = name;
      override initialize(): never {
        throw error;
      }
    })();
  }
}
