import { useEffect } from 'react';
import { useChat } from '../chat-context';
import { setPage } from '../state';
import { attachImages } from './attach-images';

/** Takes images that are dropped anywhere on the page. */
export function useDroppedImages(): void {
  const chat = useChat();
  useEffect(() => {
    const listening = new AbortController();
    const take = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      // The editor would otherwise cover the page with its own drop zone, and open the file.
      event.preventDefault();
      event.stopPropagation();
      if (event.type !== 'drop') return;
      attachImages(chat, [...event.dataTransfer.files]);
      setPage({ focusWanted: true });
    };
    for (const type of ['dragenter', 'dragover', 'drop'] as const)
      document.addEventListener(type, take, { signal: listening.signal });
    return () => listening.abort();
  }, [chat]);
}
