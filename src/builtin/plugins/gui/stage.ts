import { setTimeout as sleep } from 'node:timers/promises';
import type { GuiOptions } from '../../../config/gui';
import { unlessAborted } from '../../../system/abort';
import type { ShownImage, ToolResult } from '../../tool';
import type { Workplace } from '../../workplace';
import { partOf } from '../web/part';
import { Access } from './access';
import type { Tabs } from './browser/tabs';
import { fitWithin, placeOf, pointOn, type Grounding } from './coordinates';
import type { Gesture, Operator, Point, Screenshot } from './operator';

export const OUTLINE_LENGTH = 10_000;

/** Kept apart from `Operator`, so that the library's types do not need Puppeteer's. */
export interface BrowsingOperator extends Operator {
  tabs?(signal: AbortSignal): Promise<Tabs>;
}

export interface StageOptions extends Pick<GuiOptions, 'loopIntervalInMs' | 'maxActions'> {
  browserMode: NonNullable<GuiOptions['browserMode']>;
  grounding: Grounding;
  signal?: AbortSignal;
}

/** What one action has to work with. */
export interface Step {
  signal: AbortSignal;
  /** A point as the model wrote it, in the screen's units. The chat marks it. */
  aim: (written: string) => Promise<Point>;
  /** Has the chat mark a point of the page as it is now. */
  mark: (point: Point) => Promise<void>;
  perform: (...gestures: Gesture[]) => Promise<void>;
  tabs: () => Promise<Tabs>;
  navigate: (url: URL) => Promise<void>;
}

export interface StepOptions {
  /** It only goes somewhere else, so the page that it starts on need not be allowed. */
  leaves?: boolean;
  /** Its result lists the page's elements, if the model acts on elements at all. */
  lists?: boolean;
  /** It changes nothing, and its own text is the whole result. */
  reads?: boolean;
}

/** Takes one agent's actions on one operator: within its budget and permissions, and each with a look at the result. */
export class Stage {
  private readonly access: Access;
  private readonly held = new Map<string, Gesture>();
  private last: Screenshot | undefined;
  private actions = 0;
  /** Why no action is taken for now. */
  refusal: string | undefined;
  /** Whether an action was taken since this was last cleared. */
  acted = false;

  constructor(
    readonly workplace: Workplace,
    readonly operator: BrowsingOperator,
    readonly options: StageOptions,
  ) {
    this.access = new Access(workplace, operator);
  }

  async take(turn: AbortSignal, kind: StepOptions, act: (step: Step) => Promise<unknown>): Promise<ToolResult> {
    const { maxActions = 300, signal: own } = this.options;
    const signal = own ? AbortSignal.any([turn, own]) : turn;
    const stop = 'Say how far you got.';
    if (own?.aborted) throw new Error(`GUI work has been stopped. ${stop}`);
    if (this.refusal) throw new Error(`${this.refusal} ${stop}`);
    if (this.actions >= maxActions)
      throw new Error(`The budget of ${maxActions} actions (gui.maxActions) is spent. ${stop}`);
    this.actions++;
    this.acted = true;
    const result = await unlessAborted(this.run(signal, kind, act), signal);
    if (!result) throw new Error(`GUI work has been stopped. ${stop}`);
    return result;
  }

  /** A prompt is over. Nothing stays pressed, allowed or locked. */
  async rest(): Promise<void> {
    const releases = [...this.held.values()].reverse();
    this.held.clear();
    this.access.forget();
    this.actions = 0;
    const failures: unknown[] = [];
    for (const gesture of releases)
      await this.operator
        .perform(gesture, new AbortController().signal)
        .catch((error: unknown) => failures.push(error));
    await this.operator.rest?.();
    if (failures.length > 0) throw failures[0];
  }

  private async run(
    signal: AbortSignal,
    kind: StepOptions,
    act: (step: Step) => Promise<unknown>,
  ): Promise<ToolResult> {
    await this.access.toScreen(signal);
    await (await this.watchedTabs(signal))?.revive();
    if (!kind.leaves) await this.checkSite(signal);
    const marks: Point[] = [];
    const outcome = await act(this.step(signal, marks));
    const said = typeof outcome === 'string' ? outcome : undefined;
    if (kind.reads) {
      // The page may have gone elsewhere by itself meanwhile.
      await this.checkSite(signal);
      return { text: said ?? '' };
    }
    const before = marks.length > 0 ? this.last : undefined;
    await sleep(this.options.loopIntervalInMs ?? 500, undefined, { signal });
    const tabs = await this.watchedTabs(signal);
    await tabs?.settle();
    await this.checkSite(signal);
    const after = await this.look(signal);

    const { browserMode } = this.options;
    const lists = tabs && (browserMode === 'dom' || (browserMode === 'hybrid' && kind.lists));
    const outline = lists
      ? partOf(await tabs.outline.of(await tabs.page()), 0, OUTLINE_LENGTH, 'browser_elements')
      : '';
    const { width, height } = this.options.grounding.rangeOn(after.size);
    const range = browserMode === 'dom' ? '' : `Screenshot: x from 0 to ${width}, y from 0 to ${height}.`;
    const text = [said, await tabs?.report(), outline, range].filter(Boolean).join('\n');
    const image = imageOf(after);
    const marked: ShownImage[] = before ? [{ ...imageOf(before), marks }] : [];
    const shown = before?.data === after.data ? marked : [...marked, { ...image, marks: [] }];
    return { text, images: browserMode === 'dom' ? undefined : [image], shown };
  }

  private step(signal: AbortSignal, marks: Point[]): Step {
    const { operator } = this;
    const tabs = async (): Promise<Tabs> => {
      if (!operator.tabs) throw new Error('There is no browser here.');
      return operator.tabs(signal);
    };
    return {
      signal,
      tabs,
      aim: async (written) => {
        const { size, screen } = this.last ?? (await this.look(signal));
        const place = placeOf(written, this.options.grounding.rangeOn(size));
        marks.push(place);
        return pointOn(screen, place);
      },
      mark: async ({ x, y }) => {
        // On a sandbox's screen the page is somewhere inside a window.
        if (operator.question) return;
        const { screen } = await this.look(signal);
        marks.push({ x: x / screen.width, y: y / screen.height });
      },
      perform: async (...gestures) => {
        for (const gesture of gestures) {
          signal.throwIfAborted();
          const name = gesture.kind === 'key' ? gesture.key : gesture.kind === 'button' ? gesture.button : '';
          // It counts as held from before it is pressed until its release has succeeded.
          if ('down' in gesture && gesture.down) this.held.set(name, { ...gesture, down: false });
          await operator.perform(gesture, signal);
          if ('down' in gesture && !gesture.down) this.held.delete(name);
        }
      },
      navigate: async ({ href }) => {
        await this.access.toSite(href, signal);
        await (await tabs()).navigate(href);
      },
    };
  }

  /** A sandbox that offers no DevTools can still be used by its screen alone. */
  private async watchedTabs(signal: AbortSignal): Promise<Tabs | undefined> {
    const tabs = this.operator.tabs?.(signal);
    if (!this.operator.question) return tabs;
    const [attached] = await Promise.allSettled([tabs]);
    return attached.status === 'fulfilled' ? attached.value : undefined;
  }

  private async checkSite(signal: AbortSignal): Promise<void> {
    const tabs = this.operator.question ? undefined : await this.operator.tabs?.(signal);
    const page = await tabs?.page();
    if (!page) return;
    await this.access.toSite(page.url(), signal);
    for (const frame of page.frames()) await this.access.toFrame(frame.url(), signal);
  }

  private async look(signal: AbortSignal): Promise<Screenshot> {
    const { maxArea, maxSide } = this.options.grounding;
    return (this.last = await this.operator.screenshot(
      fitWithin({ maxArea, maxWidth: maxSide, maxHeight: maxSide }),
      signal,
    ));
  }
}

function imageOf({ mimeType, data }: Screenshot): ShownImage {
  return { mimeType, data };
}
