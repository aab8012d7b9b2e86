/** An agent's question with a field of each kind, as ACP has it. */
export const FORM = {
  mode: 'form',
  message: 'How should it be stored?',
  requestedSchema: {
    type: 'object',
    required: ['database'],
    properties: {
      database: {
        type: 'string',
        title: 'Database',
        oneOf: [
          { const: 'pg', title: 'PostgreSQL', description: 'A server' },
          { const: 'lite', title: 'SQLite', description: 'One file' },
        ],
      },
      extras: { type: 'array', title: 'Extras', items: { type: 'string', enum: ['Backups', 'Search'] } },
      copies: { type: 'integer', title: 'Copies', minimum: 1, maximum: 5, default: 2 },
      migrate: { type: 'boolean', title: 'Migrate now' },
      password: { type: 'string' },
    },
  },
};
