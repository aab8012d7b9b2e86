import { useEffect, useRef, useState, useSyncExternalStore, type KeyboardEvent, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import type { Attachment } from '../../../src/org/mail';
import type { ChatView } from '../../../src/vscode/chat/chat-view';
import { useChat } from '../chat-context';
import { draftOf, NO_DRAFT, withAttachment, withUnsent } from '../drafts';
import { Icon, IconButton } from '../../shared/icon';
import { setPage } from '../state';
import { mentionAt, relativeTo } from '../../shared/places';
import { Attachments } from './attachments';
import { ContextMeter } from './context-meter';
import { FileSuggestions, SUGGESTIONS_ID, useMatchingFiles } from './file-suggestions';

/** Safari ends a composition before it sends the Enter that confirms it, and marks that key only by this code. */
const IME_KEY_CODE = 229;

function placeholderFor(view: ChatView): string {
  if (view.busy) return 'Queue a message for the next turn';
  if (view.parent !== undefined) return `Message ${view.title}`;
  return view.used ? 'Message your executive assistant' : 'Describe a goal, or type @ to attach a file';
}

interface Props {
  view: ChatView;
  selection: Attachment | undefined;
  focusWanted: boolean;
}

export function Prompt({ view, selection, focusWanted }: Props): ReactNode {
  const chat = useChat();
  const store = draftOf(chat.address);
  const { text, attachments } = useSyncExternalStore(store.subscribe, store.get);
  const box = useRef<HTMLTextAreaElement>(null);
  /** Where the user last typed. Absent once the suggestions are dismissed. */
  const [caret, setCaret] = useState<number>();
  const [cursor, setCursor] = useState(0);
  const mention = caret === undefined ? undefined : mentionAt(text, caret);
  const files = useMatchingFiles(mention?.query);
  const active = Math.min(cursor, files.length - 1);
  const activeFile = files[active];

  useEffect(() => {
    box.current?.setSelectionRange(box.current.value.length, box.current.value.length);
  }, []);

  useEffect(() => {
    if (!focusWanted) return;
    box.current?.focus();
    setPage({ focusWanted: false });
  }, [focusWanted]);

  const send = async () => {
    const draft = store.get();
    if (draft.text.trim() === '') return;
    // Cleared at once, so that the next message can be typed while this one is being stored.
    store.update(() => NO_DRAFT);
    chat.sent.update((count) => count + 1);
    const sent = await chat.attempt('send', { ...draft, text: draft.text.trim() });
    if (!sent) store.update((since) => withUnsent(since, draft));
  };

  const replace = (start: number, end: number, insertion: string) => {
    flushSync(() => store.update((draft) => ({ ...draft, text: text.slice(0, start) + insertion + text.slice(end) })));
    box.current?.focus();
    box.current?.setSelectionRange(start + insertion.length, start + insertion.length);
    setCaret(start + insertion.length);
  };

  const startMention = () => {
    const at = box.current?.selectionEnd ?? text.length;
    replace(at, at, /\S/.test(text.charAt(at - 1)) ? ' @' : '@');
  };

  const pick = (path: string) => {
    if (!mention) return;
    store.update((draft) => withAttachment(draft, { path }));
    replace(mention.start, mention.start + 1 + mention.query.length, `@${relativeTo(chat.workdir, path)} `);
  };

  const onKeyDown = (event: KeyboardEvent) => {
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- see IME_KEY_CODE
    if (event.nativeEvent.isComposing || event.keyCode === IME_KEY_CODE || event.shiftKey) return;
    const keys: Partial<Record<string, () => void>> = activeFile
      ? {
          ArrowDown: () => setCursor((active + 1) % files.length),
          ArrowUp: () => setCursor((active + files.length - 1) % files.length),
          Enter: () => pick(activeFile),
          Tab: () => pick(activeFile),
          Escape: () => setCaret(undefined),
        }
      : { Enter: () => void send() };
    const action = keys[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  };

  const mode = view.modes.find(({ id }) => id === view.mode);
  return (
    <div className="prompt">
      {activeFile && <FileSuggestions files={files} active={active} onPick={pick} />}
      <Attachments attached={attachments} selection={selection} />
      <textarea
        ref={box}
        aria-label={`Message ${view.title}`}
        aria-autocomplete="list"
        aria-controls={activeFile && SUGGESTIONS_ID}
        aria-activedescendant={activeFile && `${SUGGESTIONS_ID}-${active}`}
        placeholder={placeholderFor(view)}
        rows={2}
        value={text}
        onChange={({ target }) => {
          store.update((draft) => ({ ...draft, text: target.value }));
          setCaret(target.selectionStart);
          setCursor(0);
        }}
        onSelect={({ currentTarget: { selectionStart } }) =>
          setCaret((typedAt) => (typedAt === selectionStart ? typedAt : undefined))
        }
        onBlur={() => setCaret(undefined)}
        onKeyDown={onKeyDown}
      />
      <div className="toolbar">
        <IconButton icon="mention" label="Attach a File" onClick={startMention} />
        {view.modes.length > 1 && (
          <button
            className="quiet"
            title="Set the agent's mode"
            onClick={() => chat.act('command', { name: 'setMode' })}
          >
            <span className="ellipsis">{mode?.name ?? 'Mode'}</span>
            <Icon name="chevron-down" />
          </button>
        )}
        <span className="spacer" />
        {view.context && <ContextMeter {...view.context} />}
        {view.busy && (
          <IconButton className="secondary" icon="stop-circle" label="Stop" onClick={() => chat.act('stop', {})} />
        )}
        <IconButton
          className="primary"
          icon="arrow-up"
          label="Send"
          disabled={text.trim() === ''}
          onClick={() => void send()}
        />
      </div>
    </div>
  );
}
