import { EDITOR_PROVIDER, modelLabel, overrideModel } from '../../builtin/models/connect';
import type { BuiltinOptions } from '../../config/builtin';
import type { Backend } from '../contract';
import type { HostAbilities } from './abilities';
import { backendError, NO_MODEL } from './faults';

export const BUILTIN_LABEL = 'Built-in';

export function builtinBackend(options: BuiltinOptions, abilities: HostAbilities = {}): Backend {
  return {
    label: BUILTIN_LABEL,
    showsWork: true,
    keepsCostTotal: true,
    get revision() {
      return JSON.stringify([options, [...(abilities.plugins?.().keys() ?? [])]]);
    },
    hostNeeds(model) {
      // A model that names no provider cannot be laid under another.
      const configured = options.model && modelLabel(options.model).match(/\/./) ? options.model : undefined;
      const own = model ? overrideModel(configured, model) : configured;
      const models = [own, options.gui?.model].flatMap((each) => (each ? modelLabel(each) : []));
      const plugins = [...(abilities.plugins?.().keys() ?? [])].filter(
        (name) => options.plugins?.includes(name) ?? true,
      );
      return [
        ...models.filter((name) => name.startsWith(`${EDITOR_PROVIDER}/`)).map((name) => `the editor's model ${name}`),
        ...plugins.map((name) => `the plugin "${name}" of another extension`),
      ];
    },
    // Its model is called from outside, so it needs neither that host nor the key.
    needsInSandbox: () => Promise.resolve({ cache: 'builtin' }),
    detect() {
      const { model } = options;
      if (!model) return Promise.resolve({ available: false, reason: NO_MODEL });
      return Promise.resolve({ available: true, installed: true, command: modelLabel(model) });
    },
    async open(context) {
      const { openConversation } = await import('./open');
      return openConversation(options, abilities, context).catch((error: unknown) => {
        throw backendError(error);
      });
    },
  };
}
