import { bytesSchema } from "../operations/events/body.ts";
import { type NamedOperation, operationList } from "../operations/index.ts";
import { lineSchemaOf } from "../operations/json-lines.ts";
import { hasBody, jsonSchemaOf, pathFieldsOf } from "../operations/wire-format.ts";
import { VERSION } from "../runtime/version.ts";
import { describeKinds } from "../sinks/describe.ts";
import { SharedSchemas } from "./shared-schemas.ts";
import { signInPaths } from "./sign-in/paths.ts";

const PROBLEM_SCHEMA = {
  type: "object",
  required: ["status", "code", "detail"],
  properties: {
    type: { type: "string" },
    title: { type: "string" },
    status: { type: "integer" },
    code: { type: "string" },
    detail: { type: "string" },
    errors: {
      type: "array",
      items: { type: "object", properties: { field: { type: "string" }, message: { type: "string" } } },
    },
    resumeCursor: { type: "string", description: "With cursor_expired: a cursor for the events that remain." },
  },
};

const WORKSPACE_HEADER = {
  name: "x-hookhold-workspace",
  in: "header",
  description: "For the admin key or a member: the name or id of the workspace to work in.",
  schema: { type: "string" },
};

const IDEMPOTENCY_HEADER = {
  name: "Idempotency-Key",
  in: "header",
  description:
    "A random value, such as a UUID. For 24 hours, the same request with the same key acts once and is answered " +
    "again. A different request with that key gets 422 idempotency_key_reused.",
  schema: { type: "string", minLength: 1, maxLength: 255 },
};

export function openApiDocument(): object {
  const paths: Record<string, Record<string, object>> = {};
  const shared = new SharedSchemas();
  for (const operation of operationList) {
    const path = `/v1${operation.path}`;
    paths[path] = { ...paths[path], [operation.method.toLowerCase()]: describe(operation, shared) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "Hookhold", version: VERSION },
    servers: [{ url: "/" }],
    security: [{ apiKey: [] }],
    paths: { ...paths, ...signInPaths() },
    "x-destination-types": describeKinds(),
    components: {
      schemas: shared.components,
      securitySchemes: { apiKey: { type: "http", scheme: "bearer" } },
      parameters: { Workspace: WORKSPACE_HEADER, IdempotencyKey: IDEMPOTENCY_HEADER },
      responses: {
        Problem: {
          description: "An RFC 9457 problem.",
          content: { "application/problem+json": { schema: PROBLEM_SCHEMA } },
        },
      },
    },
  };
}

function describe(operation: NamedOperation, shared: SharedSchemas): object {
  const {
    properties = {},
    required = [],
    ...input
  } = shared.hoist(jsonSchemaOf(operation.input, "input"), `${operation.name}.input`);
  const inPath = pathFieldsOf(operation);
  const inBody = hasBody(operation) ? Object.keys(properties).filter((name) => !inPath.includes(name)) : [];
  const parameters = Object.entries(properties)
    .filter(([name]) => !inBody.includes(name))
    .map(([name, schema]) => ({
      name,
      in: inPath.includes(name) ? "path" : "query",
      required: required.includes(name),
      schema,
    }));
  const bodySchema = {
    ...input,
    properties: Object.fromEntries(inBody.map((name) => [name, properties[name]])),
    required: required.filter((name) => inBody.includes(name)),
  };
  const line = lineSchemaOf(operation.output);
  const content =
    operation.output === bytesSchema
      ? { "application/octet-stream": { schema: { type: "string", format: "binary" } } }
      : {
          [line ? "application/x-ndjson" : "application/json"]: {
            schema: shared.hoist(jsonSchemaOf(line ?? operation.output, "output"), `${operation.name}.output`),
          },
        };
  const narrower = operation.alsoWith ? `, or ${operation.alsoWith.scope} to ${operation.alsoWith.to}` : "";
  return {
    operationId: operation.name,
    tags: [operation.noun],
    summary: operation.summary,
    description: `${operation.description ?? ""} Needs the scope ${operation.scopes.join(" or ")}${narrower}.`.trim(),
    parameters: [
      ...parameters,
      { $ref: "#/components/parameters/Workspace" },
      ...(operation.method === "POST" ? [{ $ref: "#/components/parameters/IdempotencyKey" }] : []),
    ],
    requestBody:
      inBody.length > 0
        ? {
            required: bodySchema.required.length > 0,
            content: { "application/json": { schema: withTypableExtras(bodySchema) } },
          }
        : undefined,
    responses: {
      [operation.creates ? 201 : 200]: { description: operation.creates ? "Created." : "Done.", content },
      ...(operation.name === "triggers.create" && { 200: { description: "It existed already.", content } }),
      default: { $ref: "#/components/responses/Problem" },
    },
  };
}

/**
 * Code generators turn a typed `additionalProperties` into an index signature, which the named properties must also
 * satisfy. A verifier's `secrets` is a list while its other settings are scalars, so no value would compile. This
 * leaves such extra properties untyped in the document. The server still validates them.
 */
function withTypableExtras(schema: object): object {
  return JSON.parse(JSON.stringify(schema), (_key, value) =>
    value?.type === "object" && value.properties && value.additionalProperties
      ? { ...value, additionalProperties: true }
      : value,
  );
}
