import { Admission } from '../../../../system/admission';
import { keysymOf } from '../keys';
import { pathBetween, type Fit, type Gesture, type Point, type Screenshot, type Size } from '../operator';
import type { Display } from './display';
import { lockDesktop, type DesktopLock } from './lock';
import { Typist } from './typist';
import { readXwd } from './xwd';

const BUTTON_NUMBERS = { left: 1, middle: 2, right: 3 };
const WHEEL_BUTTONS = { up: 4, down: 5, left: 6, right: 7 };

export async function screenSize(display: Display): Promise<Size> {
  // Not `getdisplaygeometry`, which gives only the first of several monitors.
  const found = await display.run('xdotool', [
    'search',
    '--maxdepth',
    0,
    '--limit',
    1,
    '--name',
    '',
    'getwindowgeometry',
    '--shell',
  ]);
  return { width: variable(found, 'WIDTH'), height: variable(found, 'HEIGHT') };
}

export async function pointerPosition(display: Display): Promise<Point> {
  const found = await display.run('xdotool', ['getmouselocation', '--shell']);
  return { x: variable(found, 'X'), y: variable(found, 'Y') };
}

function variable(lines: Buffer, name: string): number {
  return Number(new RegExp(`^${name}=(\\d+)$`, 'm').exec(lines.toString())?.[1]);
}

/** An X11 desktop, for as long as one holder has its lock. */
export class Desktop {
  private readonly typist: Typist;
  private readonly turns = new Admission();
  private readonly released = new AbortController();
  private releasing: Promise<void> | undefined;

  static async take(display: Display, holder: string): Promise<Desktop> {
    // A display that does not answer is reported now, and is not left locked.
    await screenSize(display);
    return new Desktop(display, await lockDesktop(display.name, holder));
  }

  private constructor(
    readonly display: Display,
    private readonly lock: DesktopLock,
  ) {
    this.typist = new Typist(display);
  }

  screenshot(fit: Fit, signal: AbortSignal): Promise<Screenshot> {
    return this.inTurn(signal, async (stop) => {
      const pixels = readXwd(await this.display.run('xwd', ['-root', '-silent'], { signal: stop }));
      const { screenshotOf } = await import('../pictures.lazy');
      return screenshotOf(pixels, { width: pixels.width, height: pixels.height }, fit);
    });
  }

  /** No other call comes between these. */
  perform(gestures: Gesture[], signal: AbortSignal): Promise<void> {
    return this.inTurn(signal, async (stop) => {
      for (const gesture of gestures) {
        stop.throwIfAborted();
        if (gesture.kind === 'type') await this.typist.type(gesture.text, stop);
        // These are brief, and one that was cut short would leave a key or a button down.
        else await this.display.run('xdotool', commandsFor(gesture));
      }
    });
  }

  release(): Promise<void> {
    this.released.abort(new Error('The desktop was released.'));
    return (this.releasing ??= this.turns.run(() => this.typist.restore()).finally(() => this.lock.release()));
  }

  private inTurn<T>(signal: AbortSignal, work: (stop: AbortSignal) => Promise<T>): Promise<T> {
    const stop = AbortSignal.any([signal, this.released.signal]);
    return this.turns.run(() => work(stop), stop);
  }
}

function commandsFor(gesture: Exclude<Gesture, { kind: 'type' }>): (string | number)[] {
  const move = ({ x, y }: Point): (string | number)[] => ['mousemove', x, y];
  switch (gesture.kind) {
    case 'move':
      return move(gesture.to);
    case 'click':
      return ['click', '--repeat', gesture.count, '--delay', 50, BUTTON_NUMBERS[gesture.button]];
    case 'button':
      return [gesture.down ? 'mousedown' : 'mouseup', BUTTON_NUMBERS[gesture.button]];
    case 'scroll':
      return ['click', '--repeat', gesture.notches, '--delay', 20, WHEEL_BUTTONS[gesture.direction]];
    case 'drag': {
      const { from, to } = gesture;
      const button = BUTTON_NUMBERS[gesture.button];
      const path = pathBetween(from, to).flatMap((point) => [...move(point), 'sleep', 0.02]);
      return [...move(from), 'mousedown', button, ...path, 'mouseup', button];
    }
    case 'key':
      return [gesture.down ? 'keydown' : 'keyup', keysymOf(gesture.key)];
    case 'hotkey':
      return ['key', gesture.keys.map(keysymOf).join('+')];
  }
}
