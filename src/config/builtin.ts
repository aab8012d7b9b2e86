import { z } from 'zod';
import { codeOptions } from './code';
import { guiOptions } from './gui';
import { mcpSettings } from './mcp';
import { modelDefinition, price } from './model';

export { modelDefinition, type ModelDefinition, type Price } from './model';

/** The settings `builtin.*`. A backend of the kind `builtin`, and an agent of a team, may set each for itself. */
export const builtinOptions = z.strictObject({
  model: modelDefinition
    .optional()
    .describe(
      'The model of the built-in agent: `provider/id`, or an object with `provider`, `id`, `baseURL` and `apiKeyEnv`.',
    ),
  plugins: z
    .array(z.string())
    .optional()
    .describe("The built-in agent's plugins, by name. Default: all, those of other extensions included."),
  dialect: z
    .enum(['native', 'code_env', 'mcp_env', 'computer_env', 'seed_tool_call', 'thought_action', 'omni'])
    .optional()
    .describe(
      'How the model calls tools. Default: `native`. The others are text, for models without function calling.',
    ),
  thinkTag: z
    .string()
    .regex(/^[\w:-]+$/, 'give the name of the tag, without "<" and ">"')
    .optional()
    .describe('The tag around reasoning in a text dialect. Default: `$THINK_TOKEN`, else that of the dialect.'),
  maxTurns: z.int().min(1).optional().describe('How many replies of the model one prompt may take. Default: 200.'),
  contextWindow: z
    .int()
    .min(1)
    .optional()
    .describe('How many tokens the model can read. Near this, older messages are summarised. Default: by provider.'),
  maxOutputTokens: z
    .int()
    .min(1)
    .optional()
    .describe("The longest reply, in tokens. Default: the provider's, raised to 32000 if that cuts a reply short."),
  temperature: z.number().min(0).optional().describe('The sampling temperature. Default: by provider.'),
  modelRetries: z
    .int()
    .min(0)
    .optional()
    .describe('How often a request is repeated after a rate limit, a server error or a lost connection. Default: 4.'),
  price: price
    .optional()
    .describe('US dollars per million tokens: `input`, `output`, `cacheRead`, `cacheWrite`. Without it no cost shows.'),
  snapshotDir: z
    .string()
    .optional()
    .describe("A folder, relative to the agent's, that gets every request and reply with secrets redacted."),
  code: codeOptions.optional().describe('Options of the code plugin.'),
  mcp: mcpSettings.optional().describe('Options of the MCP plugin, laid over the settings `mcp.*`.'),
  gui: guiOptions.optional().describe('Options of the GUI plugin.'),
});
export type BuiltinOptions = z.infer<typeof builtinOptions>;
