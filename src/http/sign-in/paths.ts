import { z } from "zod";
import { timeOutput } from "../../operations/schemas.ts";
import { jsonSchemaOf } from "../../operations/wire-format.ts";
import { PROOF_HEADER } from "./cookie.ts";
import { challengeSchema, personalKeySchema, redemptionSchema } from "./login-routes.ts";
import { credentialSchema, methodsSchema } from "./routes.ts";

const proof = {
  name: PROOF_HEADER,
  in: "header",
  required: true,
  description: "The proof of the current sign-in, or any text if the browser is not signed in.",
  schema: { type: "string" },
};

function body(input: z.ZodType): object {
  return { required: true, content: { "application/json": { schema: jsonSchemaOf(input, "input") } } };
}

function responses(status: number, description: string, output: z.ZodType): object {
  return {
    [status]: { description, content: { "application/json": { schema: jsonSchemaOf(output, "output") } } },
    default: { $ref: "#/components/responses/Problem" },
  };
}

/** The sign-in routes for the OpenAPI document. They handle raw keys and cookies, so they are not operations. */
export function signInPaths(): Record<string, Record<string, object>> {
  const tags = ["sign-in"];
  return {
    "/v1/sign-in/links": {
      post: {
        operationId: "signIn.createLink",
        tags,
        summary: "Make a one-time link to the dashboard",
        description: "The link is `<url>/sign-in#token=<token>`, and signs in with this key. Needs the scope read.",
        responses: responses(201, "Created.", z.object({ token: z.string(), expiresAt: timeOutput })),
      },
    },
    "/v1/sign-in/flows": {
      post: {
        operationId: "signIn.createFlow",
        tags,
        summary: "Begin a single sign-on",
        description:
          "The dashboard keeps `flow`, visits `url`, and then signs in with `flow` and the callback's query.",
        security: [],
        responses: responses(201, "Created.", z.object({ url: z.string(), flow: z.string() })),
      },
    },
    "/v1/sign-in/codes": {
      post: {
        operationId: "signIn.createCode",
        tags,
        summary: "Make a one-time code for hookhold login",
        description: "It needs the cookie of a member's single sign-on, and lasts two minutes.",
        security: [],
        parameters: [proof],
        requestBody: body(challengeSchema),
        responses: responses(201, "Created.", z.object({ code: z.string() })),
      },
    },
    "/v1/sign-in/keys": {
      post: {
        operationId: "signIn.createKey",
        tags,
        summary: "Redeem that code for a personal key",
        security: [],
        requestBody: body(redemptionSchema),
        responses: responses(201, "Created.", personalKeySchema),
      },
    },
    "/v1/sign-in": {
      get: {
        operationId: "signIn.get",
        tags,
        summary: "Show whether single sign-on is on",
        security: [],
        responses: responses(200, "Done.", methodsSchema),
      },
      post: {
        operationId: "signIn.create",
        tags,
        summary: "Sign a browser in, with an API key, a link's token or an issuer's callback",
        description: `It sets a cookie, which is valid only with the proof in ${PROOF_HEADER}. Programs send a key.`,
        security: [],
        parameters: [proof],
        requestBody: body(credentialSchema),
        responses: responses(201, "Created.", z.object({ proof: z.string() })),
      },
      delete: {
        operationId: "signIn.delete",
        tags,
        summary: "Sign a browser out",
        security: [],
        parameters: [proof],
        responses: responses(200, "Done.", z.object({})),
      },
    },
  };
}
