import type { InputOf, OperationName, OutputOf } from '../controller/catalogue';
import { Refusal } from '../operations/refusal';
import { messageOf } from '../system/errors';
import { print, printJson } from './output';
import { EXIT, withController, type Flags } from './session';

/** Calls one operation, and prints its result as JSON or as `asText` words it. */
export function callAndShow<N extends OperationName>(
  flags: Flags,
  operation: N,
  input: InputOf<N>,
  asText: (result: OutputOf<N>) => string,
): Promise<number> {
  return withController(flags, undefined, async (client) => {
    const result = await client.call(operation, input);
    if (flags.json) printJson(result);
    else print(asText(result));
    return EXIT.success;
  });
}

export function call(operation: string, json: string, flags: Flags): Promise<number> {
  let input: unknown;
  try {
    input = JSON.parse(json);
  } catch (error) {
    throw new Refusal(`The input is not JSON (${messageOf(error)}). Write it like this: '{"name": "ea"}'`);
  }
  return withController(flags, undefined, async (_client, { client }) => {
    printJson(await client.call(operation, input));
    return EXIT.success;
  });
}
