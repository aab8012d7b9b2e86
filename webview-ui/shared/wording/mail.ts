import type { Mail, Sender } from '../../../src/chat/mail';
import { EA_TITLE } from './agents';

export const PURPOSES: Record<Mail['purpose'], { label: string; icon: string }> = {
  task: { label: 'Task', icon: 'tasklist' },
  message: { label: 'Message', icon: 'mail' },
  report: { label: 'Report', icon: 'reply' },
  event: { label: 'Scheduled event', icon: 'calendar' },
};

export function senderTitle({ kind, name }: Exclude<Sender, { kind: 'user' }>): string {
  return kind === 'agent' && name === 'ea' ? EA_TITLE : name;
}
