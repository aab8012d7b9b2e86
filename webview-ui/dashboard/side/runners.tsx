import type { ReactNode } from 'react';
import type { RunnersView } from '../../../src/remote/pool';
import { Icon } from '../../shared/icon';
import { Meter } from '../../shared/meter';
import { Section } from './section';

export function Runners({ runners, trouble, version }: RunnersView): ReactNode {
  return (
    <Section title="Runners" empty={trouble ?? 'No runner is connected. Start one with "cadre runner".'}>
      {(trouble ? [] : runners).map((runner) => {
        const { id, name, busy, slots, backends } = runner;
        const isOther = runner.version !== version;
        const use = runner.state === 'finishing' ? 'Finishing' : `${busy} of ${slots} in use`;
        const facts = isOther
          ? `Has Cadre ${runner.version}, and needs ${version}`
          : [use, backends.join(', ')].filter(Boolean).join(' · ');
        return (
          <li key={id}>
            <Icon name="server" tone={isOther ? 'warning' : undefined} />
            <div className="item" title={facts}>
              <div className="ellipsis">{name}</div>
              <div className="line dim small">
                <span className="ellipsis">{facts}</span>
                {!isOther && <Meter parts={[{ share: busy / slots, tone: 'info' }]} />}
              </div>
            </div>
          </li>
        );
      })}
    </Section>
  );
}
