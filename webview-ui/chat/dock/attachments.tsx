import { useSyncExternalStore, type ReactNode } from 'react';
import type { Attachment } from '../../../src/chat/mail';
import { Icon } from '../../shared/icon';
import { attachmentLabel } from '../../shared/places';
import { useChat } from '../chat-context';
import { draftOf, samePlace, withAttachment } from '../drafts';
import { Chip } from '../parts/chip';
import { setPage } from '../state';

/** The draft's attachments. The editor's selection is offered beside them, and is sent only once it is chosen. */
export function Attachments({ attached, selection }: { attached: Attachment[]; selection?: Attachment }): ReactNode {
  const chat = useChat();
  const draft = draftOf(chat.address);
  const offered = selection && !attached.some((held) => samePlace(held, selection)) && attachmentLabel(selection);
  const attaching = useSyncExternalStore(chat.attaching.subscribe, chat.attaching.get) !== undefined;
  if (attached.length === 0 && !offered && !attaching) return null;

  const remove = (attachment: Attachment) => {
    draft.update(({ text }) => ({ text, attachments: attached.filter((held) => held !== attachment) }));
    setPage({ focusWanted: true });
  };
  const attachSelection = async () => {
    const answer = await chat.ask('readSelection', {});
    if (answer) draft.update((current) => withAttachment(current, answer.result));
    setPage({ focusWanted: true });
  };
  return (
    <div className="chips" role="group" aria-label="Attachments">
      {attached.map((attachment) => (
        <Chip
          key={`${attachment.startLine} ${attachment.endLine} ${attachment.path}`}
          attachment={attachment}
          onRemove={() => remove(attachment)}
        />
      ))}
      {attaching && (
        <span className="chip dim" role="status">
          <Icon name="loading" /> Attaching…
        </span>
      )}
      {offered && (
        <button
          className="chip offered"
          title="Attach the selection"
          aria-label={`Attach ${offered}`}
          onClick={() => void attachSelection()}
        >
          <Icon name="add" />
          {offered}
        </button>
      )}
    </div>
  );
}
