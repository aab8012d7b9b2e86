// These two make any `cadre` command act as one agent. Neither name holds "token" or "key", because agents
// remove such variables from the environment of what they run.
export const SOCKET_VARIABLE = 'CADRE_SOCKET';
export const AGENT_VARIABLE = 'CADRE_AGENT';

export interface Identity {
  socket: string;
  token: string;
}

export function identityIn(env: NodeJS.ProcessEnv): Identity | undefined {
  const [socket, token] = [env[SOCKET_VARIABLE], env[AGENT_VARIABLE]];
  return token ? { socket: socket ?? '', token } : undefined;
}
