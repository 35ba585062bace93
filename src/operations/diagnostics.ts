import { randomUUID } from "node:crypto";
import { z } from "zod";
import { DOCTOR_PROBE_PATH, installProver } from "../feed/install-proof.ts";
import { groupBy } from "../runtime/collections.ts";
import { descriptorLimit, MAX_SOCKET_BOUNDS, socketBoundsFor } from "../runtime/descriptors.ts";
import { SECOND_MS } from "../runtime/time.ts";
import { originOf } from "../secrets/origin-only.ts";
import { tokenUrlOf } from "../sinks/auth.ts";
import { kindOf } from "../sinks/index.ts";
import { describeDisk, isLow } from "../store/disk-usage.ts";
import { authOf } from "./destinations/check-credentials.ts";
import { type Context, operation } from "./operation.ts";

const checkSchema = z.object({
  name: z.enum(["clock", "nodes", "disk", "descriptors", "egress"]),
  status: z.enum(["ok", "warning", "failed", "skipped"]),
  message: z.string(),
});
type Check = z.output<typeof checkSchema>;

const SKEW_TO_WARN_MS = SECOND_MS;
const SKEW_TO_FAIL_MS = 30 * SECOND_MS;
const LOOK_UPS_AT_ONCE = 32;

async function checkClock({ store, clock }: Context): Promise<Check> {
  const before = clock.now();
  const theirs = await store.meta.serverTime();
  if (theirs === undefined) return { name: "clock", status: "skipped", message: "SQLite has no clock of its own." };
  // The database read its clock between our two readings, so only a time outside that interval counts as skew.
  const skewMs = Math.max(before - theirs, theirs - clock.now(), 0);
  if (skewMs < SKEW_TO_WARN_MS) return { name: "clock", status: "ok", message: "It agrees with the database's." };
  return {
    name: "clock",
    status: skewMs < SKEW_TO_FAIL_MS ? "warning" : "failed",
    message:
      `This node is ${Math.round(skewMs / SECOND_MS)} s ${before > theirs ? "ahead of" : "behind"} the database. ` +
      "Signatures and retries depend on the time, so run NTP on both.",
  };
}

/** Alerts also run on nodes with the deliver role, so if there is none, only this check reports it. */
async function checkNodes({ store }: Context): Promise<Check> {
  const count = await store.cluster?.countNodes();
  if (count === undefined) return { name: "nodes", status: "skipped", message: "On SQLite one process does it all." };
  if (count > 0) return { name: "nodes", status: "ok", message: `Nodes with the deliver role: ${count}.` };
  const message = "No running node has the deliver role, so events are stored and go nowhere. See HOOKHOLD_ROLES.";
  return { name: "nodes", status: "failed", message };
}

function checkDisk({ store }: Context): Check {
  const disk = store.diskUsage();
  if (!disk) return { name: "disk", status: "skipped", message: "PostgreSQL's disk cannot be seen from here." };
  const status = disk.freeBytes < disk.reserveBytes ? "failed" : isLow(disk) ? "warning" : "ok";
  return { name: "disk", status, message: describeDisk(disk) };
}

function checkDescriptors(): Check {
  const limit = descriptorLimit();
  const { incoming, attempts } = socketBoundsFor(limit);
  const [files, connections, inFlight] = [limit, incoming, attempts].map((count) => count.toLocaleString("en-US"));
  const message = `A limit of ${files} open files allows ${connections} incoming connections, and ${inFlight} attempts at once.`;
  if (attempts === MAX_SOCKET_BOUNDS.attempts) return { name: "descriptors", status: "ok", message };
  const remedy = "Raise the hard limit to 65536: LimitNOFILE in systemd, --ulimit nofile in Docker, or `ulimit -n`.";
  return { name: "descriptors", status: "warning", message: `${message} ${remedy}` };
}

async function checkEgress({ catalog, egress, signal }: Context): Promise<Check[]> {
  const targets = [
    ...catalog
      .all("destination")
      .flatMap((one) => (one.archivedAt === null ? { ...one, noun: "destination", schemes: kindOf(one).schemes } : [])),
    ...catalog.all("destination").flatMap((one) => {
      const url = one.archivedAt === null && tokenUrlOf(authOf(one));
      return url ? { ...one, url, noun: "token endpoint of the destination", schemes: undefined } : [];
    }),
    ...catalog.all("channel").map((one) => ({ ...one, noun: "channel", schemes: undefined })),
  ].map(({ noun, name, url, workspaceId, schemes }) => {
    return { noun, name, schemes, origin: originOf(url), workspace: catalog.require("workspace", workspaceId).name };
  });
  const groups = [...groupBy(targets, ({ workspace, origin }) => `${workspace} ${origin}`).values()];
  const checks: Check[] = [];
  while (groups.length > 0 && !signal.aborted) {
    const judged = groups.splice(0, LOOK_UPS_AT_ONCE).map(async (group): Promise<Check[]> => {
      const { workspace, origin, schemes } = group[0] as (typeof targets)[number];
      const result = await egress.checkOrigin(workspace, origin, schemes);
      if (!result) return [];
      const [status, fate] =
        result.kind === "blocked"
          ? (["failed", "would be blocked"] as const)
          : (["warning", "could not be checked"] as const);
      return group.map(({ noun, name }) => {
        return {
          name: "egress",
          status,
          message: `The ${noun} "${name}" (workspace ${workspace}) ${fate}: ${result.message}`,
        };
      });
    });
    checks.push(...(await Promise.all(judged)).flat());
  }
  signal.throwIfAborted();
  const message = `The policy allows every destination and channel (${targets.length} checked).`;
  return checks.length > 0 ? checks : [{ name: "egress", status: "ok", message }];
}

export const diagnostics = {
  get: operation({
    summary: "Check this node's clock, disk, limit on open files and egress settings",
    description:
      "It makes DNS look-ups, and sends no requests. `hookhold doctor` shows it, and also tries the public URL.",
    method: "GET",
    path: "/diagnostics",
    scopes: ["admin"],
    input: z.strictObject({}),
    output: z.object({
      checks: z.array(checkSchema),
      publicUrl: z.string(),
      probe: z
        .object({ url: z.string(), proof: z.string() })
        .describe("If the public URL leads to this install, a GET of `url` has this `proof` in x-hookhold-install."),
    }),
    async run(context) {
      const { publicUrl } = context;
      const challenge = randomUUID();
      return {
        checks: [
          await checkClock(context),
          await checkNodes(context),
          checkDisk(context),
          checkDescriptors(),
          ...(await checkEgress(context)),
        ],
        publicUrl,
        probe: { url: publicUrl + DOCTOR_PROBE_PATH + challenge, proof: (await installProver(context))(challenge) },
      };
    },
  }),
};
