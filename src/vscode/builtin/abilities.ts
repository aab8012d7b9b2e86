import type * as vscode from 'vscode';
import type { HostAbilities } from '../../backends/builtin/abilities';
import type { Model } from '../../builtin/models/model';
import type { PluginFactories } from '../../builtin/plugins/catalogue';

/** What a window adds to the built-in agent: stored keys, its own models, and the plugins of other extensions. */
export class EditorAbilities implements HostAbilities {
  constructor(
    private readonly secrets: vscode.SecretStorage,
    private readonly registered: PluginFactories,
  ) {}

  async secret(name: string): Promise<string | undefined> {
    return this.secrets.get(name);
  }

  async editorModel(id: string): Promise<Model> {
    return (await import('./editor-model')).editorModel(id);
  }

  plugins(): PluginFactories {
    return this.registered;
  }
}
