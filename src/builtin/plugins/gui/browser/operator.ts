import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import type { KeyInput, Page } from 'puppeteer-core';
import { z } from 'zod';
import type { GuiOptions } from '../../../../config/gui';
import type { Child } from '../../../../system/child';
import type { Workplace } from '../../../workplace';
import { pathBetween, type Fit, type Gesture, type Operator, type Screenshot, type Size } from '../operator';
import { findBrowser } from './find';
import { Tabs } from './tabs';

const NOTCH = 100;
const WHEEL = { up: [0, -1], down: [0, 1], left: [-1, 0], right: [1, 0] } as const;
/** On macOS the system, not the browser, turns these keys into commands. */
const MAC_COMMANDS: Partial<Record<string, string>> = { a: 'SelectAll', c: 'Copy', v: 'Paste', x: 'Cut', z: 'Undo' };
/** `keyNamed` gives only names that Puppeteer has, and Puppeteer checks them again. */
const keyInput = z.custom<KeyInput>((key) => typeof key === 'string');

/** The user's Chrome, Edge or Chromium, with a profile that is made for it and deleted afterwards. */
export class BrowserOperator implements Operator {
  readonly description = "a web browser on the user's machine, signed in to nothing";
  private readonly size: Size;
  private readonly scaleFactor: number;
  private readonly lifetime = new AbortController();
  private started: Promise<Tabs> | undefined;
  private child: Child | undefined;
  private profile: string | undefined;

  constructor(
    private readonly workplace: Workplace,
    private readonly options: GuiOptions,
  ) {
    this.size = options.screenSize ?? { width: 1280, height: 800 };
    this.scaleFactor = options.scaleFactor ?? 1;
  }

  /** Starts the browser, also after a crash or after the user has closed it. */
  tabs(): Promise<Tabs> {
    const earlier = Promise.allSettled([this.started]);
    return (this.started = earlier.then(([last]) =>
      last.status === 'fulfilled' && last.value?.connected ? last.value : this.start(),
    ));
  }

  async screenshot(fit: Fit): Promise<Screenshot> {
    const page = await (await this.tabs()).page();
    const { size: screen, scaleFactor } = this;
    const whole = { width: Math.round(screen.width * scaleFactor), height: Math.round(screen.height * scaleFactor) };
    if (fit(whole).width === whole.width) {
      const data = await page.screenshot({ type: 'jpeg', quality: 80, encoding: 'base64' });
      return { mimeType: 'image/jpeg', data, size: whole, screen };
    }
    const { readPng, screenshotOf } = await import('../pictures.lazy');
    return screenshotOf(readPng(await page.screenshot({ optimizeForSpeed: true })), screen, fit);
  }

  async perform(gesture: Gesture, signal: AbortSignal): Promise<void> {
    await performOn(await (await this.tabs()).page(), gesture, signal);
  }

  async dispose(): Promise<void> {
    this.lifetime.abort(new Error('The browser was closed.'));
    await Promise.allSettled([this.started]);
    await this.stop();
  }

  private async start(): Promise<Tabs> {
    const { workplace, options, size, scaleFactor } = this;
    const { signal } = this.lifetime;
    signal.throwIfAborted();
    await this.stop();
    const program = await findBrowser(options.browser, workplace);
    const { launchBrowser } = await import('./devtools.lazy');
    const profile = (this.profile = await fs.mkdtemp(path.join(os.tmpdir(), 'cadre-browser-')));
    const launch = { program, profile, headless: options.headless ?? true, size, scaleFactor };
    const { browser, child } = await launchBrowser(workplace, launch, signal);
    this.child = child;
    return new Tabs(browser);
  }

  private async stop(): Promise<void> {
    await this.child?.end();
    if (this.profile) await fs.rm(this.profile, { recursive: true, force: true, maxRetries: 3 });
    this.child = this.profile = undefined;
  }
}

async function performOn({ mouse, keyboard }: Page, gesture: Gesture, signal: AbortSignal): Promise<void> {
  switch (gesture.kind) {
    case 'move':
      return mouse.move(gesture.to.x, gesture.to.y);
    case 'click':
      for (let clickCount = 1; clickCount <= gesture.count; clickCount++) {
        const press = { button: gesture.button, clickCount };
        await mouse.down(press);
        await mouse.up(press);
      }
      return;
    case 'button':
      return mouse[gesture.down ? 'down' : 'up']({ button: gesture.button });
    case 'scroll': {
      const [x, y] = WHEEL[gesture.direction];
      return mouse.wheel({ deltaX: x * NOTCH * gesture.notches, deltaY: y * NOTCH * gesture.notches });
    }
    case 'drag': {
      const { from, to, button } = gesture;
      await mouse.move(from.x, from.y);
      await mouse.down({ button });
      // HTML's own drag and drop needs a move over the target after the one that enters it.
      for (const { x, y } of [...pathBetween(from, to), to]) await mouse.move(x, y);
      return mouse.up({ button });
    }
    case 'type':
      for (const character of gesture.text.replace(/\r\n?/g, '\n')) {
        signal.throwIfAborted();
        await (character === '\t' ? keyboard.press('Tab') : keyboard.type(character));
      }
      return;
    case 'key':
      return keyboard[gesture.down ? 'down' : 'up'](keyInput.parse(gesture.key));
    case 'hotkey': {
      const keys = gesture.keys.map((key) => keyInput.parse(key));
      const edits = process.platform === 'darwin' && keys.length === 2 && ['Meta', 'Control'].includes(keys[0] ?? '');
      for (const key of keys)
        await keyboard.down(key, {
          // eslint-disable-next-line @typescript-eslint/no-deprecated -- Puppeteer 24 says that it adds them, and does not.
          commands: [edits && MAC_COMMANDS[key]].filter((command) => typeof command === 'string'),
        });
      for (const key of keys.toReversed()) await keyboard.up(key);
    }
  }
}
