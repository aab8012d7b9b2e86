import type { ReactNode } from 'react';

interface SectionProps {
  title: string;
  /** After the title. */
  note?: string;
  action?: ReactNode;
  /** Stands in for an empty list. */
  empty: string;
  children: ReactNode[];
}

/** A titled list in the side pane. */
export function Section({ title, note, action, empty, children }: SectionProps): ReactNode {
  return (
    <section aria-label={title}>
      <div className="pane-head">
        <h2>{title}</h2>
        <span className="ellipsis dim small">{note}</span>
        <span className="line trailing">{action}</span>
      </div>
      {children.length > 0 ? <ul>{children}</ul> : <p className="dim small">{empty}</p>}
    </section>
  );
}
