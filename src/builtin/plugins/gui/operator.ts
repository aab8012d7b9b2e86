import type { PermissionQuestion } from '../../../permissions/action';
import type { ToolImage } from '../../tool';

export interface Size {
  width: number;
  height: number;
}

export interface Point {
  x: number;
  y: number;
}

export const BUTTONS = ['left', 'middle', 'right'] as const;
export type Button = (typeof BUTTONS)[number];
export const DIRECTIONS = ['up', 'down', 'left', 'right'] as const;
export type Direction = (typeof DIRECTIONS)[number];

/** One use of the mouse or keyboard. Points are in the screen's own units, and keys are named as `keyNamed` gives them. */
export type Gesture =
  | { kind: 'move'; to: Point }
  /** These three act where the pointer is. */
  | { kind: 'click'; button: Button; count: number }
  | { kind: 'button'; button: Button; down: boolean }
  | { kind: 'scroll'; direction: Direction; notches: number }
  | { kind: 'drag'; from: Point; to: Point; button: Button }
  | { kind: 'type'; text: string }
  | { kind: 'key'; key: string; down: boolean }
  | { kind: 'hotkey'; keys: string[] };

export interface Screenshot extends ToolImage {
  /** Of the image. */
  size: Size;
  /** What it shows, in the units of a gesture. They differ on a scaled display, and once the image is shrunk. */
  screen: Size;
}

/** Gives the size that an image of this size is to have. It never grows. */
export type Fit = (size: Size) => Size;

/** A screen that can be seen and acted on. Each starts what it needs at its first use. */
export interface Operator {
  /** For the prompt: what the screen is. */
  readonly description: string;
  /** What must be allowed before any use of it. The browser has none, since each site is asked about. */
  readonly question?: PermissionQuestion;
  screenshot(fit: Fit, signal: AbortSignal): Promise<Screenshot>;
  perform(gesture: Gesture, signal: AbortSignal): Promise<void>;
  /** A prompt is over, so it gives back what others may be waiting for. */
  rest?(): Promise<void>;
  dispose(): Promise<void>;
}

/** Programs do not recognise a drag if the pointer jumps straight to its end. */
export function pathBetween(from: Point, to: Point, steps = 10): Point[] {
  return Array.from({ length: steps }, (_, step) => {
    const share = (step + 1) / steps;
    return { x: Math.round(from.x + (to.x - from.x) * share), y: Math.round(from.y + (to.y - from.y) * share) };
  });
}
