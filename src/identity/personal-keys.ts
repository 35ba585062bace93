import { type ApiKey, confinedTo, isSameAccount, type Person } from "../model/access.ts";
import { type KeyId, newId } from "../model/ids.ts";
import type { Clock } from "../runtime/clock.ts";
import { DAY_MS } from "../runtime/time.ts";
import type { Catalog } from "../settings/catalog.ts";
import { nameKey } from "../settings/names.ts";
import { hasExpired, newKey, storedPartsOf } from "./api-keys.ts";
import { namesOf } from "./names.ts";
import type { Caller } from "./principal.ts";

/** The issuer does not tell Hookhold when someone leaves, so this bounds how long they keep their access. */
const LIFETIME_MS = 7 * DAY_MS;
const MAX_KEYS_OF_PERSON = 10;
/** Leaves room for a suffix within a name's limit of 200 characters. */
const MAX_STEM_LENGTH = 190;

/** Makes the key of `hookhold login`. It also clears away expired personal keys, and the person's oldest past ten. */
export function createPersonalKey(
  { catalog, clock }: { catalog: Catalog; clock: Pick<Clock, "now"> },
  caller: Caller,
  person: Person,
  device: string,
): Promise<{ stored: ApiKey; key: string }> {
  const workspaceId = caller.workspace.id;
  const { actor } = namesOf(caller);
  return catalog.change((draft) => {
    const now = clock.now();
    const personal = catalog.all("key").filter((key) => key.workspaceId === workspaceId && key.person);
    const own = personal.filter((key) => isSameAccount(key.person, person)).sort((a, b) => (a.id < b.id ? 1 : -1));
    const cleared = [...personal.filter((key) => hasExpired(key, now)), ...own.slice(MAX_KEYS_OF_PERSON - 1)];
    for (const key of cleared) draft.remove("key", key);

    const stem = `${person.name} on ${device}`.slice(0, MAX_STEM_LENGTH);
    const isTaken = (name: string): boolean =>
      catalog.idsWithNameKey(nameKey("key", workspaceId, name)).some((id) => !cleared.some((key) => key.id === id));
    let name = stem;
    for (let count = 2; isTaken(name); count++) name = `${stem}-${count}`;

    const key = newKey();
    const stored = draft.put("key", {
      id: newId<KeyId>(now),
      workspaceId,
      name,
      scopes: [],
      sources: null,
      expiresAt: now + LIFETIME_MS,
      createdBy: actor,
      person: confinedTo(person, workspaceId),
      ...storedPartsOf(key),
    });
    draft.auditAction = { workspaceId, at: now, actor, action: "keys.create" };
    return { stored, key };
  }, workspaceId);
}
