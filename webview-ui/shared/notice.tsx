import type { ReactNode } from 'react';
import type { Entry } from '../../src/chat/entry';
import { Icon } from './icon';

export function Notice({ notice: { severity, text } }: { notice: Entry & { kind: 'notice' } }): ReactNode {
  return (
    <div className="remark">
      <Icon name={severity} tone={severity} label={severity} />
      <span className="verbatim">{text}</span>
    </div>
  );
}
