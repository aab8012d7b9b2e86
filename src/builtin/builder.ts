import { ComposableAgent, type AgentOptions } from './composable-agent';
import type { AgentPlugin } from './plugin';

/** `AgentBuilder.create({ model }).addPlugin(a).addPlugin(b).build()`. */
export class AgentBuilder {
  private readonly plugins: AgentPlugin[];

  private constructor(private readonly options: Partial<AgentOptions>) {
    this.plugins = [...(options.plugins ?? [])];
  }

  static create(options: Partial<AgentOptions> = {}): AgentBuilder {
    return new AgentBuilder(options);
  }

  addPlugin(plugin: AgentPlugin): this {
    this.plugins.push(plugin);
    return this;
  }

  /** `options` are laid over those of `create`. */
  build(options: Partial<Omit<AgentOptions, 'plugins'>> = {}): ComposableAgent {
    const { model, ...rest } = { ...this.options, ...options };
    if (model === undefined) throw new Error('An agent needs a "model". Give one to create() or to build().');
    return new ComposableAgent({ ...rest, model, plugins: this.plugins });
  }
}
