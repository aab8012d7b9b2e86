import type { ReactNode } from 'react';
import type { Tone } from '../shared/wording/agents';

/** Decoration for a figure that is also given in words. */
export function Meter({ share, tone }: { share: number; tone: Tone }): ReactNode {
  return (
    <span className="meter" aria-hidden>
      <span className={`tone-${tone}`} style={{ width: `${Math.min(100, 100 * share)}%` }} />
    </span>
  );
}
