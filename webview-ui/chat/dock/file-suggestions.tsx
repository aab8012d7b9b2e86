import { useEffect, useState, type ReactNode } from 'react';
import { useChat } from '../chat-context';
import { Icon } from '../../shared/icon';
import { baseName, relativeTo } from '../../shared/places';

/** Each search starts a process, so one waits for a pause in typing. */
const SEARCH_DELAY_MS = 80;

export const SUGGESTIONS_ID = 'file-suggestions';

/** The files that match what follows an `@`. Until the answer comes, those of the last answer that still match. */
export function useMatchingFiles(query: string | undefined): string[] {
  const chat = useChat();
  const [files, setFiles] = useState<string[]>([]);
  useEffect(() => {
    if (query === undefined) return undefined;
    let wanted = true;
    const timer = window.setTimeout(() => {
      void chat.ask('findFiles', { query }).then((answer) => {
        if (wanted) setFiles(answer?.result ?? []);
      });
    }, SEARCH_DELAY_MS);
    return () => {
      wanted = false;
      window.clearTimeout(timer);
    };
  }, [chat, query]);
  if (query === undefined) return [];
  const normal = (text: string) => text.toLowerCase().replaceAll('\\', '/');
  return files.filter((file) => normal(relativeTo(chat.workdir, file)).includes(normal(query)));
}

interface Props {
  files: string[];
  active: number;
  onPick: (file: string) => void;
}

function scrollIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}

export function FileSuggestions({ files, active, onPick }: Props): ReactNode {
  const { workdir } = useChat();
  return (
    // A press must not take the focus from the prompt box.
    <ul
      id={SUGGESTIONS_ID}
      className="suggestions"
      role="listbox"
      aria-label="Files"
      onMouseDown={(event) => event.preventDefault()}
    >
      {files.map((file, index) => (
        <li
          key={file}
          id={`${SUGGESTIONS_ID}-${index}`}
          ref={index === active ? scrollIntoView : undefined}
          role="option"
          aria-selected={index === active}
          onClick={() => onPick(file)}
        >
          <Icon name="file" />
          <span>{baseName(file)}</span>
          <span className="ellipsis small">{relativeTo(workdir, file).slice(0, -baseName(file).length - 1)}</span>
        </li>
      ))}
    </ul>
  );
}
