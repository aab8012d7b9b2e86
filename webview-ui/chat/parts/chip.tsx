import type { ReactNode } from 'react';
import type { Attachment } from '../../../src/chat/mail';
import { Icon, IconButton } from '../../shared/icon';
import { FileLink } from '../../shared/links';
import { attachmentLabel } from '../../shared/places';
import { isPastedImage } from '../images';
import { PastedImage } from './pasted-image';

export function Chip({ attachment, onRemove }: { attachment: Attachment; onRemove?: () => void }): ReactNode {
  if (isPastedImage(attachment)) return <PastedImage path={attachment.path} onRemove={onRemove} />;
  const label = attachmentLabel(attachment);
  return (
    <span className="chip">
      <Icon name={attachment.startLine === undefined ? 'file' : 'list-selection'} />
      <FileLink path={attachment.path} line={attachment.startLine}>
        {label}
      </FileLink>
      {onRemove && <IconButton icon="close" label={`Remove ${label}`} onClick={onRemove} />}
    </span>
  );
}
