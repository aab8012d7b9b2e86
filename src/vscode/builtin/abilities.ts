import type { HostAbilities } from '../../backends/builtin/abilities';
import type { Model } from '../../builtin/models/model';
import type { PluginFactories } from '../../builtin/plugins/catalogue';
import type { WindowSecrets } from './secrets';

/** What a window adds to the built-in agent: stored keys, its own models, and the plugins of other extensions. */
export class EditorAbilities implements HostAbilities {
  constructor(
    private readonly secrets: WindowSecrets,
    private readonly registered: PluginFactories,
  ) {}

  secret(name: string): Promise<string | undefined> {
    return this.secrets.get(name);
  }

  async editorModel(id: string): Promise<Model> {
    return (await import('./editor-model')).editorModel(id, await this.secrets.isConnected());
  }

  plugins(): PluginFactories {
    return this.registered;
  }
}
