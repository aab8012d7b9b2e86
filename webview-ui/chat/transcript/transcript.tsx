import { useCallback, useEffect, useState, type ReactNode } from 'react';
import { Virtuoso, type Components } from 'react-virtuoso';
import type { Entry } from '../../../src/chat/entry';
import type { TranscriptPage } from '../../../src/store/transcript-record';
import type { ChatView } from '../../../src/vscode/chat/chat-view';
import { withEarlier, type History, type Row } from '../../shared/history';
import { Icon, IconButton } from '../../shared/icon';
import { useChat } from '../chat-context';
import { EXCERPT_PAGE, withLater } from '../excerpt';
import { atEnd, page, setPage, type PageState } from '../state';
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
  if (view.health === 'queued' && !view.blockedBy)
    return view.isRemote ? 'Waiting for a runner' : 'Waiting for another agent to finish its turn';
  if (view.health !== 'running' || last?.entry.kind === 'thought') return undefined;
  const toolRuns = last?.entry.kind === 'tool' && ['pending', 'in_progress'].includes(last.entry.status);
  return toolRuns ? undefined : 'Working';
}

/** While the hold's card is right below it, its notice would only say the same thing twice. */
function withoutHoldNotice(rows: Row[], { hold, killed }: ChatView): Row[] {
  const last = rows.at(-1)?.entry;
  return !killed && last?.kind === 'notice' && last.text === hold?.message ? rows.slice(0, -1) : rows;
}

export function Transcript({
  history,
  view,
  state,
}: {
  history: History;
  view: ChatView;
  state: PageState;
}): ReactNode {
  const chat = useChat();
  const { excerpt, found, opensAt } = state;
  const { earlier, prepended } = history;
  const rows = withoutHoldNotice(history.rows, view);
  const [following, setFollowing] = useState(opensAt === undefined);
  const [follower] = useState(() => new Follower(following, () => !page.get().excerpt, setFollowing));
  const [opening] = useState(() => {
    const index = rows.findIndex(({ n }) => n === opensAt);
    return index < 0
      ? ({ index: Math.max(0, rows.length - 1), align: 'end' } as const)
      : ({ index, align: 'center' } as const);
  });
  const last = excerpt ? undefined : rows.at(-1);
  const lastSnapshot = last && rows.findLast(({ entry }) => entry.kind === 'snapshot');

  /** Its answer is dropped if the list has opened elsewhere meanwhile. */
  const load = async (before: number, add: (now: PageState, read: TranscriptPage<Entry>) => PageState) => {
    const answer = await chat.ask('readEarlier', { before });
    const now = page.get();
    if (answer && now.address === chat.address && now.openings === state.openings) setPage(add(now, answer.result));
  };
  const loadEarlier = (before: number) =>
    load(before, (now, read) =>
      now.excerpt
        ? { ...now, excerpt: { ...now.excerpt, ...withEarlier(now.excerpt, before, read) } }
        : { ...now, history: now.history && withEarlier(now.history, before, read) },
    );
  const loadLater = (later: number) => load(later, (now, read) => withLater(now, later, read));

  const jumpToEnd = useCallback(() => (page.get().excerpt ? page.update(atEnd) : follower.jumpToEnd()), [follower]);
  useEffect(() => chat.sent.subscribe(jumpToEnd), [chat, jumpToEnd]);

  return (
    <>
      <Virtuoso
        className="transcript"
        role="region"
        aria-label="Transcript"
        data={rows}
        context={{
          hasEarlier: earlier !== undefined,
          progress: excerpt ? 'Loading later messages' : progressOf(view, last),
        }}
        components={components}
        firstItemIndex={FIRST_INDEX - prepended}
        initialTopMostItemIndex={opening}
        defaultItemHeight={48}
        increaseViewportBy={400}
        startReached={() => void (earlier !== undefined && loadEarlier(earlier))}
        endReached={() => void (excerpt && loadLater(excerpt.later + EXCERPT_PAGE))}
        scrollerRef={follower.attach}
        totalListHeightChanged={follower.resized}
        computeItemKey={(_index, row) => row.n}
        itemContent={(_index, row) => (
          <EntryRow
            row={row}
            live={view.busy && (row === last || row === lastSnapshot)}
            found={found?.n === row.n ? found : undefined}
          />
        )}
      />
      {!following && <IconButton className="jump" icon="arrow-down" label="Scroll to End" onClick={jumpToEnd} />}
    </>
  );
}
