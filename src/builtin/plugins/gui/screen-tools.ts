import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { oneLine } from '../../../system/excerpt';
import type { Tool } from '../../tool';
import { action } from './action';
import { chordOf, keyNamed } from './keys';
import { BUTTONS, DIRECTIONS, type Button, type Gesture } from './operator';
import type { Stage, Step } from './stage';

const point = z.string().describe('"x y"');
const button = z.enum(BUTTONS).optional();
const key = z.object({ key: z.string() });

async function moveTo(written: string | undefined, { aim }: Step): Promise<Gesture[]> {
  return written === undefined ? [] : [{ kind: 'move', to: await aim(written) }];
}

/** The actions that name a place on the screenshot. */
export function pointerTools(stage: Stage): Tool[] {
  const click = (name: string, verb: string, which: Button, count: number, aliases: string[]): Tool =>
    action(stage, {
      name,
      aliases,
      description: `${verb} at a point.`,
      parameters: z.object({ point, button }),
      title: () => verb,
      run: async (input, step) =>
        step.perform(...(await moveTo(input.point, step)), { kind: 'click', button: input.button ?? which, count }),
    });
  const hold = (name: string, verb: string, down: boolean): Tool =>
    action(stage, {
      name,
      description: `${verb} a mouse button, at a point or where the pointer is.`,
      parameters: z.object({ point: point.optional(), button }),
      title: (input) => `${verb} the ${input.button ?? 'left'} button`,
      run: async (input, step) =>
        step.perform(...(await moveTo(input.point, step)), { kind: 'button', button: input.button ?? 'left', down }),
    });
  return [
    click('click', 'Click', 'left', 1, ['left_click', 'left_single', 'middle_click']),
    click('left_double', 'Double-click', 'left', 2, ['double_click']),
    click('right_single', 'Right-click', 'right', 1, ['right_click']),
    action(stage, {
      name: 'move_to',
      aliases: ['move', 'hover', 'mouse_move'],
      description: 'Move the pointer to a point.',
      parameters: z.object({ point }),
      title: () => 'Move the pointer',
      run: async (input, step) => step.perform(...(await moveTo(input.point, step))),
    }),
    action(stage, {
      name: 'drag',
      aliases: ['select', 'left_click_drag'],
      description: 'Drag from one point to another.',
      parameters: z.object({ start_point: point, end_point: point }),
      title: () => 'Drag',
      run: async (input, { aim, perform }) =>
        perform({ kind: 'drag', from: await aim(input.start_point), to: await aim(input.end_point), button: 'left' }),
    }),
    hold('mouse_down', 'Hold down', true),
    hold('mouse_up', 'Let go of', false),
    ...[true, false].map((down) =>
      action(stage, {
        name: down ? 'press' : 'release',
        description: down
          ? 'Hold one key down until release. To tap a key, use hotkey.'
          : 'Let go of a key that is held.',
        parameters: key,
        title: (input) => `${down ? 'Hold down' : 'Let go of'} ${input.key}`,
        run: (input, { perform }) => perform({ kind: 'key', key: keyNamed(input.key), down }),
      }),
    ),
    action(stage, {
      name: 'type',
      description: 'Type text where the focus is. A line break presses Enter, so end with one to submit.',
      parameters: z.object({ content: z.string() }),
      title: ({ content }) => `Type "${oneLine(content, 80)}"`,
      run: ({ content }, { perform }) => perform({ kind: 'type', text: content }),
    }),
    action(stage, {
      name: 'screenshot',
      aliases: ['open_computer'],
      description: 'Look at the screen.',
      parameters: z.object({}),
      title: () => 'Take a screenshot',
      run: () => Promise.resolve(),
    }),
  ];
}

/** The actions of every mode. */
export function commonTools(stage: Stage): Tool[] {
  return [
    action(stage, {
      name: 'scroll',
      description: 'Turn the mouse wheel, at a point or where the pointer is.',
      parameters: z.object({
        direction: z.enum(DIRECTIONS),
        point: point.optional(),
        amount: z.int().min(1).max(100).optional().describe('Notches. Default: 5.'),
      }),
      title: ({ direction }) => `Scroll ${direction}`,
      run: async ({ direction, amount = 5, ...input }, step) =>
        step.perform(...(await moveTo(input.point, step)), { kind: 'scroll', direction, notches: amount }),
    }),
    action(stage, {
      name: 'hotkey',
      description: 'Tap a key, or several together: "enter", "ctrl a".',
      parameters: key,
      title: (input) => `Press ${input.key}`,
      run: (input, { perform }) => perform({ kind: 'hotkey', keys: chordOf(input.key) }),
    }),
    action(stage, {
      name: 'wait',
      description: 'Wait, then look again.',
      parameters: z.object({ time: z.number().min(0).max(60).optional().describe('Seconds. Default: 5.') }),
      title: () => 'Wait',
      run: ({ time = 5 }, { signal }) => sleep(time * 1000, undefined, { signal }),
    }),
  ];
}
