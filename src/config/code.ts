import { z } from 'zod';

/** A day. Timers overflow at 25 days. */
export const seconds = z.number().positive().max(86_400);

/** The code plugin's options. */
export const codeOptions = z.strictObject({
  workdir: z.string().optional().describe("Where the tools start, relative to the agent's folder. Default: there."),
  waitSeconds: seconds
    .optional()
    .describe('How long a command is waited for before control returns to the model. It runs on. Default: 30.'),
  maxCommandSeconds: seconds
    .optional()
    .describe(
      'Ends a foreground command or a Python cell after this long, whatever the model asks. Default: no limit.',
    ),
  maxOutputCharacters: z
    .int()
    .min(200)
    .max(1_000_000)
    .optional()
    .describe('The most that the model reads of one result. Default: 30000.'),
  reservedPorts: z.array(z.int().min(1).max(65_535)).optional().describe('Ports that the model is told not to use.'),
  python: z.string().optional().describe('The Python, with ipykernel, that JupyterCI runs on. Default: that on PATH.'),
  legacyEncoding: z
    .string()
    .optional()
    .describe('The encoding of files that are neither UTF-8 nor UTF-16, such as `windows-1252` or `shift_jis`.'),
  sandboxUrl: z
    .string()
    .optional()
    .describe('A remote sandbox that runs the three tools instead of this machine. Default: `AIO_SANDBOX_URL`.'),
  ignoreSandboxCheck: z.boolean().optional().describe('Start without checking that the sandbox answers.'),
});
export type CodeOptions = z.infer<typeof codeOptions>;
