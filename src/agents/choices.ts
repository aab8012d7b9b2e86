import type { AvailableCommand } from '@agentclientprotocol/sdk';
import type { Choice, Conversation, Mode, SessionOption } from '../backends/contract';
import type { AgentView } from './view';

export interface SlashCommand {
  name: string;
  description: string;
  /** What may follow the name. */
  hint?: string;
}

/** What an agent lets a person choose and send. */
export interface Choices {
  modes: readonly Mode[];
  models: readonly Choice[];
  /** The id of the model in force, if the agent says. */
  model?: string;
  options: readonly SessionOption[];
  /** Absent until the agent has listed them. */
  commands?: SlashCommand[];
  takesImages: boolean;
}

type Source = Pick<Conversation, 'modes' | 'models' | 'model' | 'options' | 'takesImages'>;

function choicesOf({ modes, models = [], model, options = [], takesImages = false }: Source): Choices {
  return { modes, models, model, options, takesImages };
}

/** Keeps what an agent last offered, so that it is still there while the agent is parked. */
export class ChoicesCache {
  private kept: { backend: string | undefined; choices: Choices } | undefined;
  private listed: { backend: string | undefined; commands: SlashCommand[] } | undefined;

  /** `backend` names the one that the agent is on now. What another one offered does not count. */
  constructor(private readonly backend: () => string | undefined) {}

  /** Absent if the agent has not started in this process. */
  get current(): Choices | undefined {
    const { kept, listed } = this;
    if (!kept || kept.backend !== this.backend()) return undefined;
    return listed && listed.backend === kept.backend ? { ...kept.choices, commands: listed.commands } : kept.choices;
  }

  keep(source: Source): void {
    this.kept = { backend: this.backend(), choices: choicesOf(source) };
  }

  keepCommands(available: AvailableCommand[]): void {
    const commands = available.map(({ name, description, input }) => ({ name, description, hint: input?.hint }));
    this.listed = { backend: this.backend(), commands };
  }
}

/** The few of an agent's choices that every view of it includes. */
export function viewOfChoices(
  choices: Choices | undefined,
): Pick<AgentView, 'modes' | 'modelName' | 'hasOptions' | 'hasOffered'> {
  if (!choices) return { modes: [] };
  const { modes, models, model } = choices;
  const modelName = models.length > 1 ? (models.find(({ id }) => id === model)?.name ?? model ?? 'Model') : undefined;
  return { modes, modelName, ...(choices.options.length > 0 && { hasOptions: true }), hasOffered: true };
}
