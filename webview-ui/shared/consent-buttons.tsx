import { useEffect, useLayoutEffect, useRef, useState, type ReactNode } from 'react';
import { ConsentGuard } from './consent-guard';

/**
 * A row of buttons that let something run. It is dimmed, and ignores clicks and keys, until a person has had time to see it
 * where it is. Its parent element must begin with what the buttons agree to. If that has never been in view, a click only
 * scrolls to it.
 */
export function ConsentButtons({ children }: { children: ReactNode }): ReactNode {
  const row = useRef<HTMLDivElement>(null);
  const guard = useRef<ConsentGuard>(undefined);
  const [ready, setReady] = useState(false);
  useLayoutEffect(() => {
    if (!row.current) return undefined;
    const started = new ConsentGuard(row.current, setReady);
    guard.current = started;
    return () => started.dispose();
  }, []);
  // Most moves come with a render, and are then noticed at once.
  useEffect(() => guard.current?.check());
  return (
    <div ref={row} className="buttons" role="group" aria-disabled={!ready}>
      {children}
    </div>
  );
}
