import type { ReactNode } from 'react';
import type { Entry } from '../../../src/chat/entry';
import type { Sender } from '../../../src/chat/mail';
import { useFold } from '../../shared/fold';
import { Icon } from '../../shared/icon';
import { Markdown } from '../../shared/markdown';
import { moment } from '../../shared/wording/figures';
import { PURPOSES, senderTitle } from '../../shared/wording/mail';
import { Chip } from '../parts/chip';
import { AgentLink, RunLink } from '../parts/links';

export function MailRow({ id, mail }: { id: string; mail: Entry & { kind: 'mail' } }): ReactNode {
  const { from, purpose, text, attachments, repeated, at } = mail;
  const [open, toggle] = useFold(id);
  const long = text.length > 1500 || text.split('\n').length > 16;
  const body = (
    <>
      <div className={long && !open ? 'clipped' : undefined}>
        {from.kind === 'user' ? <div className="verbatim">{text}</div> : <Markdown text={text} />}
      </div>
      {long && (
        <button className="more" aria-expanded={open} onClick={toggle}>
          {open ? 'Show less' : 'Show more'}
        </button>
      )}
      {attachments.length > 0 && (
        <div className="chips">
          {attachments.map((attachment, index) => (
            <Chip key={index} attachment={attachment} />
          ))}
        </div>
      )}
      {repeated && <div className="dim small">Delivered again, because the turn was cut off</div>}
    </>
  );
  if (from.kind === 'user' && purpose !== 'event') {
    return (
      <div className="from-user" title={moment(at)}>
        <span className="screen-reader-only">You: </span>
        {body}
      </div>
    );
  }
  return (
    <div className="card from-agent">
      <div className="card-head" title={moment(at)}>
        <Icon name={PURPOSES[purpose].icon} />
        <span>
          {PURPOSES[purpose].label} from <SenderName from={from} />
        </span>
      </div>
      {body}
    </div>
  );
}

function SenderName({ from }: { from: Sender }): ReactNode {
  switch (from.kind) {
    case 'user':
      return 'you';
    case 'cadre':
      return <strong>{from.name}</strong>;
    case 'agent':
      return <AgentLink agent={{ key: from.key, title: senderTitle(from) }} />;
    case 'run':
      return <RunLink id={from.id} name={from.name} />;
  }
}
