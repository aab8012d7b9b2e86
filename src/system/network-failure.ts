const CAUSES: [RegExp, string][] = [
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
