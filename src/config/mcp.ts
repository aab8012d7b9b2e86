import { z } from 'zod';

export const mcpSettings = z.strictObject({});
export const DEFAULT_MCP: z.infer<typeof mcpSettings> = {};
