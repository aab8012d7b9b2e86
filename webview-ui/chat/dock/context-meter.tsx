import type { ReactNode } from 'react';
import { compact } from '../../shared/wording/figures';

const NEARLY_FULL = 80;

export function ContextMeter({ used, size }: { used: number; size: number }): ReactNode {
  if (size <= 0) return null;
  const percent = Math.min(100, Math.round((used / size) * 100));
  const detail = `${compact(used)} of ${compact(size)} tokens of context used`;
  return (
    <span
      className="context-meter dim"
      role="meter"
      aria-label="Context use"
      aria-valuenow={percent}
      aria-valuetext={detail}
      title={detail}
    >
      <svg className={percent >= NEARLY_FULL ? 'tone-warning' : undefined} viewBox="0 0 16 16">
        <circle cx="8" cy="8" r="6" />
        <circle cx="8" cy="8" r="6" pathLength="100" strokeDasharray={`${percent} 100`} />
      </svg>
      {percent}%
    </span>
  );
}
