import { type RawBuilder, sql } from "kysely";
import {
  type AuditContent,
  type AuditEntry,
  type AuditFilter,
  hashOf,
  linkAfter,
  type NewAuditEntry,
} from "../../../model/audit.ts";
import type { AuditId, DestinationId, SourceId, WorkspaceId } from "../../../model/ids.ts";
import { read, scan, write } from "../../query.ts";
import type { Session } from "../../session.ts";
import { madeWithin } from "../id-time.ts";
import { saveReceipt } from "./receipts.ts";

export interface RemovedRoute {
  sourceId: SourceId;
  destinationId: DestinationId;
}

const AUDIT_LINK = "auditLink";

/**
 * Appends to the hash chain. Every audited change waits for the lock that this takes, so call it last in a transaction.
 */
export async function appendEntry(session: Session, newEntry: NewAuditEntry | undefined): Promise<void> {
  if (!newEntry) return;
  const { key, receipt, ...given } = newEntry;
  const link = (await session.lock("meta", [AUDIT_LINK])).get(AUDIT_LINK)?.value ?? "";
  if (receipt) await saveReceipt(session, receipt);
  const last = await session.db.selectFrom("audit").select("seq").orderBy("seq", "desc").limit(1).executeTakeFirst();
  const entry = { ...given, seq: (last?.seq ?? 0) + 1 };
  const hash = hashOf(key, link, entry);
  await session.insert("audit", [{ ...entry, hash }]);
  await session.upsert("meta", [{ id: AUDIT_LINK, value: linkAfter(key, hash) }]);
}

/**
 * An entry's JSON is hashed byte for byte, so it is stored and searched as text. JSON escapes the quotes within a name,
 * so a name cannot imitate the members that are searched for.
 */
function contentHas({ dialect }: Session, text: string): RawBuilder<boolean> {
  return dialect === "sqlite" ? sql`instr(content, ${text}) > 0` : sql`strpos(content, ${text}) > 0`;
}

function actorText(actor: NonNullable<AuditFilter["actor"]>): string {
  if ("kind" in actor) return `{"actor":{"kind":${JSON.stringify(actor.kind)},`;
  return "keyId" in actor
    ? `"keyId":${JSON.stringify(actor.keyId)},`
    : `"name":${JSON.stringify(actor.name)}},"action":`;
}

export const auditQueries = {
  append: write(appendEntry),

  list: scan((session, workspaceId: WorkspaceId, filter: AuditFilter, limit: number): Promise<AuditEntry[]> => {
    const { targetIds, actor, cursor } = filter;
    let query = session.db
      .selectFrom("audit")
      .selectAll()
      .where("workspaceId", "=", workspaceId)
      .where(madeWithin(session, "id", filter));
    if (actor) query = query.where(contentHas(session, actorText(actor)));
    if (targetIds) query = query.where(({ or }) => or(targetIds.map((id) => contentHas(session, `"id":"${id}"`))));
    if (cursor) {
      const before = session.db
        .selectFrom("audit")
        .select("seq")
        .where("id", "=", cursor as AuditId);
      query = query.where("seq", "<", before);
    }
    return query.orderBy("seq", "desc").limit(limit).execute();
  }),

  /** The ends of each route that has been deleted. Only the entry of a route's creation names them both. */
  removedRoutes: scan(async (session, workspaceId: WorkspaceId): Promise<RemovedRoute[]> => {
    const entries = await session.db
      .selectFrom("audit")
      .select("content")
      .where("workspaceId", "=", workspaceId)
      .where(contentHas(session, '{"kind":"route",'))
      .execute();
    const changes = entries
      .flatMap(({ content }) => (JSON.parse(content) as AuditContent).changes)
      .filter(({ kind }) => kind === "route");
    const creations = new Map(
      changes.filter(({ change }) => change === "created").map(({ id, fields }) => [id, fields]),
    );
    const endOf = (routeId: string, name: string): string | undefined =>
      creations
        .get(routeId)
        ?.find((field) => field.startsWith(`${name}=`))
        ?.split("=")[1];
    return changes
      .filter(({ change }) => change === "removed")
      .map(
        ({ id }) => ({ sourceId: endOf(id, "sourceId"), destinationId: endOf(id, "destinationId") }) as RemovedRoute,
      );
  }),

  /** The entries of all workspaces that follow `seq`, oldest first. */
  after: scan((session, seq: number, limit: number): Promise<AuditEntry[]> => {
    return session.db.selectFrom("audit").selectAll().where("seq", ">", seq).orderBy("seq").limit(limit).execute();
  }),

  /** The newest entry's number and the stored link, from one statement, so that they belong together. */
  end: read(async ({ db }): Promise<{ seq: number; link: string }> => {
    const { seq, link } = await db
      .selectNoFrom([
        db.selectFrom("audit").select("seq").orderBy("seq", "desc").limit(1).as("seq"),
        db.selectFrom("meta").select("value").where("id", "=", AUDIT_LINK).as("link"),
      ])
      .executeTakeFirstOrThrow();
    return { seq: seq ?? 0, link: link ?? "" };
  }),
};
