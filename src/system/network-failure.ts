import { codeOf } from './errors';

const MOST_CAUSES = 8;
const CAUSES: [RegExp, string][] = [
  [/\bProxy (?:response|Authentication Required) \(407\)/, 'the proxy wants a valid user name and password'],
  [/\bProxy response \(\d+\)/, 'the proxy refused to connect to it'],
  [/\bECONNREFUSED\b|\bConnection ?Refused\b/i, 'nothing is listening at that address'],
  [/\b(?:ENOTFOUND|EAI_AGAIN)\b/, 'its name could not be looked up'],
  [/\b(?:ENETUNREACH|EHOSTUNREACH)\b/, 'the network has no route to it'],
  [/\b(?:ETIMEDOUT|UND_ERR_CONNECT_TIMEOUT)\b/, 'it did not answer in time'],
  [/\bECONNRESET\b/, 'it broke off the connection'],
  [
    /\b(?:\w*SELF_SIGNED_CERT\w*|CERT_HAS_EXPIRED|UNABLE_TO_(?:VERIFY|GET_ISSUER)\w+)\b/,
    'its certificate is not trusted',
  ],
];

/** Why a server could not be reached, in words that follow "because", if an error's text has a code for that. */
export function networkFailureIn(text: string): string | undefined {
  return CAUSES.find(([code]) => code.test(text))?.[1];
}

/** As `networkFailureIn`, for an error and its causes. `fetch` puts a proxy's refusal beneath "Request was cancelled". */
export function networkFailureOf(error: unknown): string | undefined {
  for (let each = error, depth = 0; each instanceof Error && depth < MOST_CAUSES; each = each.cause, depth++) {
    const failure = networkFailureIn(`${codeOf(each) ?? ''} ${each.message}`);
    if (failure !== undefined) return failure;
  }
  return undefined;
}
