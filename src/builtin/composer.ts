import { settlesWithin } from '../system/abort';
import { messageOf } from '../system/errors';
import { redact } from '../system/redact';
import { schemaOf } from './arguments';
import type { ToolCall } from './message';
import type { AgentPlugin, PluginAgent, UsageExample } from './plugin';
import { toolResult, type Tool, type ToolResult } from './tool';

export interface ComposerOptions {
  plugins: readonly AgentPlugin[];
  /** Told, once for each cause, that a plugin failed. Default: `process.emitWarning`. */
  warn?(message: string): void;
  /** Told which plugins loaded, and how long each took. */
  log?(message: string): void;
}

const ENVIRONMENTS: Record<string, string> = { code: 'code', mcp: 'MCP', gui: 'computer', computer: 'computer' };
const ENDING_SECONDS = 10;
const USUAL_IMAGES = 8;

/** Makes several plugins act as one. A plugin that throws is named, and the others go on. */
export class AgentComposer {
  private plugins: readonly AgentPlugin[];
  private readonly warned = new Set<string>();
  private disposed = false;

  constructor(private readonly options: ComposerOptions) {
    this.plugins = [...options.plugins];
  }

  /** A plugin that cannot start is left out from then on. */
  async initialize(agent: PluginAgent): Promise<void> {
    const started: AgentPlugin[] = [];
    for (const plugin of this.plugins) plugin.setAgent(agent);
    for (const plugin of this.plugins) {
      const since = performance.now();
      try {
        await plugin.initialize?.();
        started.push(plugin);
        this.options.log?.(`The plugin "${plugin.name}" started in ${Math.round(performance.now() - since)} ms.`);
      } catch (error) {
        this.warn(`The plugin "${plugin.name}" could not start, and is left out: ${messageOf(error)}`);
        await this.end(plugin);
      }
      // The agent has ended without waiting for this start.
      if (this.disposed) return started.includes(plugin) ? this.end(plugin) : undefined;
    }
    this.plugins = started;
  }

  /** Of two tools with one name, the earlier plugin's stays. */
  getTools(): Tool[] {
    const tools = new Map<string, Tool>();
    for (const plugin of this.plugins) {
      try {
        for (const tool of plugin.getTools()) {
          const flaw = tools.has(tool.name) ? 'its name is taken' : flawOf(tool);
          if (flaw) this.warn(`The tool "${tool.name}" of the plugin "${plugin.name}" is left out: ${flaw}.`);
          else tools.set(tool.name, tool);
        }
      } catch (error) {
        this.warn(`The plugin "${plugin.name}" failed in getTools: ${messageOf(error)}`);
      }
    }
    return [...tools.values()];
  }

  /** What the plugins with a section are called in the prompt. A name such as `my-gui` counts as that environment. */
  getEnvironments(): string[] {
    const names = this.plugins
      .filter(({ environmentSection }) => environmentSection)
      .map(({ name }) => {
        const words = name.toLowerCase().split(/[^a-z]+/);
        return Object.entries(ENVIRONMENTS).find(([word]) => words.includes(word))?.[1] ?? name;
      });
    return [...new Set(names)];
  }

  /** The plugins' sections and examples, and nothing about any other plugin. */
  generateSystemPrompt(renderCall = (call: UsageExample): string => JSON.stringify(call)): string {
    const environments = this.getEnvironments();
    const examples = this.plugins.flatMap(({ usageExamples = [] }) => usageExamples.map((call) => renderCall(call)));
    return [
      environments.length > 0 && `You work in these environments: ${environments.join(', ')}.`,
      ...this.plugins.map(({ environmentSection }) => environmentSection?.trim()),
      ...(examples.length > 0 ? ['# Examples of calls', ...examples] : []),
    ]
      .filter(Boolean)
      .join('\n\n');
  }

  /** Calls one hook on every plugin, in order. */
  async each(hook: keyof AgentPlugin, call: (plugin: AgentPlugin) => void | Promise<void>): Promise<void> {
    for (const plugin of this.plugins) await this.guarded(plugin, hook, () => call(plugin));
  }

  get maxImages(): number {
    const limits = this.plugins.flatMap(({ maxImages }) => maxImages ?? []);
    return limits.length > 0 ? Math.min(...limits) : USUAL_IMAGES;
  }

  /** What the plugins have to show the model as a prompt begins. */
  async openings(id: string, signal: AbortSignal): Promise<ToolResult[]> {
    const openings: ToolResult[] = [];
    await this.each('onAgentLoopStart', async (plugin) => {
      const opening = await plugin.onAgentLoopStart?.(id, signal);
      if (opening !== undefined) openings.push(toolResult(opening));
    });
    return openings;
  }

  async afterToolCall(id: string, call: ToolCall, result: ToolResult): Promise<ToolResult> {
    let current = result;
    await this.each('onAfterToolCall', async (plugin) => {
      const replacement = await plugin.onAfterToolCall?.(id, call, current);
      if (replacement !== undefined) current = toolResult(replacement);
    });
    return current;
  }

  async dispose(): Promise<void> {
    const plugins = this.plugins.toReversed();
    this.plugins = [];
    this.disposed = true;
    for (const plugin of plugins) await this.end(plugin);
  }

  /** One that hangs must not keep the agent, and the processes of the others, alive. */
  private async end(plugin: AgentPlugin): Promise<void> {
    const ending = this.guarded(plugin, 'dispose', () => plugin.dispose?.());
    if (await settlesWithin(ending, ENDING_SECONDS * 1000)) return;
    this.warn(`The plugin "${plugin.name}" has not ended in ${ENDING_SECONDS} seconds, and is left behind.`);
  }

  private async guarded(plugin: AgentPlugin, hook: string, call: () => void | Promise<void>): Promise<void> {
    try {
      await call();
    } catch (error) {
      this.warn(`The plugin "${plugin.name}" failed in ${hook}: ${messageOf(error)}`);
    }
  }

  /** Each message once. */
  warn(message: string): void {
    if (this.warned.has(message)) return;
    this.warned.add(message);
    if (this.options.warn) this.options.warn(redact(message));
    else process.emitWarning(redact(message));
  }
}

/** One such tool would make the provider refuse every request. */
function flawOf(tool: Tool): string | undefined {
  if (!/^[\w-]{1,64}$/.test(tool.name)) return 'a name has 1 to 64 letters, digits, "_" and "-"';
  try {
    return schemaOf(tool).type === 'object' ? undefined : 'its parameters are not an object';
  } catch (error) {
    return `its parameters are not a zod 4 schema (${messageOf(error)})`;
  }
}
