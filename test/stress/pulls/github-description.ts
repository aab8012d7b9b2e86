import fs from 'node:fs';
import Ajv from 'ajv';

/** GitHub's own description of its REST API, which checks requests and replies and fills in what a reply must have. */
export class Description {
  private readonly whole;
  private readonly ajv = new Ajv({ strict: false, validateFormats: false, allErrors: true });

  constructor(name: 'api.github.com' | 'ghes-3.19') {
    const text = fs.readFileSync(require.resolve(`@octokit/openapi/generated/${name}.json`), 'utf8');
    // Ajv knows OpenAPI's `nullable` only beside a `type`, and an `enum` has to list null itself.
    this.whole = JSON.parse(text, (key, node) => {
      if (key === 'example' || key === 'examples') return undefined;
      if (node?.nullable !== true) return node;
      return { anyOf: [{ ...node, nullable: undefined }, { type: 'null' }] };
    });
    this.ajv.addSchema({ components: { schemas: this.whole.components.schemas } }, 'github');
  }

  /** What is wrong with a request to a route such as `GET /user`. */
  faultsOfRequest(route: string, parameters: Record<string, string>, body: object | undefined): string[] {
    const operation = this.operation(route);
    const declared = (operation.parameters ?? []).map((each) => this.resolve(each));
    const faults = Object.entries(parameters).flatMap(([name, value]) => {
      const { schema } = declared.find((each) => each.name === name) ?? {};
      if (!schema) return `it has no parameter ${name}`;
      return this.faults(schema, this.resolve(schema).type === 'integer' ? Number(value) : value);
    });
    const schema = operation.requestBody?.content['application/json'].schema;
    if (schema) faults.push(...this.faults({ ...this.resolve(schema), additionalProperties: false }, body));
    else if (body) faults.push('it takes no body');
    return faults;
  }

  /** `facts`, with a plain value for each required field that they lack, and what is wrong with that. */
  reply(route: string, status: number, facts: unknown): { body: unknown; faults: string[] } {
    const response = this.operation(route).responses[status];
    if (!response) return { body: facts, faults: [`it has no status ${status}`] };
    const schema = this.resolve(response).content?.['application/json']?.schema;
    const body = schema && this.complete(schema, facts);
    return { body, faults: schema ? this.faults(schema, body) : [] };
  }

  private operation(route: string) {
    const [method, path] = route.split(' ');
    return this.whole.paths[path][method.toLowerCase()];
  }

  private resolve(node) {
    return node.$ref
      ? this.resolve(
          node.$ref
            .split('/')
            .slice(1)
            .reduce((at, key) => at[key], this.whole),
        )
      : node;
  }

  private readonly checks = new Map();

  private faults(schema: object, value: unknown): string[] {
    const text = JSON.stringify(schema).replaceAll('"#/components', '"github#/components');
    if (!this.checks.has(text)) this.checks.set(text, this.ajv.compile(JSON.parse(text)));
    const check = this.checks.get(text);
    return check(value) ? [] : [this.ajv.errorsText(check.errors)];
  }

  /** A fact that the description does not know is an error, so that the stand-in cannot invent a field. */
  private complete(node, facts) {
    const schema = this.resolve(node);
    const choices = schema.anyOf ?? schema.oneOf;
    if (facts === null || (facts === undefined && choices?.at(-1).type === 'null')) return null;
    if (choices) return this.complete(choices.at(choices.at(-1).type === 'null' ? 0 : -1), facts);
    if (schema.type === 'array') return (facts ?? []).map((each) => this.complete(schema.items, each));
    if (!schema.properties)
      return facts ?? schema.enum?.[0] ?? { string: '', integer: 0, number: 0, boolean: false }[schema.type] ?? {};
    const names = [
      ...new Set([...(schema.required ?? []), ...Object.keys(facts ?? {}).filter((name) => facts[name] !== undefined)]),
    ];
    return Object.fromEntries(
      names.map((name) => {
        if (!schema.properties[name]) throw new Error(`GitHub's ${schema.title} has no field ${name}.`);
        return [name, this.complete(schema.properties[name], facts?.[name])];
      }),
    );
  }
}
