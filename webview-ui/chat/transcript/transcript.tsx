import { useEffect, useState, type ReactNode } from 'react';
import { Virtuoso, type Components } from 'react-virtuoso';
import type { ChatView } from '../../../src/vscode/chat/chat-view';
import { useChat } from '../chat-context';
import { withEarlier, type History, type Row } from '../../shared/history';
import { Icon, IconButton } from '../../shared/icon';
import { page, setPage } from '../state';
import { EntryRow } from './entry';
import { Follower } from './follow';

/** Virtuoso keeps its place when rows are put in front only if their indices count down from somewhere. */
const FIRST_INDEX = 100_000_000;

interface Ends {
  hasEarlier: boolean;
  /** What the agent is doing, where no row shows it. */
  progress: string | undefined;
}

const components: Components<Row, Ends> = {
  Header: ({ context }) => (
    <div className="list-start">{context.hasEarlier && <Icon name="loading" label="Loading earlier messages" />}</div>
  ),
  Footer: ({ context }) => (
    <div className="column list-end">
      {context.progress && (
        <>
          <Icon name="loading" /> {context.progress}…
        </>
      )}
    </div>
  ),
};

function progressOf(view: ChatView, last: Row | undefined): string | undefined {
  if (view.health === 'starting') return `Starting ${view.backendLabel ?? 'the agent'}`;
  if (view.health === 'queued') return 'Waiting for another agent to finish its turn';
  if (view.health !== 'running' || last?.entry.kind === 'thought') return undefined;
  const toolRuns = last?.entry.kind === 'tool' && ['pending', 'in_progress'].includes(last.entry.status);
  return toolRuns ? undefined : 'Working';
}

/** While the hold's card is right below it, its notice would only say the same thing twice. */
function withoutHoldNotice(rows: Row[], { hold, killed }: ChatView): Row[] {
  const last = rows.at(-1)?.entry;
  return !killed && last?.kind === 'notice' && last.text === hold?.message ? rows.slice(0, -1) : rows;
}

export function Transcript({ history, view }: { history: History; view: ChatView }): ReactNode {
  const chat = useChat();
  const { earlier, prepended } = history;
  const rows = withoutHoldNotice(history.rows, view);
  const [following, setFollowing] = useState(true);
  const [follower] = useState(() => new Follower(setFollowing));
  const [opensAt] = useState(Math.max(0, rows.length - 1));
  const last = rows.at(-1);

  const loadEarlier = async () => {
    if (earlier === undefined) return;
    const answer = await chat.ask('readEarlier', { before: earlier });
    const shown = page.get();
    if (!answer || !shown.history || shown.address !== chat.address) return;
    setPage({ history: withEarlier(shown.history, earlier, answer.result) });
  };

  useEffect(() => chat.sent.subscribe(follower.jumpToEnd), [chat, follower]);

  return (
    <>
      <Virtuoso
        className="transcript"
        role="region"
        aria-label="Transcript"
        data={rows}
        context={{ hasEarlier: earlier !== undefined, progress: progressOf(view, last) }}
        components={components}
        firstItemIndex={FIRST_INDEX - prepended}
        initialTopMostItemIndex={{ index: opensAt, align: 'end' }}
        defaultItemHeight={48}
        increaseViewportBy={400}
        startReached={() => void loadEarlier()}
        scrollerRef={follower.attach}
        totalListHeightChanged={follower.resized}
        computeItemKey={(_index, row) => row.n}
        itemContent={(_index, row) => <EntryRow row={row} live={view.busy && row === last} />}
      />
      {!following && (
        <IconButton className="jump" icon="arrow-down" label="Scroll to End" onClick={follower.jumpToEnd} />
      )}
    </>
  );
}
