import { z } from 'zod';

/** What a window gives its background controller, which keeps it in memory only. */
export const windowSettingsSchema = z.strictObject({
  overrides: z.array(z.object({ source: z.string(), value: z.unknown() })).describe("The editor's settings."),
  proxy: z.record(z.string(), z.string()).optional().describe("The editor's proxy settings, as variables."),
  secrets: z
    .record(z.string(), z.string().nullable())
    .describe('Secrets to add to those that the controller has. A null value removes one.'),
});
export type WindowSettings = z.infer<typeof windowSettingsSchema>;
