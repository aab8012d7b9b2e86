import { z } from 'zod';
import { codeOptions } from './code';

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

/** The settings `builtin.*`. A backend of the kind `builtin`, and an agent of a team, may set each for itself. */
export const builtinOptions = z.strictObject({
  model: modelDefinition.optional().describe('The model of the built-in agent.'),
  plugins: z.array(z.string()).optional().describe('Its plugins, by name.'),
  code: codeOptions.optional().describe('Options of the code plugin.'),
});
export type BuiltinOptions = z.infer<typeof builtinOptions>;
