export const PLAN_SCHEME = 'cadre-plan';
export const MEMORY_SCHEME = 'cadre-memory';
export const OUTPUT_SCHEME = 'cadre-output';
