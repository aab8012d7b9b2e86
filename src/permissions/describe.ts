import { escapeControls } from '../system/controls';
import { UNKNOWN_COMMAND, type PermissionQuestion, type PermissionRequest } from './action';
import { describeField } from './form';

/** Completes "The agent wants to …". It is built from the action that is judged, since a title is the agent's own word. */
export function describeWish(question: PermissionQuestion): string {
  return escapeControls([wishOf(question), question.detail].filter(Boolean).join('\n'));
}

/** The command line that answers it. */
export function commandToAnswer({ id, action }: PermissionRequest): string {
  return `cadre ${action.kind === 'question' ? 'answer' : 'approve'} ${id}`;
}

function wishOf({ action, title }: PermissionQuestion): string {
  switch (action.kind) {
    case 'command':
      return action.command === UNKNOWN_COMMAND ? `run a command that it calls: ${title}` : `run: ${action.command}`;
    case 'edit':
      return `edit ${action.paths.join(', ') || title}`;
    case 'read':
      return `read ${action.paths.join(', ') || title}`;
    case 'workdir':
      return `start a worker in ${action.path}`;
    case 'host':
      return `connect to ${action.name}`;
    case 'budget':
      return `go on with ${title}`;
    case 'question':
      return [
        `ask you: ${title}`,
        ...(action.url === undefined ? [] : [`  ${action.url}`]),
        ...action.fields.map(describeField),
      ].join('\n');
    case 'push':
      return `push ${title}`;
    case 'tool':
      return `use ${title}`;
  }
}
