/** What an agent is told if it cannot be given Cadre's MCP server. */
export const WITHOUT_MCP =
  "Cadre's tools are not among your own. Call each from your shell, as in: cadre call list_agents '{}'";
