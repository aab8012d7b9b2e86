import { useEffect, useState, type ReactNode } from 'react';
import { IconButton } from './icon';
import { useWorkbench } from './workbench';

const CONFIRMATION_MS = 1500;

export function CopyButton({ label, text }: { label: string; text: () => string }): ReactNode {
  const workbench = useWorkbench();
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
      onClick={() => void workbench.attempt('copy', { text: text() }).then(setCopied)}
    />
  );
}
