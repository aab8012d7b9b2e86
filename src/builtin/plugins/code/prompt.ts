import type { CodeSettings } from './settings';

export type ShellName = 'Bash' | 'cmd.exe';

/** What runs a command on this machine. A remote sandbox has Bash. */
export const LOCAL_SHELL: ShellName = process.platform === 'win32' ? 'cmd.exe' : 'Bash';

const SHELLS = {
  Bash: {
    chain: '&& or ;',
    server: 'npm start > server.log 2>&1 &',
    facts:
      'The directory and exported variables carry over from one command to the next; functions, aliases and shell options do not.',
  },
  'cmd.exe': {
    chain: '&&',
    server: 'start /b npm start > server.log 2>&1',
    facts:
      'This is Windows, and despite its name execute_bash runs cmd.exe: quote with ", write a variable as %NAME%, use dir, ' +
      'type and findstr for ls, cat and grep, and run a script of the current folder as .\\name. Every command starts in ' +
      'the working folder with the same variables.',
  },
};

const rulesFor = (shell: ShellName): string => `<CODE_ENVIRONMENT>
You can run commands with execute_bash, run Python with JupyterCI, and view and edit files with str_replace_editor.

- Send one command at a time, and chain steps with ${SHELLS[shell].chain}.
- Exit code -1 means that the command is still running. Send an empty command to read more, or C-c to interrupt it.
- Start a server in the background with a log file, as in: ${SHELLS[shell].server}
- Prefer flags that ask no questions, and avoid full-screen programs.
- View a file before you edit it. Edit with str_replace_editor rather than the shell, and give it absolute paths.
- Keep your files in the working folder, with one folder for each new project.
- After a call, stop and wait for its result. Never write a result yourself.
- When permission is denied, do not try another way of doing the same thing. Say what you need.
</CODE_ENVIRONMENT>`;

export const CODE_ENVIRONMENT = rulesFor('Bash');

/** What the sandbox's own services listen on. */
const SANDBOX_PORTS = [8079, 8080, 8081, 8088, 8091, 8100, 8101, 8102, 8888, 9222];

/** `CODE_ENVIRONMENT`, and what is particular to this agent. */
export function environmentSection(
  settings: CodeSettings,
  workdir: string,
  place: 'local' | 'sandbox',
  shell: ShellName,
): string {
  const { waitSeconds, maxCommandSeconds, reservedPorts = [] } = settings;
  const ports = place === 'sandbox' ? [...SANDBOX_PORTS, ...reservedPorts] : reservedPorts;
  const local = [
    `The user watches your terminal and can type into it. ${SHELLS[shell].facts}`,
    'While a command runs, any other text that you send is typed into it as a line, and C-d ends its input.',
  ];
  const facts = [
    `The working folder is ${workdir}.`,
    ...(place === 'local' ? local : ["These three tools act in a remote sandbox, not on the user's machine."]),
    `A command returns control after ${waitSeconds} seconds, unless you pass a longer timeout.`,
    ...(maxCommandSeconds ? [`A command or cell is ended after ${maxCommandSeconds} seconds.`] : []),
    ...(ports.length > 0 ? [`Do not use these ports: ${ports.join(', ')}.`] : []),
  ];
  return [rulesFor(shell), ...facts].join('\n');
}
