import { z } from 'zod';
import { fitWithin } from '../../builtin/plugins/gui/coordinates';
import { pointerPosition, screenSize } from '../../builtin/plugins/gui/desktop/desktop';
import { notInstalled } from '../../builtin/plugins/gui/desktop/display';
import { holderOf, requireFree } from '../../builtin/plugins/gui/desktop/lock';
import { DESKTOP_QUESTION } from '../../builtin/plugins/gui/desktop/operator';
import { chordOf } from '../../builtin/plugins/gui/keys';
import { BUTTONS, DIRECTIONS, type Gesture } from '../../builtin/plugins/gui/operator';
import { Refusal } from '../../operations/refusal';
import { messageOf } from '../../system/errors';
import { findProgram } from '../../system/find-program';
import { DesktopHold } from '../desktop-hold';
import { numeric, operation } from './context';

const nothing = z.strictObject({});
const pixel = numeric(z.int().min(0));
const limit = numeric(z.int().min(16)).optional();

/** A failure on the desktop is a refusal for the caller to deal with, and not an error in Cadre. */
async function refusing<T>(work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    throw new Refusal(messageOf(cause), { cause });
  }
}

const status = operation({
  name: 'computer_status',
  description: "Whether the user's desktop can be used, its size, and who holds it.",
  for: 'anyone',
  offeredWith: 'computer',
  readOnly: true,
  input: nothing,
  async run(_input, { org }) {
    const { services } = org;
    const where = { cwd: services.folder, env: await services.environment() };
    const has = async (program: string): Promise<boolean> => (await findProgram(program, where)) !== undefined;
    const { enabled } = services.settings.current.computer;
    const known = { enabled, xdotool: await has('xdotool'), screenshot: await has('xwd') };
    try {
      const display = await DesktopHold.of(org).display();
      const usable = {
        display: display.name,
        screen_size: await screenSize(display),
        held_by: (await holderOf(display.name)) ?? null,
      };
      const reason = known.screenshot ? {} : { reason: notInstalled('xwd') };
      return { available: true, ...known, screenshot_ready: known.screenshot, ...usable, ...reason };
    } catch (error) {
      const unknown = { display: null, screen_size: null, held_by: null };
      return { available: false, ...known, screenshot_ready: false, ...unknown, reason: messageOf(error) };
    }
  },
});

const size = operation({
  name: 'computer_screen_size',
  description: "The desktop's size in pixels.",
  for: 'anyone',
  offeredWith: 'computer',
  readOnly: true,
  input: nothing,
  run: (_input, { org }) => refusing(async () => screenSize(await DesktopHold.of(org).display())),
});

const position = operation({
  name: 'computer_mouse_position',
  description: 'Where the pointer is on the desktop.',
  for: 'anyone',
  offeredWith: 'computer',
  readOnly: true,
  input: nothing,
  run: (_input, { org }) => refusing(async () => pointerPosition(await DesktopHold.of(org).display())),
});

const acquire = operation({
  name: 'computer_lock_acquire',
  description:
    "Take the user's desktop, which screenshots, mouse and keyboard need. One caller on the machine has it at a time.",
  for: 'anyone',
  offeredWith: 'computer',
  needsHost: true,
  input: nothing,
  async run(_input, { org, scope, caller, signal }) {
    const hold = DesktopHold.of(org);
    const display = await hold.display();
    if (hold.isHeldBy(caller)) return { status: 'already_held' };
    // This comes first, so that the user is not asked about something that cannot be done.
    await refusing(() => requireFree(display.name));
    if (scope.self) await org.member(scope.self).require(DESKTOP_QUESTION, signal);
    await refusing(() => hold.acquire(caller, org.member(scope.self ?? scope.seat)));
    // A client that gave up meanwhile would never release it.
    if (signal.aborted) await hold.release();
    signal.throwIfAborted();
    return { status: 'acquired' };
  },
});

const release = operation({
  name: 'computer_lock_release',
  description: 'Give the desktop back. Do so as soon as you are done.',
  for: 'anyone',
  offeredWith: 'computer',
  input: nothing,
  async run(_input, { org, caller }) {
    const hold = DesktopHold.of(org);
    const released = (caller.kind === 'person' || hold.isHeldBy(caller)) && (await hold.release());
    return { status: released ? 'released' : 'not_held' };
  },
});

const screenshot = operation({
  name: 'computer_screenshot',
  description:
    "An image of the desktop. The mouse takes the screen's pixels, so scale a point up if the image is smaller.",
  for: 'anyone',
  offeredWith: 'computer',
  readOnly: true,
  input: z.strictObject({ max_width: limit, max_height: limit }),
  async run({ max_width: maxWidth, max_height: maxHeight }, { org, caller, signal }) {
    const desktop = await DesktopHold.of(org).desktopOf(caller);
    const shot = await refusing(() => desktop.screenshot(fitWithin({ maxWidth, maxHeight }), signal));
    return {
      image_base64: shot.data,
      format: 'png',
      ...shot.screen,
      image_width: shot.size.width,
      image_height: shot.size.height,
    };
  },
});

const mouseInput = z.strictObject({
  action: z.enum(['move', 'click', 'double_click', 'drag', 'scroll']),
  x: pixel,
  y: pixel,
  button: numeric(z.int().min(1).max(3)).optional().describe('1 left (the default), 2 middle, 3 right.'),
  to_x: pixel.optional().describe('For drag.'),
  to_y: pixel.optional().describe('For drag.'),
  scroll_direction: z.enum(DIRECTIONS).optional().describe('Default: down.'),
  scroll_amount: numeric(z.int().min(1).max(100)).optional().describe('Notches. Default: 3.'),
});

function gesturesOf(input: z.output<typeof mouseInput>): Gesture[] {
  const { action, x, y, to_x, to_y, scroll_direction: direction = 'down', scroll_amount: notches = 3 } = input;
  const button = BUTTONS[(input.button ?? 1) - 1] ?? 'left';
  const move: Gesture = { kind: 'move', to: { x, y } };
  if (action === 'move') return [move];
  if (action === 'scroll') return [move, { kind: 'scroll', direction, notches }];
  if (action !== 'drag') return [move, { kind: 'click', button, count: action === 'click' ? 1 : 2 }];
  if (to_x === undefined || to_y === undefined) throw new Refusal('A drag needs "to_x" and "to_y".');
  return [{ kind: 'drag', from: { x, y }, to: { x: to_x, y: to_y }, button }];
}

const mouse = operation({
  name: 'computer_mouse',
  description: "Use the mouse at a point, in the screen's pixels.",
  for: 'anyone',
  offeredWith: 'computer',
  input: mouseInput,
  async run(input, { org, caller, signal }) {
    const desktop = await DesktopHold.of(org).desktopOf(caller);
    const { width, height } = await refusing(() => screenSize(desktop.display));
    if (Math.max(input.x, input.to_x ?? 0) >= width || Math.max(input.y, input.to_y ?? 0) >= height) {
      throw new Refusal(`That point is off the screen, which is ${width} by ${height} pixels.`);
    }
    await refusing(() => desktop.perform(gesturesOf(input), signal));
    return { status: 'ok' };
  },
});

const keyboard = operation({
  name: 'computer_keyboard',
  description: 'Type text into the window that has the focus, or press a key or chord such as "ctrl+s".',
  for: 'anyone',
  offeredWith: 'computer',
  input: z.strictObject({ action: z.enum(['type', 'key']), text: z.string().min(1).max(20_000) }),
  async run({ action, text }, { org, caller, signal }) {
    const desktop = await DesktopHold.of(org).desktopOf(caller);
    await refusing(() =>
      desktop.perform([action === 'type' ? { kind: 'type', text } : { kind: 'hotkey', keys: chordOf(text) }], signal),
    );
    return { status: 'ok' };
  },
});

export const computerOperations = [status, size, position, acquire, release, screenshot, mouse, keyboard] as const;
