import { useEffect, useState, type ReactNode } from 'react';
import { Icon, IconButton } from '../../shared/icon';
import { useChat } from '../chat-context';

/** It is fetched only once it is in view. Its frame has its height from the start, so the list does not shift. */
export function PastedImage({ path, onRemove }: { path: string; onRemove?: () => void }): ReactNode {
  const chat = useChat();
  const [source, setSource] = useState<string | null>();
  useEffect(() => void chat.imageSource(path).then(setSource), [chat, path]);
  return (
    <span className="pasted">
      <button title="Open the image" onClick={() => chat.act('openFile', { path })}>
        {source ? (
          <img src={source} alt="Pasted image" />
        ) : (
          <Icon name="file-media" label={source === null ? 'This image has been deleted' : 'Loading an image'} />
        )}
      </button>
      {onRemove && <IconButton icon="close" label="Remove Image" onClick={onRemove} />}
    </span>
  );
}
