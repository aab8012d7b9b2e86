import type { ReactNode } from 'react';
import type { Attachment } from '../../../src/org/mail';
import { attachmentLabel } from '../../shared/places';
import { Icon, IconButton } from '../../shared/icon';
import { FileLink } from '../../shared/links';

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
