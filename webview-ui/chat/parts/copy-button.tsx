import { useEffect, useState, type ReactNode } from 'react';
import { useChat } from '../chat-context';
import { IconButton } from './icon';

const CONFIRMATION_MS = 1500;

export function CopyButton({ label, text }: { label: string; text: () => string }): ReactNode {
  const chat = useChat();
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    const timer = copied ? window.setTimeout(() => setCopied(false), CONFIRMATION_MS) : undefined;
    return () => window.clearTimeout(timer);
  }, [copied]);
  return (
    <IconButton
      className="quiet copy"
      icon={copied ? 'check' : 'copy'}
      label={copied ? 'Copied' : label}
      onClick={() => void chat.attempt('copy', { text: text() }).then(setCopied)}
    />
  );
}
