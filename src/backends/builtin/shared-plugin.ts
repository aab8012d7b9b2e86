import { AsyncLocalStorage } from 'node:async_hooks';
import { AgentPlugin, type PluginAgent } from '../../builtin/plugin';
import type { Tool } from '../../builtin/tool';

/**
 * Lets one instance serve many agents. Its `agent` is always the one that is calling, so it never acts with another's
 * folder or permissions. It starts with its first agent, and is disposed of after its last.
 */
export function share(plugin: AgentPlugin): () => AgentPlugin {
  const caller = new AsyncLocalStorage<PluginAgent>();
  const users = new Set<AgentPlugin>();
  let started: Promise<void> | undefined;
  const current = (): PluginAgent => {
    const agent = caller.getStore();
    if (!agent)
      throw new Error(`The plugin "${plugin.name}" is shared, so "agent" is available only within a tool or hook.`);
    return agent;
  };
  plugin.setAgent({
    get workplace() {
      return current().workplace;
    },
    get usesTextDialect() {
      return current().usesTextDialect;
    },
    warn: (message) => current().warn(message),
    delegate: (task, options, signal) => current().delegate(task, options, signal),
  });

  class Share extends AgentPlugin {
    readonly name = plugin.name;
    override maxImages = plugin.maxImages;
    override onAgentLoopStart = this.bound(plugin.onAgentLoopStart?.bind(plugin));
    override onLLMRequest = this.bound(plugin.onLLMRequest?.bind(plugin));
    override onLLMResponse = this.bound(plugin.onLLMResponse?.bind(plugin));
    override onEachAgentLoopStart = this.bound(plugin.onEachAgentLoopStart?.bind(plugin));
    override onEachAgentLoopEnd = this.bound(plugin.onEachAgentLoopEnd?.bind(plugin));
    override onAgentLoopEnd = this.bound(plugin.onAgentLoopEnd?.bind(plugin));
    override onAfterToolCall = this.bound(plugin.onAfterToolCall?.bind(plugin));

    override async initialize(): Promise<void> {
      users.add(this);
      await (started ??= caller.run(this.agent, async () => plugin.initialize?.()));
      caller.run(this.agent, () => {
        this.environmentSection = plugin.environmentSection;
        this.usageExamples = plugin.usageExamples;
      });
    }

    override getTools(): Tool[] {
      return caller
        .run(this.agent, () => plugin.getTools())
        .map((tool) => ({
          ...tool,
          card: this.bound(tool.card?.bind(tool)),
          execute: (input, context) => caller.run(this.agent, () => tool.execute(input, context)),
        }));
    }

    override async dispose(): Promise<void> {
      if (!users.delete(this) || users.size > 0) return;
      started = undefined;
      await caller.run(this.agent, () => plugin.dispose?.());
    }

    private bound<Args extends unknown[], Result>(
      call: ((...args: Args) => Result) | undefined,
    ): ((...args: Args) => Result) | undefined {
      return call && ((...args) => caller.run(this.agent, call, ...args));
    }
  }
  return () => new Share();
}
