// Format 1 counted only work done. These statements add the counts of present states, from the rows themselves.

const WORK_COLUMNS = `verified, authenticated, unattempted, failed, accepted, duplicate, attempts, delivered,
  "deliveredInReplay", dead, blocked, "attemptDurationMs", "deliveryLatencyMs"`;
const NO_WORK = WORK_COLUMNS.replace(/[\w"]+/g, "0");

const EVENT_CONDITIONS = {
  verifiedNow: `"verificationState" = 'verified'`,
  authenticatedNow: `"verificationState" = 'authenticated'`,
  unattemptedNow: `"verificationState" = 'unattempted'`,
  failedNow: `"verificationState" = 'failed'`,
  acceptedNow: "outcome = 'accepted'",
  duplicateNow: "outcome = 'duplicate'",
};
const DELIVERY_CONDITIONS = {
  deliveredNow: "status = 'delivered'",
  retryingNow: "status = 'retrying'",
  deadNow: "status = 'dead'",
  blockedNow: "status = 'blocked'",
};

/** Senders get no answer during the upgrade, so the large table is read only once, into sums by the minute. */
function recount(from: string, owner: string, conditions: Record<string, string>): string[] {
  const columns = Object.keys(conditions).map((name) => `"${name}"`);
  const sums = Object.entries(conditions).map(
    ([name, test]) => `sum(case when ${test} then 1 else 0 end) as "${name}"`,
  );
  const into = (ownerId: string, span: string, sizeMs: number, where: string): string =>
    `insert into stats ("ownerId", span, "startsAt", ${WORK_COLUMNS}, ${columns.join()})
      select ${ownerId}, '${span}', at - at % ${sizeMs}, ${NO_WORK}, ${columns.map((name) => `sum(${name})`).join()}
      from "byMinute" where ${where} group by 1, 3
      on conflict ("ownerId", span, "startsAt") do update set ${columns.map((name) => `${name} = excluded.${name}`).join()}`;
  const hasMinutes = `at >= (select min("startsAt") - 3600000 from stats where span = 'minute')`;
  return [
    `create table "byMinute" as select ${owner} as owner, "receivedAt" - "receivedAt" % 60000 as at,
      min(events."workspaceId") as workspace, ${sums.join()} from ${from} group by 1, 2`,
    into("owner", "hour", 3_600_000, "1 = 1"),
    into("workspace", "hour", 3_600_000, "1 = 1"),
    into("workspace", "minute", 60_000, hasMinutes),
    'drop table "byMinute"',
  ];
}

export const COUNT_STATES = [
  ...Object.keys({ ...EVENT_CONDITIONS, ...DELIVERY_CONDITIONS }).map(
    (name) => `alter table stats add column "${name}" bigint not null default 0`,
  ),
  ...recount("events", '"sourceId"', EVENT_CONDITIONS),
  ...recount('deliveries join events on events.id = deliveries."eventId"', '"destinationId"', DELIVERY_CONDITIONS),
];
