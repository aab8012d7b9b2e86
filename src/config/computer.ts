import { z } from 'zod';

export const computerSettings = z.strictObject({
  enabled: z.boolean().describe('Let agents see and use your desktop through the `computer_*` operations.'),
});
export const DEFAULT_COMPUTER: z.infer<typeof computerSettings> = { enabled: false };
