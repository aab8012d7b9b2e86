import { memo, useEffect, useState, type ReactNode } from 'react';
import type { Entry } from '../../src/chat/entry';
import type { History } from '../shared/history';
import { Icon } from '../shared/icon';
import { Notice } from '../shared/notice';
import { plainOutput, tailOf } from '../shared/output';
import { PURPOSES, senderTitle } from '../shared/wording/mail';
import { toolSummary } from '../shared/wording/tools';
import { useDashboard } from './dashboard-context';

const MESSAGE_LINES = 80;
const TOOL_LINES = 6;

function endOf(text: string, lines: number): string {
  return plainOutput(tailOf(text, lines) ?? text);
}

/** A terminal agent's screen, read again at each tick. */
export function Screen({ agent, now }: { agent: number; now: number }): ReactNode {
  const dashboard = useDashboard();
  const [screen, setScreen] = useState('');
  useEffect(() => {
    void dashboard.ask('readScreen', { agent }).then((answer) => answer && setScreen(answer.result));
  }, [dashboard, agent, now]);
  return <pre>{screen}</pre>;
}

/** The end of an agent's chat, as plain text. */
export function Transcript({ history: { rows } }: { history: History }): ReactNode {
  return (
    <div className="entries">
      {rows.length === 0 && <span className="dim">No output yet.</span>}
      {rows.map(({ n, entry }) => (
        <Line key={n} entry={entry} />
      ))}
    </div>
  );
}

function Remark({ icon, children }: { icon: string; children: ReactNode }): ReactNode {
  return (
    <div className="line dim">
      <Icon name={icon} />
      <span className="ellipsis">{children}</span>
    </div>
  );
}

const Line = memo(function Line({ entry }: { entry: Entry }): ReactNode {
  const { workdir } = useDashboard();
  switch (entry.kind) {
    case 'message':
      return <div className="verbatim">{endOf(entry.text, MESSAGE_LINES)}</div>;
    case 'thought':
      return <Remark icon="lightbulb">{entry.text.slice(0, 300)}</Remark>;
    case 'mail': {
      const { from, purpose, text } = entry;
      const { icon, label } = PURPOSES[purpose];
      return (
        <Remark icon={icon}>
          {label} from {from.kind === 'user' ? 'you' : senderTitle(from)}: {text.slice(0, 300)}
        </Remark>
      );
    }
    case 'tool': {
      const { icon, title, detail } = toolSummary(entry, workdir);
      const printed = entry.toolKind === 'execute' || entry.status === 'failed' ? endOf(entry.text, TOOL_LINES) : '';
      return (
        <>
          <Remark icon={entry.status === 'failed' ? 'error' : icon}>
            {[title, detail].filter(Boolean).join(': ')}
          </Remark>
          {printed && <pre className="verbatim printed">{printed}</pre>}
        </>
      );
    }
    case 'plan':
      return (
        <Remark icon="checklist">
          Plan: {entry.steps.filter(({ status }) => status === 'completed').length} of {entry.steps.length} done
        </Remark>
      );
    case 'decision':
      return (
        <Remark icon={entry.allowed ? 'shield' : 'circle-slash'}>
          {(entry.isQuestion ? ['Declined', 'Answered'] : ['Denied', 'Allowed'])[Number(entry.allowed)]}: {entry.title}
        </Remark>
      );
    case 'snapshot':
      return undefined;
    case 'notice':
      return <Notice notice={entry} />;
  }
});
