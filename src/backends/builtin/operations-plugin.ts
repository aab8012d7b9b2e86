import { AgentPlugin } from '../../builtin/plugin';
import type { Tool } from '../../builtin/tool';
import { splitImage } from '../../operations/result';
import type { BoundOperation } from '../contract';

/** Cadre's own operations, as the tools of one more plugin. */
export class OperationsPlugin extends AgentPlugin {
  readonly name = 'cadre';
  private readonly tools: Tool[];

  constructor(operations: readonly BoundOperation[]) {
    super();
    this.tools = operations.map((operation) => ({
      name: operation.name,
      description: operation.description,
      parameters: operation.input,
      card: () => ({ title: `cadre: ${operation.name}`, kind: 'other' }),
      async execute(input, { signal }) {
        const { rest, images } = splitImage(await operation.call(input, signal));
        return { text: JSON.stringify(rest ?? {}), ...(images.length > 0 && { images }) };
      },
    }));
  }

  override getTools(): Tool[] {
    return this.tools;
  }
}
