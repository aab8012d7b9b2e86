import type { KeyboardEvent } from 'react';

const DIRECTIONS: Record<string, [number, number] | undefined> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

function centreOf(element: Element): [number, number] {
  const { x, y, width, height } = element.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}

/** Moves the keyboard to the nearest element with `role` in an arrow's direction, or to the first or last. */
export function followArrows(event: KeyboardEvent<HTMLElement>, role: string, key = event.key): void {
  const { target, currentTarget } = event;
  const direction = DIRECTIONS[key];
  if (!(target instanceof Element) || !(direction ?? (key === 'Home' || key === 'End'))) return;
  event.preventDefault();
  const all = [...currentTarget.querySelectorAll<HTMLElement>(`[role="${role}"]`)];
  if (!direction) return all.at(key === 'Home' ? 0 : -1)?.focus();
  const [fromX, fromY] = centreOf(target);
  const ahead = all.flatMap((element) => {
    const [x, y] = centreOf(element);
    const along = (x - fromX) * direction[0] + (y - fromY) * direction[1];
    const across = Math.abs((x - fromX) * direction[1] + (y - fromY) * direction[0]);
    // One in the same row or column beats a nearer one off to the side.
    return along > 0.01 ? { element, distance: along + (across > 1 ? 200 + 2 * across : 0) } : [];
  });
  ahead.sort((a, b) => a.distance - b.distance)[0]?.element.focus();
}
