import type { Preset } from '../preset';
import { claude } from './claude';
import { codex } from './codex';
import { cursor } from './cursor';
import { gemini } from './gemini';
import { opencode } from './opencode';

/** In the order in which they are detected. */
export const presets: Record<string, Preset> = { claude, codex, gemini, cursor, opencode };
