export { AgentPlugin } from './agent/plugin';
