import type { ReactNode } from 'react';
import type { Attachment } from '../../../src/org/mail';
import { useChat } from '../chat-context';
import { draftOf, samePlace, withAttachment } from '../drafts';
import { Chip } from '../parts/chip';
import { Icon } from '../../shared/icon';
import { setPage } from '../state';
import { attachmentLabel } from '../../shared/places';

/** The draft's attachments. The editor's selection is offered beside them, and is sent only once it is chosen. */
export function Attachments({ attached, selection }: { attached: Attachment[]; selection?: Attachment }): ReactNode {
  const chat = useChat();
  const draft = draftOf(chat.address);
  const offered = selection && !attached.some((held) => samePlace(held, selection)) && attachmentLabel(selection);
  if (attached.length === 0 && !offered) return null;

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
      {attached.map((attachment, index) => (
        <Chip key={index} attachment={attachment} onRemove={() => remove(attachment)} />
      ))}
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
