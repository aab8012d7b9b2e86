import type { ReactNode } from 'react';
import { IconButton } from '../shared/icon';
import { useDashboard } from './dashboard-context';
import { SHORTCUTS } from './shortcuts';

const GROUPS = [...new Set(SHORTCUTS.map(({ group }) => group))];

function Key({ name }: { name: string }): ReactNode {
  return <kbd>{name === 'Escape' ? 'Esc' : name}</kbd>;
}

export function HelpBar(): ReactNode {
  const dashboard = useDashboard();
  return (
    <footer className="help-bar">
      <div className="hints">
        {SHORTCUTS.filter(({ hint }) => hint).map(({ key, hint }) => (
          <span key={key}>
            <Key name={key} /> {hint}
          </span>
        ))}
      </div>
      <button className="quiet" onClick={() => dashboard.set({ helpShown: true })}>
        <Key name="?" /> all keys
      </button>
    </footer>
  );
}

function showModal(dialog: HTMLDialogElement | null): void {
  dialog?.showModal();
}

export function HelpSheet(): ReactNode {
  const dashboard = useDashboard();
  return (
    <dialog
      ref={showModal}
      aria-label="Keys"
      onClose={() => dashboard.set({ helpShown: false })}
      onKeyDown={({ key, currentTarget }) => key === '?' && currentTarget.close()}
    >
      <div className="pane-head">
        <strong>Keys</strong>
        <IconButton icon="close" label="Close" onClick={() => document.querySelector('dialog')?.close()} />
      </div>
      <div className="key-groups">
        {GROUPS.map((name) => (
          <section key={name}>
            <h2>{name}</h2>
            <dl>
              {SHORTCUTS.filter(({ group }) => group === name).map(({ key, label }) => (
                <div key={key}>
                  <dt>
                    <Key name={key} />
                  </dt>
                  <dd>{label}</dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
      </div>
    </dialog>
  );
}
