import { PluginRegistry } from './backends/builtin/plugin-registry';
import type { Backend } from './backends/contract';
import { asBackend, type SimpleBackend } from './backends/simple';
import type { AgentPlugin } from './builtin/plugin';
import * as library from './index';
import type { Disposable } from './system/disposable';

/** What other extensions get. */
export type CadreApi = typeof library & {
  /** A function makes an instance for each agent; one instance is shared by all. */
  registerPlugin(plugin: AgentPlugin | (() => AgentPlugin)): Disposable;
  /** From then on `name` works wherever a backend is named, in the folders that this window hosts. */
  registerBackend(name: string, backend: Backend | SimpleBackend): Disposable;
};

/** What is registered goes into `plugins` and `backends`. */
export function createApi(plugins: Map<string, () => AgentPlugin>, backends: Map<string, Backend>): CadreApi {
  const registry = new PluginRegistry(plugins);
  return {
    ...library,
    registerPlugin: (plugin) => registry.register(plugin),
    registerBackend(name, backend) {
      if (backends.has(name)) throw new Error(`A backend named "${name}" is already registered with Cadre.`);
      backends.set(name, asBackend(backend));
      return { dispose: () => backends.delete(name) };
    },
  };
}
