import type { ReactNode } from 'react';
import type { Attachment } from '../../../src/org/mail';
import { attachmentLabel } from '../text/places';
import { Icon, IconButton } from './icon';
import { FileLink } from './links';

export function Chip({ attachment, onRemove }: { attachment: Attachment; onRemove?: () => void }): ReactNode {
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
