import { z } from 'zod';

export const slackSettings = z.strictObject({});
export const DEFAULT_SLACK: z.infer<typeof slackSettings> = {};
