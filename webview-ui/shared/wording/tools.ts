import type { ToolEntry } from '../../../src/chat/entry';
import { withRelativePaths } from '../places';

export interface ToolSummary {
  icon: string;
  title: string;
  /** Dimmed, after the title. */
  detail?: string;
}

const KIND_ICONS: Record<ToolEntry['toolKind'], string> = {
  read: 'file',
  edit: 'edit',
  delete: 'trash',
  move: 'arrow-right',
  search: 'search',
  execute: 'terminal',
  think: 'lightbulb',
  fetch: 'globe',
  switch_mode: 'arrow-swap',
  other: 'tools',
};

/** `%` stands for the agent that the call names; `detail` is the argument worth a glance. */
const CADRE_TOOLS = new Map<string, { icon: string; doing: string; done: string; detail?: string }>([
  ['spawn_agent', { icon: 'person-add', doing: 'Spawn %', done: 'Spawned %', detail: 'task' }],
  ['kill_agent', { icon: 'circle-slash', doing: 'End %', done: 'Ended %' }],
  ['send_input', { icon: 'mail', doing: 'Message %', done: 'Messaged %', detail: 'text' }],
  ['list_agents', { icon: 'organization', doing: 'List the agents', done: 'Listed the agents' }],
  ['get_agent', { icon: 'eye', doing: 'Check on %', done: 'Checked on %' }],
  ['get_agent_summary', { icon: 'eye', doing: 'Check on %', done: 'Checked on %' }],
  ['update_agent_status', { icon: 'pulse', doing: 'Set status', done: 'Set status', detail: 'status' }],
  ['add_project', { icon: 'project', doing: 'Add the project %', done: 'Added the project %' }],
  ['complete_project', { icon: 'project', doing: 'Complete a project', done: 'Completed a project' }],
  ['schedule_event', { icon: 'calendar', doing: 'Schedule an event', done: 'Scheduled an event', detail: 'payload' }],
  ['cancel_event', { icon: 'calendar', doing: 'Cancel an event', done: 'Cancelled an event' }],
  ['log_justification', { icon: 'note', doing: 'Log a reason', done: 'Logged a reason', detail: 'justification' }],
  ['write_notes', { icon: 'note', doing: 'Write its notes', done: 'Wrote its notes' }],
  ['computer_lock_acquire', { icon: 'lock', doing: 'Take the desktop', done: 'Took the desktop' }],
  ['computer_lock_release', { icon: 'unlock', doing: 'Give the desktop back', done: 'Gave the desktop back' }],
  ['computer_screenshot', { icon: 'device-camera', doing: 'Take a screenshot', done: 'Took a screenshot' }],
  ['computer_mouse', { icon: 'inspect', doing: 'Use the mouse', done: 'Used the mouse', detail: 'action' }],
  ['computer_keyboard', { icon: 'record-keys', doing: 'Use the keyboard', done: 'Used the keyboard', detail: 'text' }],
  ['list_backends', { icon: 'server', doing: 'List the backends', done: 'Listed the backends' }],
]);

/** Arguments that are still streaming, or were cut for length, are not JSON. */
function argumentsOf(input: string): Map<string, unknown> {
  try {
    const parsed: unknown = JSON.parse(input);
    return new Map(typeof parsed === 'object' && parsed !== null ? Object.entries(parsed) : []);
  } catch (error) {
    if (error instanceof SyntaxError) return new Map();
    throw error;
  }
}

export function toolSummary({ title, toolKind, status, input }: ToolEntry, workdir: string): ToolSummary {
  const own = CADRE_TOOLS.get(/^cadre: (\w+)$/.exec(title)?.[1] ?? '');
  if (!own) return { icon: KIND_ICONS[toolKind], title: withRelativePaths(workdir, title).replace(/^`(.*)`$/s, '$1') };
  const args = argumentsOf(input);
  const [name, detail] = ['name', own.detail ?? ''].map((key) => args.get(key));
  return {
    icon: own.icon,
    title: (status === 'completed' ? own.done : own.doing).replace('%', () =>
      typeof name === 'string' ? name : 'an agent',
    ),
    ...(typeof detail === 'string' && { detail }),
  };
}
