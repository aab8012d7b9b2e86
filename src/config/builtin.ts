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
    .describe(
      "The built-in agent's plugins, by name. By default it has all of them, including those of other extensions.",
    ),
  dialect: z
    .enum(['native', 'code_env', 'mcp_env', 'computer_env', 'seed_tool_call', 'thought_action', 'omni'])
    .optional()
    .describe(
      "How the model calls tools. The default, `native`, is the provider's function calling. The others write calls as text, for models without it.",
    ),
  thinkTag: z
    .string()
    .regex(/^[\w:-]+$/, 'give the name of the tag, without "<" and ">"')
    .optional()
    .describe(
      "The tag around the model's reasoning in a text dialect. Default: `$THINK_TOKEN`, or else the dialect's own tag.",
    ),
  maxTurns: z.int().min(1).optional().describe('The most replies that the model may give to one prompt. Default: 200.'),
  contextWindow: z
    .int()
    .min(1)
    .optional()
    .describe(
      'How many tokens the model can read. Near this size, Cadre summarises older messages. The default depends on the provider.',
    ),
  maxOutputTokens: z
    .int()
    .min(1)
    .optional()
    .describe("The longest reply, in tokens. Default: the provider's, raised to 32000 if that cuts a reply short."),
  temperature: z.number().min(0).optional().describe("The sampling temperature. Default: the provider's own."),
  modelRetries: z
    .int()
    .min(0)
    .optional()
    .describe(
      'How many times a request is repeated after a rate limit, a server error or a lost connection. Default: 4.',
    ),
  price: price
    .optional()
    .describe(
      "The model's price in US dollars per million tokens, as `input`, `output`, `cacheRead` and `cacheWrite`. Without it, Cadre shows no cost.",
    ),
  snapshotDir: z
    .string()
    .optional()
    .describe(
      "A folder in which Cadre saves every request and reply, with secrets redacted. It is relative to the agent's folder.",
    ),
  code: codeOptions.optional().describe('Options of the code plugin.'),
  mcp: mcpSettings.optional().describe('Options of the MCP plugin. They override the settings `mcp.*`.'),
  gui: guiOptions.optional().describe('Options of the GUI plugin.'),
});
export type BuiltinOptions = z.infer<typeof builtinOptions>;
