import type { Browser } from 'puppeteer-core';
import { z } from 'zod';
import type { PermissionQuestion } from '../../../permissions/action';
import { parseJson } from '../../../system/json';
import { SandboxClient } from '../code/sandbox/client';
import { Tabs } from './browser/tabs';
import { sandboxKeyOf } from './keys';
import type { Fit, Gesture, Operator, Point, Screenshot } from './operator';

const devTools = z.object({ webSocketDebuggerUrl: z.url() });
const WHEEL = { up: [0, 1], down: [0, -1], left: [1, 0], right: [-1, 0] } as const;
/** The sandbox counts half notches. */
const SCROLL_UNITS = 2;

/** The screen of a remote sandbox, and the browser on it. */
export class SandboxOperator implements Operator {
  readonly description = 'the screen of a remote sandbox, which shows a web browser';
  readonly question: PermissionQuestion;
  private readonly client: SandboxClient;
  private attached: { browser: Browser; tabs: Tabs } | undefined;
  private pointer: Point | undefined;

  constructor(
    url: string,
    private readonly scaleFactor = 1,
  ) {
    this.client = new SandboxClient(url);
    const name = `screen of the sandbox at ${new URL(url).origin}`;
    this.question = { title: `Use the ${name}`, action: { kind: 'tool', name } };
  }

  async screenshot(fit: Fit, signal: AbortSignal): Promise<Screenshot> {
    const { bytes } = await this.client.exchange('/v1/browser/screenshot', undefined, signal);
    if (bytes.toString('latin1', 1, 4) !== 'PNG')
      throw new Error(`${this.client.name} sent a screenshot that is not a PNG.`);
    const { readPng, screenshotOf } = await import('./pictures.lazy');
    const pixels = readPng(bytes);
    const screen = {
      width: Math.round(pixels.width / this.scaleFactor),
      height: Math.round(pixels.height / this.scaleFactor),
    };
    return screenshotOf(pixels, screen, fit);
  }

  async perform(gesture: Gesture, signal: AbortSignal): Promise<void> {
    // A drag that was cut short would leave its button down.
    const stop = gesture.kind === 'drag' ? undefined : signal;
    for (const action of this.actionsFor(gesture)) await this.client.exchange('/v1/browser/actions', action, stop);
    if ('to' in gesture) this.pointer = gesture.to;
  }

  async tabs(signal: AbortSignal): Promise<Tabs> {
    if (this.attached?.tabs.connected) return this.attached.tabs;
    const { bytes } = await this.client.exchange('/cdp/json/version', undefined, signal);
    const named = devTools.safeParse(parseJson(bytes.toString())).data?.webSocketDebuggerUrl;
    if (!named) throw new Error(`${this.client.name} names no DevTools address at /cdp/json/version.`);
    // It may name the host that it has inside its container, so only the path is taken from it.
    const address = this.client.urlOf(`/cdp${new URL(named).pathname.replace(/^.*?(?=\/devtools\/)/, '')}`);
    const { attachToBrowser } = await import('./browser/devtools.lazy');
    const browser = await attachToBrowser(address.href.replace(/^http/, 'ws'));
    this.attached = { browser, tabs: new Tabs(browser) };
    return this.attached.tabs;
  }

  async dispose(): Promise<void> {
    await this.attached?.browser.disconnect();
  }

  private actionsFor(gesture: Gesture): object[] {
    switch (gesture.kind) {
      case 'move':
        return [{ action_type: 'MOVE_TO', ...gesture.to }];
      case 'click': {
        const { button, count } = gesture;
        if (button === 'left' && count === 2) return [{ action_type: 'DOUBLE_CLICK', ...this.pointer }];
        if (button === 'right' && count === 1) return [{ action_type: 'RIGHT_CLICK', ...this.pointer }];
        return [{ action_type: 'CLICK', ...this.pointer, button, num_clicks: count }];
      }
      case 'button':
        return [{ action_type: gesture.down ? 'MOUSE_DOWN' : 'MOUSE_UP', button: gesture.button }];
      case 'scroll': {
        const [dx, dy] = WHEEL[gesture.direction].map((sign) => sign * gesture.notches * SCROLL_UNITS);
        return [{ action_type: 'SCROLL', dx, dy }];
      }
      case 'drag': {
        const { from, to, button } = gesture;
        return [
          { action_type: 'MOVE_TO', ...from },
          { action_type: 'MOUSE_DOWN', button },
          { action_type: 'DRAG_TO', ...to },
          { action_type: 'MOUSE_UP', button },
        ];
      }
      case 'type':
        return gesture.text
          .split(/(\r?\n)/)
          .filter(Boolean)
          .map((text) =>
            text.endsWith('\n') ? { action_type: 'PRESS', key: 'enter' } : { action_type: 'TYPING', text },
          );
      case 'key':
        return [{ action_type: gesture.down ? 'KEY_DOWN' : 'KEY_UP', key: sandboxKeyOf(gesture.key) }];
      case 'hotkey': {
        const keys = gesture.keys.map(sandboxKeyOf);
        return [keys.length === 1 ? { action_type: 'PRESS', key: keys[0] } : { action_type: 'HOTKEY', keys }];
      }
    }
  }
}
