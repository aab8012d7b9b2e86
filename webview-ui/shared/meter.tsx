import type { ReactNode } from 'react';
import type { Tone } from './wording/agents';

const WARNING_SHARE = 0.8;

/** Decoration for figures that are also given in words. A `share` of 1 fills it. */
export function Meter({ parts }: { parts: { share: number; tone: Tone }[] }): ReactNode {
  return (
    <span className="meter" aria-hidden>
      {parts.map(({ share, tone }, index) => (
        <span key={index} className={`tone-${tone}`} style={{ width: `${Math.min(100, 100 * share)}%` }} />
      ))}
    </span>
  );
}

export function BudgetMeter({ used, limit }: { used: number; limit: number }): ReactNode {
  const share = used / limit;
  return <Meter parts={[{ share, tone: share >= 1 ? 'error' : share >= WARNING_SHARE ? 'warning' : 'info' }]} />;
}
