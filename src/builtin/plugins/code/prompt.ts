import type { CodeSettings } from './settings';

export const CODE_ENVIRONMENT = `<CODE_ENVIRONMENT>
You can run commands with execute_bash, run Python with JupyterCI, and view and edit files with str_replace_editor.

- Send one command at a time, and chain steps with && or ;.
- Exit code -1 means that the command is still running. Send an empty command to read more, or C-c to interrupt it.
- Start a server in the background with a log file, as in: npm start > server.log 2>&1 &
- Prefer flags that ask no questions, and avoid full-screen programs.
- View a file before you edit it. Edit with str_replace_editor rather than the shell, and give it absolute paths.
- Keep your files in the working folder, with one folder for each new project.
- After a call, stop and wait for its result. Never write a result yourself.
- When permission is denied, do not try another way of doing the same thing. Say what you need.
</CODE_ENVIRONMENT>`;

/** What the sandbox's own services listen on. */
const SANDBOX_PORTS = [8079, 8080, 8081, 8088, 8091, 8100, 8101, 8102, 8888, 9222];

const POSIX_FACTS = [
  'The user watches your terminal and can type into it. The directory and exported variables carry over from one ' +
    'command to the next; functions, aliases and shell options do not.',
];
const WINDOWS_FACTS = [
  'The user watches your terminal and can type into it. Despite its name, execute_bash runs cmd.exe here, and every ' +
    'command starts in the working folder with the same variables.',
];

/** `CODE_ENVIRONMENT`, and what is particular to this agent. */
export function environmentSection(settings: CodeSettings, workdir: string, place: 'local' | 'sandbox'): string {
  const { waitSeconds, maxCommandSeconds, reservedPorts = [] } = settings;
  const ports = place === 'sandbox' ? [...SANDBOX_PORTS, ...reservedPorts] : reservedPorts;
  const local = [
    ...(process.platform === 'win32' ? WINDOWS_FACTS : POSIX_FACTS),
    'While a command runs, any other text that you send is typed into it as a line, and C-d ends its input.',
  ];
  const facts = [
    `The working folder is ${workdir}.`,
    ...(place === 'local' ? local : ["These three tools act in a remote sandbox, not on the user's machine."]),
    `A command returns control after ${waitSeconds} seconds, unless you pass a longer timeout.`,
    ...(maxCommandSeconds ? [`A command or cell is ended after ${maxCommandSeconds} seconds.`] : []),
    ...(ports.length > 0 ? [`Do not use these ports: ${ports.join(', ')}.`] : []),
  ];
  return [CODE_ENVIRONMENT, ...facts].join('\n');
}
