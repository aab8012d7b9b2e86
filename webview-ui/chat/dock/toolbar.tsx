import type { ReactNode } from 'react';
import type { ChatView } from '../../../src/vscode/chat/chat-view';
import { Icon, IconButton } from '../../shared/icon';
import { chord, isMac } from '../../shared/platform';
import { isEa, mayOffer } from '../../shared/wording/agents';
import { useChat } from '../chat-context';
import { ContextMeter } from './context-meter';

/** An interruption would end a team's task. */
export function canInterrupt({ busy, signingIn, run }: ChatView): boolean {
  return busy && !signingIn && run === undefined;
}

export function canSteer({ busy, signingIn, canBeSteered }: ChatView): boolean {
  return busy && !signingIn && canBeSteered === true;
}

/** What happens to a message that is sent during a turn, if it is not to wait. */
export type Haste = 'deliverNow' | 'steer';

interface Props {
  view: ChatView;
  canSend: boolean;
  onMention: () => void;
  onSend: (haste?: Haste) => void;
}

export function Toolbar({ view, canSend, onMention, onSend }: Props): ReactNode {
  const chat = useChat();
  const mode = view.modes.find(({ id }) => id === view.mode);
  const unasked = mayOffer(view) && !view.modelIsSetting;
  return (
    <div className="toolbar">
      <IconButton icon="mention" label="Attach a File" onClick={onMention} />
      {(view.modes.length > 1 || unasked) && <Picker what="Mode" value={mode?.name} command="setMode" />}
      {(view.modelName !== undefined || unasked || view.modelIsSetting) && (
        <Picker what="Model" value={view.modelName} command="setModel" />
      )}
      {view.hasOptions && <Picker what="Options" command="setOption" />}
      {isEa(view) && <BestOf backends={view.bestOf ?? []} />}
      <span className="spacer" />
      {view.context && <ContextMeter {...view.context} />}
      {view.busy && (
        <IconButton className="secondary" icon="stop-circle" label="Stop" onClick={() => chat.act('stop', {})} />
      )}
      {canSteer(view) && canSend && (
        <IconButton
          className="secondary"
          icon="git-merge"
          label={`Steer (${isMac ? '⌥Enter' : 'Alt+Enter'})`}
          onClick={() => onSend('steer')}
        />
      )}
      {canInterrupt(view) && canSend && (
        <IconButton
          className="secondary"
          icon="debug-step-into"
          label={`Interrupt and Send (${chord('Enter')})`}
          onClick={() => onSend('deliverNow')}
        />
      )}
      <IconButton className="primary" icon="arrow-up" label="Send" disabled={!canSend} onClick={() => onSend()} />
    </div>
  );
}

function BestOf({ backends }: { backends: string[] }): ReactNode {
  const chat = useChat();
  const choose = (): void => chat.act('command', { name: 'setBestOf' });
  if (backends.length === 0) return <IconButton icon="versions" label="Best of Several…" onClick={choose} />;
  return (
    <button className="quiet" title={`Each task is tried by ${backends.join(', ')}`} onClick={choose}>
      <span className="ellipsis">Best of {backends.length}</span>
      <Icon name="chevron-down" />
    </button>
  );
}

function Picker({
  what,
  value,
  command,
}: {
  what: string;
  value?: string;
  command: 'setMode' | 'setModel' | 'setOption';
}): ReactNode {
  const chat = useChat();
  return (
    <button
      className={`quiet picker-${what.toLowerCase()}`}
      title={`Set the agent's ${what.toLowerCase()}`}
      aria-label={value && `${what}: ${value}`}
      onClick={() => chat.act('command', { name: command })}
    >
      <span className="ellipsis">{value ?? what}</span>
      <Icon name="chevron-down" />
    </button>
  );
}
