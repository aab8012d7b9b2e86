import type { TreeMember } from '../../system/child';

/** A shell with neither a script nor `-c`: it waits for input, and whatever it runs is a process of its own. */
const WAITING_SHELL = /^-?(?:\S*\/)?(?:ba|da|z|k|fi)?sh(?: (?:--[a-z-]+|-[ils]+))*$/;
/** Cadre's MCP server, which some agents start late, and the script that leads to it. */
const RELAY = /\b(?:cli\.js|cadre|cadre\.cmd)"? +mcp-server"?$/;

interface Agent {
  /** Its processes before any command could have started. */
  atStart: TreeMember[];
  commandsLeaveGroup?: boolean;
}

/** The processes of an agent's tree that cannot be shown to be the agent itself or one of its lasting helpers. */
export function commandsAmong(members: TreeMember[], { atStart, commandsLeaveGroup }: Agent): TreeMember[] {
  const byPid = new Map(members.map((member) => [member.pid, member]));
  const isHelper = (member: TreeMember): boolean => {
    if (atStart.some(({ pid, started }) => pid === member.pid && started === member.started)) return true;
    const parent = byPid.get(member.parent);
    if (!parent || WAITING_SHELL.test(parent.commandLine) || !isHelper(parent)) return false;
    if (WAITING_SHELL.test(member.commandLine) || RELAY.test(member.commandLine)) return true;
    return commandsLeaveGroup === true && member.group === parent.group;
  };
  return members.filter((member) => !isHelper(member));
}
