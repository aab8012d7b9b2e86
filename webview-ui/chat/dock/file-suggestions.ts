import { useEffect, useState } from 'react';
import { baseName, relativeTo } from '../../shared/places';
import { useChat } from '../chat-context';
import type { Suggestion } from './suggestions';

/** Each search starts a process, so one waits for a pause in typing. */
const SEARCH_DELAY_MS = 80;

/** The files that match what follows an `@`. Until the answer comes, those of the last answer that still match. */
export function useMatchingFiles(query: string | undefined): Suggestion[] {
  const chat = useChat();
  const [files, setFiles] = useState<string[]>([]);
  useEffect(() => {
    if (query === undefined) return undefined;
    return chat.askAfter(SEARCH_DELAY_MS, 'findFiles', { query }, (found) => setFiles(found ?? []));
  }, [chat, query]);
  if (query === undefined) return [];
  const normal = (text: string) => text.toLowerCase().replaceAll('\\', '/');
  return files.flatMap((path) => {
    const [relative, label] = [relativeTo(chat.workdir, path), baseName(path)];
    if (!normal(relative).includes(normal(query))) return [];
    return { icon: 'file', label, detail: relative.slice(0, -label.length - 1), insertion: `@${relative} `, path };
  });
}
