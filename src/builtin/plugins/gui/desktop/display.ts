import os from 'node:os';
import { buffer, text } from 'node:stream/consumers';
import type { ComputerSettings } from '../../../../config/computer';
import { settlesWithin } from '../../../../system/abort';
import { describeExit, type Child, type Environment, type Launch } from '../../../../system/child';
import { codeOf } from '../../../../system/errors';
import { oneLine } from '../../../../system/excerpt';

const TURNED_OFF = 'The desktop is off for agents. The user can turn it on with the setting computer.enabled.';

const PACKAGES = { xdotool: 'xdotool', xwd: 'x11-apps', xmodmap: 'x11-xserver-utils' };
const RUN_MS = 30_000;

export function notInstalled(program: keyof typeof PACKAGES): string {
  return `${program} is not installed. On Debian and Ubuntu it is in the package ${PACKAGES[program]}.`;
}

/** The X11 display that agents may use, or why there is none. */
export function chooseDisplay(
  settings: ComputerSettings | undefined,
  env: Environment,
  platform = process.platform,
): { display: string } | { reason: string } {
  if (!settings?.enabled) return { reason: TURNED_OFF };
  if (platform !== 'linux') return { reason: 'The desktop is unavailable here: only X11 on Linux is supported.' };
  if (settings.display) return { display: settings.display };
  const advice = 'Set computer.display to an X11 display, such as one of Xvfb.';
  // XWayland has a DISPLAY too, but neither shows nor reaches the other windows.
  if (env.WAYLAND_DISPLAY) return { reason: `The desktop is unavailable: it runs on Wayland. ${advice}` };
  return env.DISPLAY
    ? { display: env.DISPLAY }
    : { reason: `The desktop is unavailable: DISPLAY is not set. ${advice}` };
}

/** Runs X11's programs on one display. */
export class Display {
  constructor(
    readonly name: string,
    private readonly place: { env: Environment; spawn(launch: Launch): Promise<Child> },
  ) {}

  async run(
    command: keyof typeof PACKAGES,
    args: (string | number)[],
    { input = '', signal }: { input?: string; signal?: AbortSignal } = {},
  ): Promise<Buffer> {
    signal?.throwIfAborted();
    // xdotool reads its text in the locale's encoding.
    const env = { ...this.place.env, DISPLAY: this.name, LC_ALL: 'C.UTF-8' };
    const child = await this.place
      .spawn({ command, args: args.map(String), cwd: os.tmpdir(), env })
      .catch((cause: unknown) => {
        throw codeOf(cause) === 'ENOENT' ? new Error(notInstalled(command), { cause }) : cause;
      });
    try {
      child.stdin.end(input);
      const outcome = Promise.all([child.exited, buffer(child.stdout), text(child.stderr)]);
      const finished = await settlesWithin(outcome, RUN_MS, signal);
      signal?.throwIfAborted();
      if (!finished)
        throw new Error(`${command} has not finished on the display ${this.name} in ${RUN_MS / 1000} seconds.`);
      const [exit, output, complaint] = await outcome;
      if (exit.code === 0) return output;
      throw new Error(`${command} ${describeExit(exit)} on the display ${this.name}: ${oneLine(complaint, 300)}`);
    } finally {
      await child.end();
    }
  }
}
