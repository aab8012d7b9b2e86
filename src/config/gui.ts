import { z } from 'zod';
import { modelDefinition, price } from './model';

const side = z.int().min(200).max(7680);

/** The GUI plugin's options. */
export const guiOptions = z.strictObject({
  operator: z
    .enum(['browser', 'desktop', 'sandbox'])
    .optional()
    .describe('What it acts on. Default: `sandbox` if there is one, else `browser`.'),
  mode: z
    .enum(['omni', 'gui', 'game'])
    .optional()
    .describe('`gui` and `game` leave the other plugins out, and `game` stays on `link`. Default: `omni`.'),
  link: z.string().optional().describe('The page that a game is on.'),
  browserMode: z
    .enum(['dom', 'visual-grounding', 'hybrid'])
    .optional()
    .describe('Whether the model acts on elements, on points of a screenshot, or on both. Default: `hybrid`.'),
  browser: z.string().optional().describe('The program of Chrome, Edge or Chromium. Default: the first one found.'),
  headless: z.boolean().optional().describe("False shows the browser's window. Default: true."),
  screenSize: z
    .strictObject({ width: side, height: side })
    .optional()
    .describe("The size of the browser's page. Default: 1280 by 800."),
  scaleFactor: z
    .number()
    .min(0.5)
    .max(4)
    .optional()
    .describe("Pixels of the display for each point of the browser's page or the sandbox's screen. Default: 1."),
  sandboxUrl: z.string().optional().describe("Default: the code plugin's sandbox, else `AIO_SANDBOX_URL`."),
  model: modelDefinition.optional().describe('A model that does the GUI work, which the agent then hands tasks to.'),
  price: price.optional().describe('The price of that model.'),
  uiTarsVersion: z
    .enum(['ui-tars-1.0', 'ui-tars-1.5', 'doubao-1.5-ui-tars-15b', 'doubao-1.5-ui-tars-20b'])
    .optional()
    .describe('For a model of the UI-TARS family: how it writes coordinates.'),
  coordinates: z
    .enum(['pixels', 'thousandths'])
    .optional()
    .describe('For any other model. Default: `pixels` with native tool calls, `thousandths` in a text dialect.'),
  systemPrompt: z.string().optional().describe('Your own instructions for GUI work.'),
  maxLoopCount: z.int().min(1).optional().describe('How many replies with actions one task may take. Default: 100.'),
  maxActions: z.int().min(0).optional().describe('How many actions one prompt may take. Default: 300.'),
  loopIntervalInMs: z
    .number()
    .min(0)
    .max(60_000)
    .optional()
    .describe('The pause between an action and the look at its result. Default: 500.'),
  maxScreenshots: z.int().min(1).optional().describe('How many of the newest images the model sees. Default: 8.'),
});
export type GuiOptions = z.infer<typeof guiOptions>;
