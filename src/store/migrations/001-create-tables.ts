import { sql } from "kysely";
import type { Session } from "../session.ts";
import { createPostgresOnly } from "./001-postgres-only.ts";
import { tableBuilder } from "./table-builder.ts";

// Every index on events and deliveries is paid for by every event, so most are partial: they hold only the rare
// rows, or only the work in hand.
const INDEXES = [
  'index "settingsByVersion" on settings (version)',
  'index "signInsByExpiry" on "signIns" ("expiresAt")',

  'index "eventsByWorkspace" on events ("workspaceId", outcome, id)',
  // With pending events in it, each capture's commit would write another page for every source that it holds.
  `index "eventsBySource" on events ("sourceId", outcome, id) where outcome <> 'pending'`,
  'index "eventsByType" on events ("workspaceId", "eventType", id) where "eventType" is not null',
  `index "eventsByState" on events ("workspaceId", "verificationState", id)
    where "verificationState" = 'authenticated' or "verificationState" = 'unattempted'`,
  `index "eventsPending" on events ("sourceId", seq) where outcome = 'pending'`,
  'index "eventsInFeed" on events ("sourceId", "feedPosition") where "feedPosition" is not null',
  'index "eventsByOriginal" on events ("duplicateOf", id) where "duplicateOf" is not null',
  'index "eventsToVerifyAgain" on events ("verifyAgainAt") where "verifyAgainAt" is not null',
  'index "claimsBySweep" on claims ("sweepAt")',

  'unique index "deliveriesByEvent" on deliveries ("eventId", "destinationId")',
  'index "deliveriesByWorkspace" on deliveries ("workspaceId", status, id)',
  'index "deliveriesByDestination" on deliveries ("destinationId", status, id)',
  'index "deliveriesDue" on deliveries ("destinationId", status, "dueAt", position) where "dueAt" is not null',
  'index "deliveriesInLine" on deliveries ("destinationId", "orderKey", position) where "orderKey" is not null',
  'index "responsesByExpiry" on responses ("expiresAt")',

  'index "jobsByWorkspace" on jobs ("workspaceId", id)',
  `index "jobsRunning" on jobs (id) where status = 'running'`,

  'unique index "alertsOpen" on alerts (kind, "subjectId") where "resolvedAt" is null',
  'index "alertsByWorkspace" on alerts ("workspaceId", id)',
  'index "notificationsByChannel" on notifications ("channelId", "alertId", id)',
  'unique index "auditInOrder" on audit (seq)',
  'index "auditByWorkspace" on audit ("workspaceId", seq)',
];

export async function createTables(session: Session): Promise<void> {
  const table = tableBuilder(session);
  const owned = { id: "key", workspaceId: "key" } as const;
  const compact = true;

  await table("settings", { ...owned, kind: "text", version: "int", sealed: "text?" });
  await table("signIns", { id: "key", keyHash: "text", expiresAt: "int" }, { compact });
  await table("sequences", { ...owned, seq: "int", lastReceivedAt: "int?" }, { compact });
  await table(
    "sourceStates",
    {
      ...owned,
      settingsVersion: "int",
      feedPosition: "int",
      feedFloor: "int",
      failedInARow: "int",
      failingSince: "int?",
      lastFailedAt: "int?",
    },
    { compact },
  );
  await table(
    "destinationStates",
    {
      ...owned,
      ordering: "text",
      orderingKey: "text?",
      position: "int",
      queued: "int",
      retrying: "int",
      dead: "int",
      blocked: "int",
      downSince: "int?",
      lastSuccessAt: "int?",
      lastFailureAt: "int?",
      lastError: "text?",
    },
    { compact },
  );
  await table("events", {
    ...owned,
    sourceId: "key",
    seq: "int",
    receivedAt: "int",
    method: "text",
    sizeBytes: "int",
    outcome: "key",
    verificationState: "key",
    eventType: "key?",
    dedupStrategy: "text?",
    dedupKey: "text?",
    duplicateOf: "key?",
    feedPosition: "int?",
    notes: "text?",
    verifyAgainAt: "int?",
    erasedAt: "int?",
  });
  await table("requests", {
    id: "key",
    method: "text",
    path: "text",
    query: "text",
    headers: "text",
    clientAddress: "text",
    handshake: "int",
    context: "text",
    credentials: "text?",
    body: "bytes",
  });
  await table(
    "claims",
    { id: "key", eventId: "key", receivedAt: "int", vouched: "int", bodyHash: "text?", sweepAt: "int" },
    { compact },
  );
  await table("deliveries", {
    ...owned,
    eventId: "key",
    sourceId: "key",
    destinationId: "key",
    status: "key",
    position: "int",
    orderKey: "key?",
    dueAt: "int?",
    scheduledAt: "int",
    pullAfter: "int?",
    step: "int",
    cycle: "int",
    attemptCount: "int",
    reference: "text?",
    lastStatusCode: "int?",
    lastError: "text?",
    updatedAt: "int",
  });
  await table(
    "attempts",
    {
      deliveryId: "key",
      number: "int",
      cycle: "int",
      startedAt: "int",
      durationMs: "int",
      statusCode: "int?",
      error: "text?",
    },
    { compact, primaryKey: ["deliveryId", "number"] },
  );
  await table(
    "responses",
    { deliveryId: "key", number: "int", expiresAt: "int", body: "bytes" },
    { primaryKey: ["deliveryId", "number"] },
  );
  await table("jobs", {
    ...owned,
    action: "text",
    status: "text",
    dryRun: "int",
    selection: "text",
    cursor: "key?",
    total: "int?",
    processed: "int",
    affected: "int",
    error: "text?",
    finishedAt: "int?",
  });
  await table(
    "stats",
    {
      ownerId: "key",
      span: "key",
      startsAt: "int",
      verified: "int",
      authenticated: "int",
      unattempted: "int",
      failed: "int",
      accepted: "int",
      duplicate: "int",
      attempts: "int",
      delivered: "int",
      deliveredInReplay: "int",
      dead: "int",
      blocked: "int",
      attemptDurationMs: "int",
      deliveryLatencyMs: "int",
    },
    { compact, primaryKey: ["ownerId", "span", "startsAt"] },
  );
  await table(
    "marks",
    { ownerId: "key", name: "key", workspaceId: "key", value: "int" },
    { compact, primaryKey: ["ownerId", "name"] },
  );
  await table("alerts", { ...owned, kind: "key", subjectId: "key", content: "text", resolvedAt: "int?" });
  await table("notifications", {
    id: "key",
    channelId: "key",
    alertId: "key",
    notice: "text",
    dueAt: "int",
    attemptCount: "int",
    lastError: "text?",
  });
  await table("audit", { ...owned, seq: "int", content: "text", keyIndex: "int", hash: "text" });

  for (const index of INDEXES) await sql.raw(`create ${index}`).execute(session.db);
  if (session.dialect === "postgres") await createPostgresOnly(session);
  await session.insert("meta", [
    { id: "settingsVersion", value: "0" },
    { id: "auditLink", value: "" },
  ]);
}
