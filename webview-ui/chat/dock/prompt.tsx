import { useEffect, useRef, useState, useSyncExternalStore, type KeyboardEvent, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import type { Attachment } from '../../../src/chat/mail';
import type { ChatView } from '../../../src/vscode/chat/chat-view';
import { isEa } from '../../shared/wording/agents';
import { useChat } from '../chat-context';
import { draftOf, joined, NO_DRAFT, withAttachment, wordsOf } from '../drafts';
import { setPage } from '../state';
import { attachImages, pastedFiles } from './attach-images';
import { Attachments } from './attachments';
import { useMatchingCommands } from './command-suggestions';
import { useDroppedImages } from './drops';
import { useMatchingFiles } from './file-suggestions';
import { Suggestions, SUGGESTIONS_ID, type Suggestion } from './suggestions';
import { canInterrupt, canSteer, Toolbar, type Haste } from './toolbar';
import { commandAt, mentionAt } from './words';

/** Safari ends a composition before it sends the Enter that confirms it, and marks that key only by this code. */
const IME_KEY_CODE = 229;

function placeholderFor(view: ChatView): string {
  if (view.busy) return 'Queue a message for the next turn';
  if (!isEa(view)) return `Message ${view.title}`;
  return view.used ? 'Message your executive assistant' : 'Describe a goal. Type @ for a file, or / for a command';
}

interface Props {
  view: ChatView;
  selection: Attachment | undefined;
  focusWanted: boolean;
}

export function Prompt({ view, selection, focusWanted }: Props): ReactNode {
  const chat = useChat();
  const store = draftOf(chat.address);
  const draft = useSyncExternalStore(store.subscribe, store.get);
  const { text } = draft;
  const box = useRef<HTMLTextAreaElement>(null);
  /** Where the user last typed. Absent once the suggestions are dismissed. */
  const [caret, setCaret] = useState<number>();
  const [cursor, setCursor] = useState(0);
  const command = caret === undefined || view.inTerminal ? undefined : commandAt(text, caret);
  const mention = caret === undefined ? undefined : mentionAt(text, caret);
  const files = useMatchingFiles(mention?.query);
  const commands = useMatchingCommands(command?.query);
  const suggestions = command ? commands.suggestions : files;
  const active = Math.min(cursor, suggestions.length - 1);
  const suggested = suggestions[active];
  useDroppedImages();

  useEffect(() => {
    box.current?.setSelectionRange(box.current.value.length, box.current.value.length);
  }, []);

  useEffect(() => {
    if (!focusWanted) return;
    box.current?.focus();
    setPage({ focusWanted: false });
  }, [focusWanted]);

  const send = async (haste?: Haste) => {
    const attaching = chat.attaching.get();
    if (attaching && !(await attaching)) return;
    const unsent = store.get();
    if (wordsOf(unsent) === '') return;
    // Cleared at once, so that the next message can be typed while this one is being stored.
    store.update(() => NO_DRAFT);
    chat.sent.update((count) => count + 1);
    setPage({ failure: undefined });
    const sent = await chat.ask('send', { ...unsent, text: wordsOf(unsent) });
    if (!sent) store.update((since) => joined(unsent, since));
    else if (haste) chat.act(haste, sent.result);
  };

  const replace = (start: number, end: number, insertion: string) => {
    flushSync(() => store.update((now) => ({ ...now, text: text.slice(0, start) + insertion + text.slice(end) })));
    box.current?.focus();
    box.current?.setSelectionRange(start + insertion.length, start + insertion.length);
    setCaret(start + insertion.length);
  };

  const startMention = () => {
    const at = box.current?.selectionEnd ?? text.length;
    replace(at, at, /\S/.test(text.charAt(at - 1)) ? ' @' : '@');
  };

  const pick = ({ path, insertion }: Suggestion) => {
    const word = command ?? mention;
    if (!word) return;
    if (path !== undefined) store.update((now) => withAttachment(now, { path }));
    replace(word.start, word.start + 1 + word.query.length, insertion);
  };

  const onKeyDown = (event: KeyboardEvent) => {
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- see IME_KEY_CODE
    if (event.nativeEvent.isComposing || event.keyCode === IME_KEY_CODE || event.shiftKey) return;
    const submit = () => {
      // The keyboard comes here after a request is answered, perhaps with Enter still down.
      if (event.repeat) return;
      const interrupts = (event.ctrlKey || event.metaKey) && canInterrupt(view);
      void send(interrupts ? 'deliverNow' : event.altKey && canSteer(view) ? 'steer' : undefined);
    };
    const keys: Partial<Record<string, () => void>> = suggested
      ? {
          ArrowDown: () => setCursor((active + 1) % suggestions.length),
          ArrowUp: () => setCursor((active + suggestions.length - 1) % suggestions.length),
          // A command that is typed in full needs no completing.
          Enter: command && suggested.label === text ? submit : () => pick(suggested),
          Tab: () => pick(suggested),
          Escape: () => setCaret(undefined),
        }
      : { Enter: submit };
    const action = keys[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  };

  return (
    <div className="prompt">
      {suggested && <Suggestions name={command ? 'Commands' : 'Files'} {...{ suggestions, active }} onPick={pick} />}
      {commands.remark && (
        <div className="suggestions suggestions-remark" role="status">
          {commands.remark}
        </div>
      )}
      <Attachments attached={draft.attachments} selection={selection} />
      <textarea
        ref={box}
        aria-label={`Message ${view.title}`}
        aria-autocomplete="list"
        aria-controls={suggested && SUGGESTIONS_ID}
        aria-activedescendant={suggested && `${SUGGESTIONS_ID}-${active}`}
        placeholder={placeholderFor(view)}
        rows={2}
        value={text}
        onChange={({ target }) => {
          store.update((now) => ({ ...now, text: target.value }));
          setCaret(target.selectionStart);
          setCursor(0);
        }}
        onSelect={({ currentTarget: { selectionStart } }) =>
          setCaret((typedAt) => (typedAt === selectionStart ? typedAt : undefined))
        }
        onBlur={() => setCaret(undefined)}
        onKeyDown={onKeyDown}
        onPaste={(event) => {
          const pasted = pastedFiles(event.clipboardData);
          if (pasted.length === 0) return;
          event.preventDefault();
          attachImages(chat, pasted);
        }}
      />
      <Toolbar
        view={view}
        canSend={wordsOf(draft) !== ''}
        onMention={startMention}
        onSend={(haste) => void send(haste)}
      />
    </div>
  );
}
