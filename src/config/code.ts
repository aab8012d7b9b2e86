import { z } from 'zod';

/** A day. Timers overflow at 25 days. */
export const seconds = z.number().positive().max(86_400);

/** The code plugin's options. */
export const codeOptions = z.strictObject({
  workdir: z
    .string()
    .optional()
    .describe(
      "The folder in which the tools start, relative to the agent's folder. It does not widen what the agent may edit.",
    ),
  waitSeconds: seconds
    .optional()
    .describe(
      'How many seconds the model waits for a command, unless its call has a `timeout`. The command then keeps running. Default: 30.',
    ),
  maxCommandSeconds: seconds
    .optional()
    .describe(
      'Cadre ends a foreground command or a Python cell after this many seconds, whatever the model asks. Default: no limit.',
    ),
  maxOutputCharacters: z
    .int()
    .min(200)
    .max(1_000_000)
    .optional()
    .describe('The most characters of one result that the model reads. Default: 30000.'),
  reservedPorts: z
    .array(z.int().min(1).max(65_535))
    .optional()
    .describe('Ports that the model is told not to use. Nothing enforces this.'),
  python: z
    .string()
    .optional()
    .describe(
      'The Python that runs `JupyterCI`, such as `.venv/bin/python`. It needs ipykernel. Default: `python3` or `python` on the PATH.',
    ),
  legacyEncoding: z
    .string()
    .optional()
    .describe('The encoding of files that are neither UTF-8 nor UTF-16, such as `windows-1252` or `shift_jis`.'),
  sandboxUrl: z
    .string()
    .optional()
    .describe('The address of a remote sandbox, in which the code tools then run. Default: `AIO_SANDBOX_URL`.'),
  ignoreSandboxCheck: z.boolean().optional().describe('Start without checking that the sandbox answers.'),
});
export type CodeOptions = z.infer<typeof codeOptions>;
