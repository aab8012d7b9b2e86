import { z } from 'zod';

export const computerSettings = z.strictObject({
  enabled: z
    .boolean()
    .describe('Let agents see and use your desktop, through the `computer_*` operations or the GUI plugin.'),
  display: z
    .string()
    .optional()
    .describe('The X11 display that agents use, such as `:99` for Xvfb. Default: `DISPLAY`.'),
});
export type ComputerSettings = z.infer<typeof computerSettings>;
export const DEFAULT_COMPUTER: ComputerSettings = { enabled: false };
