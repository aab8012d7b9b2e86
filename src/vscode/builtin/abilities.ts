import type * as vscode from 'vscode';
import type { Model } from '../../agent/models/model';
import type { AgentPlugin } from '../../agent/plugin';
import type { HostAbilities } from '../../backends/builtin/abilities';
import { PluginRegistry } from '../../backends/builtin/plugin-registry';
import type { PluginFactories } from '../../plugins/catalogue';
import type { Disposable } from '../../system/disposable';
import { editorModel } from './editor-model';

/** What a window adds to the built-in agent: stored keys, its own models, and the plugins of other extensions. */
export class EditorAbilities implements HostAbilities {
  private readonly registry = new PluginRegistry();

  constructor(private readonly secrets: vscode.SecretStorage) {}

  async secret(name: string): Promise<string | undefined> {
    return this.secrets.get(name);
  }

  editorModel(id: string): Promise<Model> {
    return editorModel(id);
  }

  plugins(): PluginFactories {
    return this.registry.factories;
  }

  /** A function makes an instance for each; one instance is shared by all. */
  registerPlugin(plugin: AgentPlugin | (() => AgentPlugin)): Disposable {
    return this.registry.register(plugin);
  }
}
