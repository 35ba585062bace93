// Works out the region and service that a request to AWS is signed for.
import type { AuthOf } from "../auth.ts";
import type { FieldProblem } from "../fields.ts";

export type AwsAuth = AuthOf<"aws_sigv4">;

const AWS_HOST = /\.(amazonaws\.com(\.cn|\.eu)?|on\.aws|api\.aws)$/;
const REGION = /^(?:s3-)?([a-z]{2,4}(?:-[a-z]+)+-\d{1,2})$/;
/** The labels of a host name that give away its service. */
const SERVICES = new Map([
  ["execute-api", "execute-api"],
  ["lambda-url", "lambda"],
  ["appsync-api", "appsync"],
]);

/** `service` is set by a kind that talks to one service only. */
export function scopeOf(url: string, auth: AwsAuth, service?: string): { region?: string; service?: string } {
  const ofHost = labelsOf(url).map((label) => SERVICES.get(label));
  return { region: auth.region ?? regionOf(url), service: service ?? auth.service ?? ofHost.findLast(Boolean) };
}

export function scopeProblem(url: string, auth: AwsAuth | null, fixedService?: string): FieldProblem | undefined {
  if (!auth) return { field: "auth", message: "is required. Hookhold never uses the machine's own AWS credentials" };
  const { region, service } = scopeOf(url, auth, fixedService);
  const unnamed = "is required, because the URL's host does not name it";
  if (!region) return { field: "auth.region", message: unnamed };
  if (!service) return { field: "auth.service", message: unnamed };
  if (region !== (regionOf(url) ?? region))
    return { field: "auth.region", message: `must be ${regionOf(url)}, as in the URL` };
  if (service !== (auth.service ?? service)) return { field: "auth.service", message: `must be ${service}` };
  return undefined;
}

/** The region is one of the last labels. An earlier one may be part of a bucket's name. */
function regionOf(url: string): string | undefined {
  const labels = labelsOf(url).slice(-2);
  if (labels.at(-1) === "s3") return undefined;
  return labels.map((label) => REGION.exec(label)?.[1]).findLast(Boolean);
}

function labelsOf(url: string): string[] {
  const { hostname } = new URL(url);
  return AWS_HOST.test(hostname) ? hostname.replace(AWS_HOST, "").split(".") : [];
}
