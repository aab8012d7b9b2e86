import { z } from 'zod';
import { readable, runScript } from '../../changes/script';
import { Refusal } from '../../operations/refusal';
import { oneLine } from '../../system/excerpt';
import { TextTail } from '../../system/text-tail';
import { operation, prose } from './context';

const OUTPUT_LENGTH = 20_000;

export const runOutsideSandbox = operation({
  name: 'run_outside_sandbox',
  description:
    'Run one Bash command in your folder, outside your sandbox. The user has to allow it each time, so use it only for what cannot work inside.',
  for: 'anyone',
  offeredWith: 'sandbox',
  input: z.strictObject({ command: prose, reason: prose.describe('Why it cannot run inside, for the user.') }),
  async run({ command, reason }, { org, scope, signal }) {
    const member = scope.self && org.member(scope.self);
    if (!member?.sandbox?.isConfined) throw new Refusal('Only an agent in a sandbox can ask to run outside it.');
    if (member.isRemote) throw new Refusal('An agent on a runner cannot run a command outside its sandbox.');
    const { workdir: cwd, terminal } = member;
    const needsPerson = 'It would run outside the sandbox, with all your rights, on files that the agent can change.';
    const title = `Run outside the sandbox: ${oneLine(command, 200)}`;
    await member.require({ title, action: { kind: 'command', command, cwd, needsPerson }, detail: reason }, signal);
    const { processes, settings, clock } = org.services;
    const tail = new TextTail(2 * OUTPUT_LENGTH);
    const failure = await runScript(command, {
      ...{
        processes,
        clock,
        cwd,
        signal,
        env: await member.environment(),
        timeoutSeconds: settings.current.landing.timeoutSeconds,
      },
      display: {
        announce: (line) => terminal.announce(line),
        print(text) {
          tail.add(text);
          terminal.print(text);
          member.onSignOfLife();
        },
      },
    });
    return { succeeded: failure === undefined, output: failure ?? readable(tail.text).slice(-OUTPUT_LENGTH) };
  },
});
