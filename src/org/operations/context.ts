import { z } from 'zod';
import { operationsOn, type CallContext } from '../../operations/operation';
import type { Org } from '../org';

export const operation = operationsOn<CallContext & { org: Org }>();

export const agentName = z.string().describe('The name of an agent; "ea" is the executive assistant.');

export const workerName = z
  .string()
  .regex(/^[A-Za-z0-9][\w-]{0,63}$/, 'use 1 to 64 letters, digits, "_" or "-", starting with a letter or a digit');

const TEXT_LIMIT = 1_000_000;

export const prose = z
  .string()
  .max(TEXT_LIMIT, `it may have at most ${TEXT_LIMIT} characters; put the rest in a file`)
  .refine((text) => text.trim() !== '', 'it cannot be blank');
