import { z } from 'zod';
import { operationsOn, type CallContext } from '../operations/operation';
import type { Org } from '../org/org';
import type { Runs } from './runs';

export type TeamContext = CallContext & { org: Org; runs: Runs };

export const operation = operationsOn<TeamContext>();

export const runId = z.string().describe('What run_team returned.');
