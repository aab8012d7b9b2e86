import type { Tool } from './tool';
import type { Workplace } from './workplace';

/** What a plugin sees of the agent that it belongs to. */
export interface PluginAgent {
  readonly workplace: Workplace;
}

/** One ability of the built-in agent. An instance belongs to one agent. */
export abstract class AgentPlugin {
  abstract readonly name: string;
  /** Its part of the system prompt. Read after `initialize`. */
  environmentSection?: string;
  /** Calls that the prompt shows as examples, in whichever dialect the model speaks. */
  usageExamples?: { name: string; arguments: Record<string, unknown> }[];
  private injected: PluginAgent | undefined;

  get agent(): PluginAgent {
    if (!this.injected) throw new Error(`The plugin "${this.name}" has no agent yet. Use it from initialize() on.`);
    return this.injected;
  }

  setAgent(agent: PluginAgent): void {
    this.injected = agent;
  }

  getTools(): Tool[] {
    return [];
  }

  initialize?(): void | Promise<void>;
  /** Ends whatever it started. */
  dispose?(): void | Promise<void>;
}
