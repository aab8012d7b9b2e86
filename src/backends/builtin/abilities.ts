import type { Model } from '../../builtin/models/model';
import type { PluginFactories } from '../../builtin/plugins/catalogue';

/** What a host adds to the built-in agent. The command line has none of it. */
export interface HostAbilities {
  secret?(name: string): Promise<string | undefined>;
  /** A model of the provider `vscode`. Rejects with a `ModelError`. */
  editorModel?(id: string): Promise<Model>;
  /** The plugins that other extensions have registered. */
  plugins?(): PluginFactories;
}
