import { z } from 'zod';

/** The code plugin's options. */
export const codeOptions = z.strictObject({
  sandboxUrl: z.string().optional().describe('A remote sandbox that runs the three tools instead of this machine.'),
});
export type CodeOptions = z.infer<typeof codeOptions>;
