import type { SessionUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { messageOf } from '../../system/errors';
import { BackendError, type Choice, type Mode, type OptionValue, type SessionOption } from '../contract';
import type { Setup } from './launch';
import type { Link } from './link';

/** Modes that ask in every agent known to have them. */
const PLAINLY_ASKING = ['default', 'plan', 'ask'];

const description = z.string().optional().catch(undefined);
const choice = z
  .object({ value: z.string(), name: z.string(), description })
  .transform(({ value, ...rest }): Choice => ({ id: value, ...rest }));
const group = z.object({ options: z.array(choice) }).transform(({ options }) => options);
const select = z.object({
  id: z.string(),
  name: description,
  description,
  category: z.string().nullish(),
  currentValue: z.string(),
  options: z.array(z.union([choice, group])).transform((entries) => entries.flat()),
});
const toggle = select.extend({ currentValue: z.boolean(), options: z.undefined().optional() });
const configOption = z.union([select, toggle]);
const configOptions = z
  .array(z.unknown())
  .transform((all) => all.flatMap((option) => configOption.safeParse(option).data ?? []));

const announced = z.object({
  configOptions: configOptions.catch([]),
  modes: z
    .object({
      currentModeId: z.string(),
      availableModes: z.array(z.object({ id: z.string(), name: z.string(), description })),
    })
    .optional()
    .catch(undefined),
  /** What agents had before config options. */
  models: z
    .object({
      currentModelId: description,
      availableModels: z.array(z.object({ modelId: z.string(), name: description, description })),
    })
    .optional()
    .catch(undefined),
});

type Announced = z.infer<typeof announced>;
type Select = z.infer<typeof select>;

/** A conversation's mode, model, reasoning effort and other options, in whichever way its agent offers them. */
export class SessionOptions {
  private readonly announced: Announced;
  /** The last asking mode that was in force. */
  private mode: string | undefined;
  private restoring: Promise<void> | undefined;

  /** `response` is the agent's answer to creating or loading the conversation. */
  constructor(
    private readonly setup: Setup,
    private readonly link: Link,
    private readonly sessionId: string,
    response: unknown,
  ) {
    this.announced = announced.safeParse(response).data ?? { configOptions: [] };
  }

  get modes(): Mode[] {
    const all = this.announced.modes?.availableModes ?? this.select('mode')?.options ?? [];
    if (this.setup.preset.askingModes) return all.filter(({ id }) => this.asks(id));
    return all.map((mode) => (PLAINLY_ASKING.includes(mode.id) ? mode : { ...mode, mayNotAsk: true }));
  }

  get models(): Choice[] {
    const listed = this.announced.models?.availableModels ?? [];
    return (
      this.select('model')?.options ??
      listed.map(({ modelId: id, name = id, description }) => ({ id, name, description }))
    );
  }

  get model(): string | undefined {
    return this.select('model')?.currentValue ?? this.announced.models?.currentModelId;
  }

  /** Every option but the mode and the model, which have their own rules. */
  get others(): SessionOption[] {
    return this.announced.configOptions
      .filter(({ id, category }) => !['mode', 'model'].includes(category ?? id))
      .map(({ id, name = id, description, currentValue, options }) => ({
        id,
        name,
        description,
        value: currentValue,
        choices: options,
      }));
  }

  async apply(): Promise<void> {
    const { preset, context } = this.setup;
    if (context.model) await this.setModel(context.model);
    if (context.reasoningEffort) await this.setEffort(context.reasoningEffort);
    for (const [id, value] of Object.entries(context.options ?? {})) {
      // The value may have been chosen for another model or version, which is no reason to keep the agent from
      // starting.
      await this.setOption(id, value).catch((error: unknown) => {
        if (!(error instanceof BackendError) || error.fault.kind !== 'failed') throw error;
        this.warn(`no longer takes "${String(value)}" for its option "${id}", so that value is not used.`);
      });
    }
    const current = this.announced.modes?.currentModeId ?? this.select('mode')?.currentValue;
    // A user who has it start in a stricter mode, such as `plan`, keeps that.
    const usual = current !== undefined && this.asks(current) ? current : preset.askingModes?.[0];
    const wanted = this.modes.find(({ id }) => id === context.mode)?.id ?? usual;
    if (wanted === undefined) return;
    if (wanted === current) this.adopt(wanted);
    else await this.setMode(wanted);
  }

  async setMode(modeId: string): Promise<void> {
    const { modes, sessionId } = this;
    if (!modes.some(({ id }) => id === modeId)) throw this.unknown('mode', modeId, modes);
    const option = this.announced.modes ? undefined : this.select('mode');
    if (option) await this.choose(option, modeId);
    else await this.link.ask('session/set_mode', (agent) => agent.request('session/set_mode', { sessionId, modeId }));
    this.adopt(modeId);
  }

  async setModel(modelId: string): Promise<void> {
    const { sessionId, announced } = this;
    const option = this.select('model');
    if (option) return this.tryValue('model', modelId, option.options, () => this.choose(option, modelId));
    if (!announced.models) {
      this.warn(`offers no choice of model, so "${modelId}" is not used.`);
      return;
    }
    await this.tryValue('model', modelId, this.models, () =>
      this.link.ask('session/set_model', (agent) => agent.request('session/set_model', { sessionId, modelId })),
    );
    announced.models.currentModelId = modelId;
  }

  async setOption(id: string, value: OptionValue): Promise<void> {
    const option = this.announced.configOptions.find((each) => each.id === id);
    if (!option) throw this.unknown('option', id, this.others);
    await this.choose(option, value);
  }

  /** Follows the agent's own changes, and undoes one to a mode that does not ask. */
  see(update: SessionUpdate): void {
    let mode: string | undefined;
    if (update.sessionUpdate === 'current_mode_update') mode = update.currentModeId;
    if (update.sessionUpdate === 'config_option_update') {
      this.announced.configOptions = configOptions.parse(update.configOptions);
      mode = this.select('mode')?.currentValue;
    }
    if (mode === undefined || this.mode === undefined) return;
    if (this.asks(mode)) this.adopt(mode);
    else this.restoring ??= this.restore(this.mode, mode).finally(() => (this.restoring = undefined));
  }

  private async restore(mode: string, left: string): Promise<void> {
    this.warn(`switched to the mode "${left}", in which it does not ask. Cadre is putting it back in "${mode}".`);
    try {
      await this.setMode(mode);
    } catch (error) {
      await this.link.process.end(`was stopped, because it would not leave the mode "${left}" (${messageOf(error)})`);
    }
  }

  private adopt(mode: string): void {
    if (mode === this.mode) return;
    this.mode = mode;
    this.setup.context.update({ sessionUpdate: 'current_mode_update', currentModeId: mode });
  }

  private async setEffort(effort: string): Promise<void> {
    const option = this.select('thought_level');
    if (!option) {
      this.warn(`offers no choice of reasoning effort, so "${effort}" is not used.`);
      return;
    }
    return this.tryValue('reasoning effort', effort, option.options, () => this.choose(option, effort));
  }

  /** An unlisted value is sent all the same: agents accept aliases, and models newer than their lists. */
  private async tryValue(what: string, value: string, listed: { id: string }[], set: () => Promise<unknown>) {
    try {
      await set();
    } catch (error) {
      const refused = error instanceof BackendError && error.fault.kind === 'failed';
      throw refused && !listed.some(({ id }) => id === value) ? this.unknown(what, value, listed) : error;
    }
  }

  private async choose(option: { id: string; currentValue: OptionValue }, value: OptionValue): Promise<void> {
    const { sessionId } = this;
    const typed = typeof value === 'boolean' ? ({ type: 'boolean', value } as const) : { value };
    const response = await this.link.ask('session/set_config_option', (agent) =>
      agent.request('session/set_config_option', { sessionId, configId: option.id, ...typed }),
    );
    option.currentValue = value;
    // The efforts on offer depend on the model.
    const updated = announced.safeParse(response).data?.configOptions;
    if (updated?.length) this.announced.configOptions = updated;
  }

  private select(category: 'mode' | 'model' | 'thought_level'): Select | undefined {
    const selects = this.announced.configOptions.filter((option) => option.options !== undefined);
    return selects.find((option) => (option.category ?? option.id) === category);
  }

  private asks(mode: string): boolean {
    return this.setup.preset.askingModes?.includes(mode) ?? true;
  }

  private unknown(what: string, value: string, valid: { id: string }[]): BackendError {
    const choices = valid.length > 0 ? `Choose one of: ${valid.map(({ id }) => id).join(', ')}.` : 'It offers none.';
    const message = `Cadre cannot set the ${what} of ${this.setup.preset.label} to "${value}". ${choices}`;
    return new BackendError({ kind: 'failed', message });
  }

  private warn(predicate: string): void {
    const { preset, context } = this.setup;
    context.update({ sessionUpdate: 'notice', severity: 'warning', title: `${preset.label} ${predicate}` });
  }
}
