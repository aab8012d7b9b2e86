import type { GuiOptions } from '../../../config/gui';
import type { Fit, Point, Size } from './operator';

/** How one kind of model sees a screenshot and names a place on it. */
export interface Grounding {
  /** The most pixels that it takes. */
  maxArea: number;
  maxSide?: number;
  /** The range of its coordinates on an image of this size. */
  rangeOn(image: Size): Size;
  /** Completes "Coordinates are …". */
  meaning: string;
  /** The parameter that it was trained to put a point in, and a point as it writes one. */
  example: Record<string, string>;
}

const PATCH = 28;
const patches = (count: number): number => count * PATCH * PATCH;
const PIXELS = 'pixels of the screenshot, from its top left corner';

const thousandths = (maxArea: number, example: Grounding['example']): Grounding => ({
  maxArea,
  rangeOn: () => ({ width: 1000, height: 1000 }),
  meaning: 'from 0 to 1000 on each axis, from the top left corner',
  example,
});

const GROUNDINGS: Record<NonNullable<GuiOptions['uiTarsVersion'] | GuiOptions['coordinates']>, Grounding> = {
  // Providers shrink a larger image without saying so, and the model's pixels would then be off.
  pixels: {
    maxArea: 1_050_000,
    maxSide: 1568,
    rangeOn: (image) => image,
    meaning: PIXELS,
    example: { point: '320 200' },
  },
  thousandths: thousandths(patches(5120), { point: '<point>320 200</point>' }),
  'ui-tars-1.0': thousandths(patches(2700), { start_box: '[300, 180, 340, 220]' }),
  'doubao-1.5-ui-tars-15b': thousandths(patches(5120), { start_box: '[300, 180, 340, 220]' }),
  'doubao-1.5-ui-tars-20b': thousandths(patches(5120), { point: '<point>320 200</point>' }),
  'ui-tars-1.5': {
    maxArea: patches(16_384),
    rangeOn: inPatches,
    meaning: PIXELS,
    example: { start_box: '<|box_start|>(320,200)<|box_end|>' },
  },
};

export function groundingOf({ uiTarsVersion, coordinates }: GuiOptions, usesTextDialect: boolean): Grounding {
  return GROUNDINGS[uiTarsVersion ?? coordinates ?? (usesTextDialect ? 'thousandths' : 'pixels')];
}

/** The size that UI-TARS 1.5's server gives an image before the model sees it. */
function inPatches({ width, height }: Size): Size {
  const sized = (scale: number, round: (value: number) => number): Size => ({
    width: Math.max(1, round((width * scale) / PATCH)) * PATCH,
    height: Math.max(1, round((height * scale) / PATCH)) * PATCH,
  });
  // That server is written in Python, which rounds a half to the even number.
  const near = sized(1, (value) => (value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value)));
  const area = near.width * near.height;
  if (area > patches(16_384)) return sized(Math.sqrt(patches(16_384) / (width * height)), Math.floor);
  return area < patches(100) ? sized(Math.sqrt(patches(100) / (width * height)), Math.ceil) : near;
}

/** Shrinks to all of these limits, and keeps the proportions. */
export function fitWithin({
  maxArea = Infinity,
  maxWidth = Infinity,
  maxHeight = Infinity,
}: {
  maxArea?: number;
  maxWidth?: number;
  maxHeight?: number;
}): Fit {
  return ({ width, height }) => {
    const scale = Math.min(1, Math.sqrt(maxArea / (width * height)), maxWidth / width, maxHeight / height);
    const side = (length: number): number => Math.max(1, Math.floor(length * scale + 1e-9));
    return { width: side(width), height: side(height) };
  };
}

/** A point or a box, in any of the forms that models write, as fractions of the screen. A box means its centre. */
export function placeOf(written: string, range: Size): Point {
  const numbers = (written.replace(/<[^<>]*>|[xy]\d\s*[=:]/g, ' ').match(/-?\d+(\.\d+)?/g) ?? []).map(Number);
  const [x1 = 0, y1 = 0, x2 = x1, y2 = y1] = numbers;
  if (numbers.length !== 2 && numbers.length !== 4)
    throw new Error(`"${written}" is not a point. Give two numbers: x, then y.`);
  const place = { x: (x1 + x2) / 2 / range.width, y: (y1 + y2) / 2 / range.height };
  if (Math.min(place.x, place.y) >= 0 && Math.max(place.x, place.y) <= 1) return place;
  throw new Error(`"${written}" is off the screen. x goes from 0 to ${range.width}, and y from 0 to ${range.height}.`);
}

export function pointOn({ width, height }: Size, { x, y }: Point): Point {
  return { x: Math.min(width - 1, Math.round(x * width)), y: Math.min(height - 1, Math.round(y * height)) };
}
