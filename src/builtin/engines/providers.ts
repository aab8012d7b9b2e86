import type { TaggedDialect } from '../dialects/parser';
import { DialectToolCallEngine, type DialectEngineOptions } from './dialect';
import { ToolCallEngineProvider, type RoutingContext } from './engine';
import { NativeToolCallEngine } from './native';

export interface EnvironmentOptions extends Pick<DialectEngineOptions, 'thinkTag' | 'env'> {
  /** The exact names of the tools that it takes. */
  tools?: readonly string[];
}

const ENVIRONMENTS = ['code_env', 'mcp_env', 'computer_env'] as const;

/** One of the three environments. Its engine also reads the other two, since any of them may do the streaming. */
abstract class EnvironmentProvider extends ToolCallEngineProvider {
  protected abstract readonly dialect: TaggedDialect;
  protected abstract readonly usualTools: readonly string[];

  constructor(private readonly options: EnvironmentOptions = {}) {
    super();
  }

  override canHandle({ tools = [], toolCalls = [], latestAssistantMessage = '' }: RoutingContext): boolean {
    const own = this.options.tools ?? this.usualTools;
    const named = [...tools, ...toolCalls].some(({ name }) => own.includes(name));
    return named || latestAssistantMessage.includes(`<${this.dialect}>`);
  }

  protected createEngine(): DialectToolCallEngine {
    const alsoAccept = ENVIRONMENTS.filter((dialect) => dialect !== this.dialect);
    return new DialectToolCallEngine(this.dialect, { ...this.options, alsoAccept });
  }
}

export class McpToolCallEngineProvider extends EnvironmentProvider {
  readonly name = 'mcp';
  override readonly priority = 100;
  override readonly description = 'Searching and reading, in <mcp_env>.';
  protected readonly dialect = 'mcp_env';
  protected readonly usualTools = ['Search', 'LinkReader'];
}

export class GuiToolCallEngineProvider extends EnvironmentProvider {
  readonly name = 'gui';
  override readonly priority = 90;
  override readonly description = 'Mouse and keyboard, in <computer_env>.';
  protected readonly dialect = 'computer_env';
  protected readonly usualTools = [
    ...['click', 'left_double', 'right_single', 'move_to', 'drag', 'scroll', 'mouse_down', 'mouse_up'],
    ...['type', 'hotkey', 'press', 'release', 'wait', 'navigate', 'navigate_back', 'screenshot'],
  ];
}

export class CodeToolCallEngineProvider extends EnvironmentProvider {
  readonly name = 'code';
  override readonly priority = 80;
  override readonly description = 'The shell, files and Python, in <code_env>.';
  protected readonly dialect = 'code_env';
  protected readonly usualTools = ['execute_bash', 'str_replace_editor', 'JupyterCI'];
}

export class NativeToolCallEngineProvider extends ToolCallEngineProvider {
  readonly name = 'native';
  override readonly description = "The provider's own function calling.";

  protected createEngine(): NativeToolCallEngine {
    return new NativeToolCallEngine();
  }
}
