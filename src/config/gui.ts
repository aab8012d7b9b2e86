import { z } from 'zod';
import { modelDefinition, price } from './model';

const side = z.int().min(200).max(7680);

/** The GUI plugin's options. */
export const guiOptions = z.strictObject({
  operator: z
    .enum(['browser', 'desktop', 'sandbox'])
    .optional()
    .describe('What the agent controls. Default: `sandbox` if there is a remote sandbox, or else `browser`.'),
  mode: z
    .enum(['omni', 'gui', 'game'])
    .optional()
    .describe(
      'With `omni`, the default, the agent has all its plugins. With `gui` it has only this one, and with `game` it also stays on the page `link`.',
    ),
  link: z.string().optional().describe('The address of the page to open in the mode `game`.'),
  browserMode: z
    .enum(['dom', 'visual-grounding', 'hybrid'])
    .optional()
    .describe('Whether the model acts on elements, on points of a screenshot, or on both. Default: `hybrid`.'),
  browser: z.string().optional().describe('The path of Chrome, Edge or Chromium. Default: the first one found.'),
  headless: z.boolean().optional().describe("Set this to false to see the browser's window. Default: true."),
  screenSize: z
    .strictObject({ width: side, height: side })
    .optional()
    .describe("The size of the browser's page. Default: 1280 by 800."),
  scaleFactor: z
    .number()
    .min(0.5)
    .max(4)
    .optional()
    .describe(
      "How many pixels of the display make one point of the browser's page or the sandbox's screen. Default: 1.",
    ),
  sandboxUrl: z
    .string()
    .optional()
    .describe("The remote sandbox's address. Default: that of the code plugin, or else `AIO_SANDBOX_URL`."),
  model: modelDefinition.optional().describe('A separate model for GUI work. The agent then hands such tasks to it.'),
  price: price.optional().describe('The price of that model, in US dollars per million tokens.'),
  uiTarsVersion: z
    .enum(['ui-tars-1.0', 'ui-tars-1.5', 'doubao-1.5-ui-tars-15b', 'doubao-1.5-ui-tars-20b'])
    .optional()
    .describe('The version of a UI-TARS model, which decides how its coordinates are read.'),
  coordinates: z
    .enum(['pixels', 'thousandths'])
    .optional()
    .describe(
      'How any other model writes coordinates. Default: `pixels` with native tool calls, and `thousandths` in a text dialect.',
    ),
  systemPrompt: z.string().optional().describe('Your own instructions for GUI work.'),
  maxLoopCount: z
    .int()
    .min(1)
    .optional()
    .describe('The most replies with actions in one prompt or `gui_task`. Default: 100.'),
  maxActions: z.int().min(0).optional().describe('The most actions in one prompt. Default: 300.'),
  loopIntervalInMs: z
    .number()
    .min(0)
    .max(60_000)
    .optional()
    .describe('The milliseconds between an action and the screenshot of its result. Default: 500.'),
  maxScreenshots: z.int().min(1).optional().describe('How many of the newest images the model sees. Default: 8.'),
});
export type GuiOptions = z.infer<typeof guiOptions>;
