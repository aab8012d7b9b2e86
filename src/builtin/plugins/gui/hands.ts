import type { GuiOptions } from '../../../config/gui';
import { messageOf } from '../../../system/errors';
import { AgentPlugin } from '../../plugin';
import type { Tool, ToolResult } from '../../tool';
import { webUrl } from '../web/addresses';
import { elementTools, navigationTools } from './browser/tools';
import { environmentSection } from './prompt';
import { commonTools, pointerTools } from './screen-tools';
import type { Stage } from './stage';

export const MAX_LOOP_COUNT = 100;

export interface HandsOptions extends Pick<GuiOptions, 'link' | 'systemPrompt' | 'maxLoopCount' | 'maxScreenshots'> {
  mode: NonNullable<GuiOptions['mode']>;
  /** Each prompt begins with a look at the screen. */
  looksFirst: boolean;
}

/** The actions and their prompt, for whichever model does the GUI work: the agent's, or the plugin's own. */
export class Hands extends AgentPlugin {
  readonly name = 'gui';
  private readonly tools: Tool[];
  private loops = 0;

  constructor(
    private readonly stage: Stage,
    private readonly options: HandsOptions,
  ) {
    super();
    const { browserMode, grounding } = stage.options;
    const navigates = stage.operator.tabs !== undefined && options.mode !== 'game';
    this.tools = [
      ...(navigates ? navigationTools(stage) : []),
      ...(browserMode === 'visual-grounding' ? [] : elementTools(stage)),
      ...(browserMode === 'dom' ? [] : pointerTools(stage)),
      ...commonTools(stage),
    ];
    this.maxImages = options.maxScreenshots;
    this.environmentSection = environmentSection(stage, options.mode, options.systemPrompt);
    this.usageExamples = [
      browserMode === 'dom'
        ? { name: 'browser_click', arguments: { element: '12' } }
        : { name: 'click', arguments: grounding.example },
    ];
  }

  override getTools(): Tool[] {
    return this.tools;
  }

  override async onAgentLoopStart(_id: string, signal: AbortSignal): Promise<ToolResult | undefined> {
    const { stage } = this;
    const { mode, link, looksFirst } = this.options;
    this.loops = 0;
    stage.refusal = undefined;
    try {
      if (!looksFirst && mode !== 'game') return undefined;
      const look = await stage.take(signal, { leaves: true, lists: true }, async ({ tabs, navigate }) => {
        if (mode !== 'game' || !link || !stage.operator.tabs) return;
        // A later prompt goes on with the game that is open.
        const url = (await (await tabs()).page()).url();
        if (!URL.canParse(url) || new URL(url).origin !== webUrl(link).origin) await navigate(webUrl(link));
      });
      return { ...look, text: `[From Cadre] The screen now:\n${look.text}` };
    } catch (error) {
      signal.throwIfAborted();
      return { text: `[From Cadre] The screen cannot be shown: ${messageOf(error)}` };
    } finally {
      stage.acted = false;
    }
  }

  override onEachAgentLoopEnd(): void {
    const { stage } = this;
    const { maxLoopCount = MAX_LOOP_COUNT } = this.options;
    if (stage.acted && ++this.loops >= maxLoopCount)
      stage.refusal = `The limit of ${maxLoopCount} steps (gui.maxLoopCount) is reached.`;
    stage.acted = false;
  }
}
