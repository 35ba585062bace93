import { timingSafeEqual } from "node:crypto";
import type { ApiKey, Person } from "../model/access.ts";
import type { Clock } from "../runtime/clock.ts";
import { type Log, messageOf } from "../runtime/log.ts";
import { MINUTE_MS } from "../runtime/time.ts";
import type { Catalog } from "../settings/catalog.ts";
import type { Store } from "../store/store.ts";
import { hasExpired, hashKey } from "./api-keys.ts";
import type { SignInSubject } from "./names.ts";
import { type AccessSettings, callerIn, workspacesOf } from "./permissions.ts";
import { type Caller, keyOf, type Principal, personOf } from "./principal.ts";

/** The name under which the store keeps the time of a key's last use. */
export const LAST_USED = "lastUsedAt";
const LAST_USED_PRECISION_MS = MINUTE_MS;

export type Authentication = Caller | "unknown_credential" | "expired_key" | "not_a_member" | "unknown_workspace";

interface Dependencies {
  catalog: AccessSettings & Pick<Catalog, "refresh" | "keyWithHash">;
  store: Pick<Store, "watermarks">;
  clock: Pick<Clock, "now" | "monotonicMs">;
  log: Log;
}

/** Turns a credential into a caller. In each method, `workspace` is the id or name that the request asks for. */
export class Authenticator {
  readonly admin: Extract<Principal, { kind: "admin" }>;
  readonly #dependencies: Dependencies;
  readonly #issuer: string | undefined;
  readonly #useRecordedAt = new WeakMap<ApiKey, number>();

  /** `issuer` is undefined while single sign-on is off. */
  constructor(dependencies: Dependencies, adminKey: string, issuer?: string) {
    this.#issuer = issuer;
    this.#dependencies = dependencies;
    this.admin = { kind: "admin", keyHash: hashKey(adminKey) };
  }

  withKey(key: string, workspace?: string): Promise<Authentication> {
    return this.#withKeyHash(hashKey(key), workspace);
  }

  /** `subject` is what a valid sign-in token resolved to. */
  async withSignIn(subject: SignInSubject, workspace?: string): Promise<Authentication> {
    if (typeof subject === "string") return this.#withKeyHash(subject, workspace);
    await this.#dependencies.catalog.refresh();
    return this.#asPerson(subject, undefined, workspace);
  }

  /** This does not touch the store, so metrics can still be scraped while the store is down. */
  isAdminKey(key: string): boolean {
    return this.#isAdminHash(hashKey(key));
  }

  #isAdminHash(keyHash: string): boolean {
    return timingSafeEqual(Buffer.from(keyHash), Buffer.from(this.admin.keyHash));
  }

  async #withKeyHash(keyHash: string, workspace: string | undefined): Promise<Authentication> {
    const { catalog, clock } = this.#dependencies;
    // Refreshing on every request makes a revocation immediate, and lets a caller read its own writes on any node.
    await catalog.refresh();
    if (this.#isAdminHash(keyHash)) return callerIn(catalog, this.admin, workspace) ?? "unknown_workspace";
    const key = catalog.keyWithHash(keyHash);
    if (!key) return "unknown_credential";
    if (hasExpired(key, clock.now())) return "expired_key";
    const caller = key.person
      ? this.#asPerson(key.person, key, workspace)
      : (callerIn(catalog, { kind: "key", key }, workspace) ?? "unknown_workspace");
    if (typeof caller !== "string") await this.#recordUse(key);
    return caller;
  }

  #asPerson(person: Person, key: ApiKey | undefined, workspace: string | undefined): Authentication {
    const { catalog } = this.#dependencies;
    // An issuer that the operator has replaced or turned off no longer vouches for anyone.
    if (person.issuer !== this.#issuer || workspacesOf(catalog, person).length === 0) return "not_a_member";
    return callerIn(catalog, { kind: "person", person, key }, workspace) ?? "unknown_workspace";
  }

  async #recordUse(key: ApiKey): Promise<void> {
    const { store, clock, log } = this.#dependencies;
    const now = clock.monotonicMs();
    if (now - (this.#useRecordedAt.get(key) ?? Number.NEGATIVE_INFINITY) < LAST_USED_PRECISION_MS) return;
    this.#useRecordedAt.set(key, now);
    // A failure is only logged, because a full disk must not lock anyone out of reading.
    await store.watermarks
      .advance({ ownerId: key.id, name: LAST_USED, workspaceId: key.workspaceId, value: clock.now() })
      .catch((error) => log.warn({ cause: messageOf(error) }, "A key's last use could not be noted"));
  }
}

/** The settings that a caller's access depends on. A long poll watches them, and asks `callerNow` when one changes. */
export function settingIdsOf({ principal, workspace }: Caller): string[] {
  const key = keyOf(principal);
  return [...(key ? [key.id] : []), ...(personOf(principal)?.memberIds[workspace.id] ?? [])];
}

/** What has become of a caller since its request began. Undefined if its key or its membership has ended. */
export function callerNow(catalog: AccessSettings, { principal, workspace }: Caller, now: number): Caller | undefined {
  const key = keyOf(principal);
  if (key && (!catalog.get("key", key.id) || hasExpired(key, now))) return undefined;
  return callerIn(catalog, principal, workspace.id);
}
