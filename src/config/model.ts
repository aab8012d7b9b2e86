import { z } from 'zod';

export const modelDefinition = z.union([
  z.string().describe('`provider/id`, such as `anthropic/claude-sonnet-4-6`.'),
  z.strictObject({
    provider: z.string(),
    id: z.string(),
    baseURL: z.string().optional(),
    apiKeyEnv: z.string().optional(),
  }),
]);
export type ModelDefinition = z.infer<typeof modelDefinition>;

const dollars = z.number().min(0);
export const price = z.strictObject({
  input: dollars,
  output: dollars,
  cacheRead: dollars.optional(),
  cacheWrite: dollars.optional(),
});
export type Price = z.infer<typeof price>;
