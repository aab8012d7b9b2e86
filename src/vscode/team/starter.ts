import { dump } from 'js-yaml';

function scalar(text: string): string {
  return dump(text, { lineWidth: -1 }).trimEnd();
}

/** A first team file. `backends` are those that can start now, the preferred one first. */
export function starterTeam(name: string, [first, second = first]: string[]): string {
  if (first === undefined || second === undefined) return commandsOnly(name);
  return `# A Cadre team. With Red Hat's YAML extension, Ctrl+Space lists the keys and values that fit.
name: ${scalar(name)}

# Turns your goal into tasks, which you approve, and writes the final answer.
coordinator:
  backend: ${scalar(first)}

agents:
  - name: coder
    description: Writes and changes code, and runs the tests.
    backend: ${scalar(first)}
  - name: reviewer
    description: Reads changes and reports their faults. Edits nothing.
    backend: ${scalar(second)}

# For the same steps in every run, list them instead of having them planned:
# tasks:
#   - { id: code, assignee: coder, description: Fix the failing tests. }
#   - { id: review, assignee: reviewer, description: Review the fix., dependsOn: [code] }
`;
}

function commandsOnly(name: string): string {
  return `# A Cadre team. With Red Hat's YAML extension, Ctrl+Space lists the keys and values that fit.
name: ${scalar(name)}

# Cadre found no coding agent, so these are plain commands. Once you have one, write "backend: claude" or the like.
agents:
  - name: status
    backend: { kind: process, command: git, args: [status, --short, --branch], input: none }
  - name: history
    backend: { kind: process, command: git, args: [log, --all, --oneline, --max-count=5], input: none }

# A task starts once those in its "dependsOn" have completed, and its prompt holds their output.
tasks:
  - { id: changes, assignee: status, description: List what is not committed. }
  - { id: commits, assignee: history, description: List the latest commits., dependsOn: [changes] }
`;
}
