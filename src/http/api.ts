import Fastify, { type FastifyInstance, type FastifyRequest } from "fastify";
import type { Caller } from "../identity/principal.ts";
import type { SignOn } from "../identity/sign-on/sign-on.ts";
import { Problem } from "../operations/problem.ts";
import type { Services } from "../operations/services.ts";
import { registerDashboard } from "./dashboard.ts";
import { registerMcp } from "./mcp.ts";
import { openApiDocument } from "./openapi.ts";
import { sendProblem, toProblem } from "./problems.ts";
import { registerRest } from "./rest.ts";
import type { Gate } from "./sign-in/gate.ts";
import { registerLogin } from "./sign-in/login-routes.ts";
import { registerSignIn } from "./sign-in/routes.ts";

const MAX_API_BODY_BYTES = 1024 * 1024;

/**
 * Builds the app for the REST API, MCP, sign-in and the dashboard. Ingest URLs and health checks bypass it. The app
 * opens no port: the gateway passes it requests through `routing`.
 */
export async function createApi(
  services: Services,
  gate: Gate,
  signOn: SignOn | undefined,
  stopping: AbortSignal,
): Promise<FastifyInstance> {
  const app = Fastify({
    bodyLimit: MAX_API_BODY_BYTES,
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: 2000 },
    frameworkErrors: (error, _request, reply) => sendProblem(reply as never, toProblem(error, services.log)),
  });
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
  app.setErrorHandler((error, _request, reply) => sendProblem(reply, toProblem(error, services.log)));
  app.setNotFoundHandler((_request, reply) =>
    sendProblem(reply, new Problem(404, "not_found", "There is no such path and method. /openapi.json lists them.")),
  );
  app.addHook("onRequest", async (_request, reply) => {
    reply.headers({ "x-content-type-options": "nosniff", "cache-control": "no-store" });
  });

  const authenticate = (request: FastifyRequest): Promise<Caller> => gate.callerOf(request);
  registerSignIn(app, gate, signOn);
  registerLogin(app, services, gate);
  registerDashboard(app);
  registerRest(app, { services, authenticate, stopping });
  registerMcp(app, services, gate, stopping);

  let document: object | undefined;
  app.get("/openapi.json", async () => (document ??= openApiDocument()));

  await app.ready();
  return app;
}
