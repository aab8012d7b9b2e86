import type { LanguageModelV3 } from '@ai-sdk/provider';
import { z } from 'zod';
import type { GuiOptions } from '../../../config/gui';
import type { ModelDefinition } from '../../../config/model';
import { oneLine } from '../../../system/excerpt';
import type { DelegateOptions } from '../../composable-agent';
import { connectModel } from '../../models/connect';
import { AgentPlugin } from '../../plugin';
import { defineTool, type Tool, type ToolResult } from '../../tool';
import { groundingOf } from './coordinates';
import { Hands, MAX_LOOP_COUNT } from './hands';
import { OperatorManager } from './operator-manager';
import { COMPUTER_USE_ENVIRONMENT } from './prompt';
import { Stage, type BrowsingOperator } from './stage';

export { COMPUTER_USE_ENVIRONMENT };

/** A server's address and its key itself, which only a program may give. Default `provider`: `openai-compatible`. */
interface KeyedModel {
  provider?: string;
  id: string;
  baseURL: string;
  apiKey?: string;
}

export interface GuiPluginOptions extends Omit<GuiOptions, 'model'> {
  model?: ModelDefinition | KeyedModel | LanguageModelV3;
  /** Ends the action under way, and refuses all later ones. */
  signal?: AbortSignal;
  /** Replaces the options that choose and set up the operator. */
  operatorManager?: OperatorManager;
}

/** A browser, the desktop or a sandbox's screen, used by the agent's model or by one of the plugin's own. */
export class GuiPlugin extends AgentPlugin {
  readonly name = 'gui';
  override environmentSection? = COMPUTER_USE_ENVIRONMENT;
  private readonly operators: OperatorManager;
  private stage: Stage | undefined;
  /** Absent when the plugin has a model of its own. */
  private hands: Hands | undefined;
  private tools: Tool[] = [];

  constructor(private readonly options: GuiPluginOptions = {}) {
    super();
    this.operators = options.operatorManager ?? new OperatorManager(options);
  }

  override initialize(): void {
    const { model, ...options } = this.options;
    const { workplace, usesTextDialect } = this.agent;
    const operator: BrowsingOperator = this.operators.getInstance(workplace);
    // A game has no elements worth listing, and UI-TARS has learnt no tools for them.
    const usual = this.mode === 'game' || options.uiTarsVersion ? 'visual-grounding' : 'hybrid';
    const browserMode = operator.tabs ? (options.browserMode ?? usual) : 'visual-grounding';
    const grounding = groundingOf(options, usesTextDialect && model === undefined);
    const stage = (this.stage = new Stage(workplace, operator, { ...options, browserMode, grounding }));
    if (model !== undefined) {
      this.tools = [this.taskTool(stage, this.connection(model))];
      this.environmentSection = `With gui_task, another model works for you on ${operator.description}.`;
      return;
    }
    const hands = (this.hands = new Hands(stage, { ...options, mode: this.mode, looksFirst: false }));
    this.tools = hands.getTools();
    this.environmentSection = hands.environmentSection;
    this.usageExamples = hands.usageExamples;
    this.maxImages = hands.maxImages;
  }

  override getTools(): Tool[] {
    return this.tools;
  }

  override async onAgentLoopStart(id: string, signal: AbortSignal): Promise<ToolResult | undefined> {
    return this.hands?.onAgentLoopStart(id, signal);
  }

  override onEachAgentLoopEnd(): void {
    this.hands?.onEachAgentLoopEnd();
  }

  override async onAgentLoopEnd(): Promise<void> {
    await this.stage?.rest();
  }

  override async dispose(): Promise<void> {
    const { stage } = this;
    this.stage = this.hands = undefined;
    this.tools = [];
    try {
      await stage?.rest();
    } finally {
      await this.operators.dispose();
    }
  }

  private get mode(): NonNullable<GuiOptions['mode']> {
    return this.options.mode ?? this.operators.getMode();
  }

  private connection(model: NonNullable<GuiPluginOptions['model']>): DelegateOptions['model'] {
    if (typeof model === 'string' || 'doStream' in model) return model;
    const definition = { ...model, provider: model.provider ?? 'openai-compatible' };
    if (!('apiKey' in model)) return definition;
    return () =>
      connectModel(definition, { env: this.agent.workplace.env, secret: () => Promise.resolve(model.apiKey) });
  }

  private taskTool(stage: Stage, model: DelegateOptions['model']): Tool {
    const { uiTarsVersion, price, maxLoopCount = MAX_LOOP_COUNT, signal: own } = this.options;
    const dialect = uiTarsVersion ? 'thought_action' : 'native';
    return defineTool({
      name: 'gui_task',
      description: 'Have a task done on the screen. Gives a report and the last screenshot.',
      parameters: z.object({
        task: z.string().min(1).describe('All that it needs, addresses included. It sees nothing else.'),
      }),
      card: ({ task }) => ({ title: `On the screen: ${oneLine(task, 200)}`, kind: 'other' }),
      execute: async ({ task }, context) => {
        const signal = own ? AbortSignal.any([context.signal, own]) : context.signal;
        const plugins = [new Hands(stage, { ...this.options, mode: this.mode, looksFirst: true })];
        // One more reply than steps, for the report.
        const delegated = { model, plugins, dialect, price, maxTurns: maxLoopCount + 1 } as const;
        const { output, stopReason, toolCalls } = await this.agent.delegate(task, delegated, signal);
        const images = toolCalls.findLast(({ result }) => result.images)?.result.images;
        if (stopReason === 'end_turn') return { text: output, images, shown: [] };
        const why = stopReason === 'max_turn_requests' ? 'it went in circles, or reached gui.maxLoopCount' : stopReason;
        return { text: `The task was not finished (${why}). ${output}`.trim(), images, shown: [], isError: true };
      },
    });
  }
}

export function guiPluginBuilder(options?: GuiPluginOptions): GuiPlugin {
  return new GuiPlugin(options);
}
