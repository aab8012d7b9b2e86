import type { BuiltinOptions } from '../../config/builtin';
import type { Environment } from '../../system/child';
import { ComposableToolCallEngine } from './composable';
import { DialectToolCallEngine } from './dialect';
import type { ToolCallEngine } from './engine';
import { NativeToolCallEngine } from './native';
import { CodeToolCallEngineProvider, GuiToolCallEngineProvider, McpToolCallEngineProvider } from './providers';

/** The engine that the option `dialect` names. */
export function engineFor(
  { dialect = 'native', thinkTag }: Pick<BuiltinOptions, 'dialect' | 'thinkTag'>,
  env: Environment,
): ToolCallEngine {
  const options = { thinkTag, env };
  if (dialect === 'native') return new NativeToolCallEngine();
  if (dialect !== 'omni') return new DialectToolCallEngine(dialect, options);
  // The default takes the tools of no environment, which JSON suits best.
  const mcp = new McpToolCallEngineProvider(options);
  const engines = [mcp, new GuiToolCallEngineProvider(options), new CodeToolCallEngineProvider(options)];
  return new ComposableToolCallEngine({ engines, defaultEngine: mcp });
}
