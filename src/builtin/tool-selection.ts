import { z } from 'zod';
import { didYouMean } from '../system/suggest';
import { defineTool, type Tool } from './tool';

/** VS Code's models, OpenAI and many servers refuse a request with more functions than this. */
const MOST_TOOLS = 128;
const MOST_LOADED = 48;

/** Chooses the tools that a request describes. When there are too many, the model loads the rest by name. */
export class ToolSelection {
  /** The most recent first. */
  private loaded: string[] = [];

  among(tools: readonly Tool[]): readonly Tool[] {
    if (tools.length <= MOST_TOOLS) return tools;
    // Those that were loaded come first, then the agent's own, and then those of MCP servers.
    const rank = ({ name }: Tool): number => (this.loaded.includes(name) ? 0 : name.startsWith('mcp__') ? 2 : 1);
    const kept = new Set(tools.toSorted((a, b) => rank(a) - rank(b)).slice(0, MOST_TOOLS - 1));
    const others = tools.filter((tool) => !kept.has(tool)).map(({ name }) => name);
    return [...tools.filter((tool) => kept.has(tool)), this.loader(tools, others)];
  }

  private loader(tools: readonly Tool[], others: string[]): Tool {
    const known = tools.map(({ name }) => name);
    return defineTool({
      name: 'load_tools',
      description: `Make more tools available from your next reply on. These can be loaded: ${others.join(', ')}.`,
      parameters: z.object({ names: z.array(z.string()).min(1).max(MOST_LOADED) }),
      card: ({ names }) => ({ title: `Load ${names.join(', ')}` }),
      execute: ({ names }) => {
        const unknown = names.find((name) => !known.includes(name));
        if (unknown !== undefined) throw new Error(`There is no tool "${unknown}".${didYouMean(unknown, known)}`);
        this.loaded = [...new Set([...names, ...this.loaded])].slice(0, MOST_LOADED);
        return `Loaded ${names.join(', ')}.`;
      },
    });
  }
}
