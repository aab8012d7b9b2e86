import { createContext, use, type ReactNode } from 'react';
import { relativeTo, type Place } from './places';
import { revealHidden } from './request/hidden';
import { useWorkbench } from './workbench';

/** Not an `<a href>`, which the editor would try to open as a URL; not a `<button>`, which cannot wrap with its line. */
export function Link({
  title,
  onOpen,
  children,
}: {
  title: string;
  onOpen: () => void;
  children: ReactNode;
}): ReactNode {
  return (
    <span
      className="link"
      role="link"
      tabIndex={0}
      title={title}
      onClick={onOpen}
      onKeyDown={({ key }) => {
        if (key === 'Enter') onOpen();
      }}
    >
      {children}
    </span>
  );
}

/** The folder from which paths are given, where that is not the page's own. */
export const PathRoot = createContext<string | undefined>(undefined);

export function FileLink({ path, line, children }: Place & { children?: ReactNode }): ReactNode {
  const workbench = useWorkbench();
  const label = revealHidden(relativeTo(use(PathRoot) ?? workbench.workdir, path)) + (line ? `:${line}` : '');
  return (
    <Link title={`Open ${label}`} onOpen={() => workbench.act('openFile', { path, line })}>
      {children ?? label}
    </Link>
  );
}
