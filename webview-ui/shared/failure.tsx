import type { ReactNode } from 'react';
import { Icon, IconButton } from './icon';
import { Scrollable } from './scrollable';

/** Why what the user asked for did not happen. */
export function Failure({ message, onDismiss }: { message: string; onDismiss: () => void }): ReactNode {
  return (
    <div className="failure" role="alert">
      <Icon name="error" tone="error" />
      <Scrollable className="verbatim">{message}</Scrollable>
      <IconButton icon="close" label="Dismiss" onClick={onDismiss} />
    </div>
  );
}
