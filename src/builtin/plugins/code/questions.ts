import { UNKNOWN_COMMAND, type PermissionQuestion } from '../../../permissions/action';
import { commandTitle } from './tools';

export function commandQuestion(command: string, cwd: string): PermissionQuestion {
  return { title: commandTitle(command), action: { kind: 'command', command, cwd } };
}

/** For text that some program will interpret. It could run anything, so no allow rule and no "always" may cover it. */
export function opaqueQuestion(title: string, text: string, cwd: string): PermissionQuestion {
  return { title, action: { kind: 'command', command: UNKNOWN_COMMAND, cwd }, detail: text };
}
